//! Texture instructions.

use rspirv::spirv::{ImageOperands, Op};

use super::descriptor::Texture;
use super::types::HANDLE_WORDS;
use super::{Lowered, Lowering, Words, mismatch};
use crate::compile::graph::Value;
use crate::compile::spirv::Instruction;
use crate::compile::{Fallible, damaged, unsupported};
use crate::ir::AluOp::{FMul, IAdd, Reciprocal, UDiv};
use crate::ir::{Dimension, Fetch, FetchKind, Level, TextureKind};

/// The optional operands of a texture instruction.
#[derive(Default)]
pub struct Options {
    pub level: Option<(Level, Vec<Value>)>,
    pub sample: Option<Value>,
    min_lod: Option<Value>,
    offset: Option<Words>,
    /// One offset for each texel of a gather.
    offsets: Option<Words>,
}

impl Lowering<'_> {
    pub(super) fn texture(&mut self, instruction: &Instruction) -> Lowered {
        let i = instruction;
        let handle = |operand| self.sized(i, operand, HANDLE_WORDS);
        let (kind, shadow, projects) = match i.op {
            Op::SampledImage => return Ok(Some([&handle(0)?[..2], &handle(1)?[2..]].concat())),
            Op::Image => return Ok(Some(handle(0)?[..2].repeat(2))),
            Op::ImageQuerySize
            | Op::ImageQuerySizeLod
            | Op::ImageQueryLevels
            | Op::ImageQuerySamples => {
                return self.query_size(i).map(Some);
            }
            Op::ImageSampleImplicitLod | Op::ImageSampleExplicitLod => {
                (FetchKind::Sample, false, false)
            }
            Op::ImageSampleDrefImplicitLod | Op::ImageSampleDrefExplicitLod => {
                (FetchKind::Sample, true, false)
            }
            Op::ImageSampleProjImplicitLod | Op::ImageSampleProjExplicitLod => {
                (FetchKind::Sample, false, true)
            }
            Op::ImageSampleProjDrefImplicitLod | Op::ImageSampleProjDrefExplicitLod => {
                (FetchKind::Sample, true, true)
            }
            Op::ImageFetch => (FetchKind::Texel, false, false),
            Op::ImageQueryLod => (FetchKind::QueryLod, false, false),
            Op::ImageDrefGather => (FetchKind::Gather(0), true, false),
            Op::ImageGather => match self.scalar(i, 2)? {
                Value::Constant(channel @ 0..4) => (FetchKind::Gather(channel as u8), false, false),
                _ => return Err(damaged("a gather's component is not a constant from 0 to 3")),
            },
            _ => return Ok(None),
        };
        self.fetch(i, kind, shadow, projects).map(Some)
    }

    fn query_size(&mut self, instruction: &Instruction) -> Fallible<Vec<Value>> {
        let texture = self.named_texture(&self.operand(instruction, 0)?, false)?;
        let level = match instruction.op {
            Op::ImageQuerySizeLod => self.scalar(instruction, 1)?,
            _ => Value::ZERO,
        };
        let size = self.issue(texture, texture.fetch(FetchKind::QuerySize), &[level]);
        if matches!(instruction.op, Op::ImageQueryLevels | Op::ImageQuerySamples) {
            return Ok(vec![size.channel(3)]);
        }
        let mut sides: Vec<_> =
            (0..texture.ty.dimension.axes() as u8).map(|axis| size.channel(axis)).collect();
        let layers = size.channel(texture.ty.dimension.axes() as u8);
        sides.extend(match texture.ty.cubes {
            Some(arrayed) => arrayed.then(|| self.graph.build((UDiv, layers, 6))),
            None => texture.ty.arrayed.then_some(layers),
        });
        Ok(sides)
    }

    pub(super) fn options(
        &self,
        instruction: &Instruction,
        at: usize,
        coordinates: usize,
    ) -> Fallible<Options> {
        let mut options = Options::default();
        let mask = instruction.operands.get(at).copied().unwrap_or(0);
        let mut operands = at + 1..;
        let mut next = |count| self.sized(instruction, operands.next().unwrap_or(at), count);
        for flag in (0..32).map(|bit| mask & (1 << bit)).filter(|&flag| flag != 0) {
            match ImageOperands::from_bits_retain(flag) {
                ImageOperands::BIAS => options.level = Some((Level::Biased, next(1)?.to_vec())),
                ImageOperands::LOD => options.level = Some((Level::Explicit, next(1)?.to_vec())),
                ImageOperands::GRAD => {
                    options.level =
                        Some((Level::Gradients, [next(coordinates)?, next(coordinates)?].concat()));
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    options.offset = Some(next(coordinates)?)
                }
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS => {
                    options.offsets = Some(next(8)?)
                }
                ImageOperands::SAMPLE => options.sample = Some(next(1)?[0]),
                ImageOperands::MIN_LOD => options.min_lod = Some(next(1)?[0]),
                // Every store is seen at once, so their scope does not matter.
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => {
                    _ = next(1)?
                }
                ImageOperands::NON_PRIVATE_TEXEL
                | ImageOperands::VOLATILE_TEXEL
                | ImageOperands::SIGN_EXTEND
                | ImageOperands::ZERO_EXTEND
                | ImageOperands::NONTEMPORAL => {}
                other => return Err(unsupported(format!("{other:?}"))),
            }
        }
        Ok(options)
    }

    fn fetch(
        &mut self,
        instruction: &Instruction,
        kind: FetchKind,
        shadow: bool,
        projects: bool,
    ) -> Fallible<Vec<Value>> {
        let filters = kind != FetchKind::Texel;
        let texture = self.named_texture(&self.operand(instruction, 0)?, filters)?;
        let ty = texture.ty;
        let has_only_texels = ty.multisampled || ty.dimension == Dimension::Buffer;
        if ty.kind != TextureKind::Sampled || filters && has_only_texels {
            return Err(mismatch(instruction));
        }
        let count = texture.coordinates() + usize::from(ty.arrayed && kind != FetchKind::QueryLod);
        let given = self.vector(instruction, 1)?;
        if given.len() < count + usize::from(projects) {
            return Err(mismatch(instruction));
        }
        let mut arguments = given[..count].to_vec();
        if shadow {
            arguments.push(self.scalar(instruction, 2)?);
        }
        for argument in arguments.iter_mut().filter(|_| projects) {
            *argument = self.graph.build((FMul, *argument, (Reciprocal, given[count])));
        }
        let options_at = 2 + usize::from(shadow || matches!(kind, FetchKind::Gather(_)));
        let options = self.options(instruction, options_at, texture.coordinates())?;
        let (level, level_arguments) = match (kind, options.level) {
            _ if ty.multisampled => (Level::Explicit, vec![options.sample.unwrap_or(Value::ZERO)]),
            (FetchKind::Sample, Some(level))
            | (FetchKind::Texel, Some(level @ (Level::Explicit, _))) => level,
            (_, Some(_)) => {
                return Err(unsupported(format!("this choice of level in Op{:?}", instruction.op)));
            }
            (FetchKind::Sample | FetchKind::QueryLod, None) => (Level::Implicit, Vec::new()),
            (_, None) => (Level::Explicit, vec![Value::ZERO]),
        };
        if matches!(level, Level::Implicit | Level::Biased) {
            self.require_fragment("an implicit level of detail")?;
        }
        let min_lod = options.min_lod.is_some();
        if min_lod && kind != FetchKind::Sample {
            return Err(unsupported(format!("a minimum level in Op{:?}", instruction.op)));
        }
        arguments.extend(options.min_lod.into_iter().chain(level_arguments));
        let fetch = Fetch { level, shadow, min_lod, ..texture.fetch(kind) };
        if let (Some(offsets), FetchKind::Gather(_), 2) =
            (options.offsets, kind, texture.coordinates())
        {
            // A gather's last channel is the texel at its offset.
            let texel = |offset| {
                Ok(self.offset_fetch(texture, fetch, arguments.clone(), offset)?.channel(3))
            };
            return offsets.chunks(2).map(texel).collect();
        }
        let result =
            self.offset_fetch(texture, fetch, arguments, &options.offset.unwrap_or_default())?;
        let channels = match kind {
            FetchKind::Sample if shadow => 1,
            FetchKind::QueryLod => 2,
            _ => 4,
        };
        Ok((0..channels).map(|channel| result.channel(channel)).collect())
    }

    /// Puts an offset in the instruction where it fits, and otherwise in the arguments.
    fn offset_fetch(
        &mut self,
        texture: Texture,
        mut fetch: Fetch,
        mut arguments: Vec<Value>,
        offset: &[Value],
    ) -> Fallible<Value> {
        let small = |texels: &Value| i8::try_from(texels.constant()?.cast_signed()).ok();
        match (offset.iter().map(small).collect::<Option<Vec<_>>>(), fetch.kind) {
            (Some(texels), _) => fetch.offset[..texels.len()].copy_from_slice(&texels),
            (None, FetchKind::Texel) => {
                for (coordinate, &texels) in arguments.iter_mut().zip(offset) {
                    *coordinate = self.graph.build((IAdd, *coordinate, texels));
                }
            }
            (None, FetchKind::Gather(_)) if offset.len() == 2 => arguments.extend(offset),
            (None, _) => return Err(unsupported("a texel offset that is not a small constant")),
        }
        Ok(self.issue(texture, fetch, &arguments))
    }
}
