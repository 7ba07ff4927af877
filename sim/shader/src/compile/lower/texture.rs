//! Texture instructions.

use rspirv::spirv::{ImageOperands, Op};

use super::memory::Pointer;
use super::types::{HANDLE_WORDS, Sequence, Shape};
use super::{Lowered, Lowering, Words, mismatch};
use crate::compile::graph::{Value, intern};
use crate::compile::spirv::{Id, Instruction};
use crate::compile::{Fallible, damaged, unsupported};
use crate::ir::AluOp::{FAdd, FMul, IAdd, Reciprocal, SignedToFloat};
use crate::ir::{self, Fetch, FetchKind, Level, TextureUse};

/// The optional operands of a texture instruction.
#[derive(Default)]
struct Options {
    level: Option<(Level, Vec<Value>)>,
    offset: Option<Words>,
    /// One offset for each texel of a gather.
    offsets: Option<Words>,
}

/// A texture that an instruction names.
#[derive(Clone, Copy)]
struct Texture {
    index: u32,
    coordinates: usize,
    layers: usize,
    /// How many sizes it has, without the layers.
    axes: usize,
}

impl Lowering<'_> {
    pub(super) fn load_handle(&mut self, pointer: &Pointer) -> Fallible<Vec<Value>> {
        let (ty, element, _) = self.descriptor(pointer)?;
        let handles = (self.types.size(ty)? / HANDLE_WORDS) as u32;
        if !self.is_handle(ty)? {
            return Err(unsupported("uniforms outside a block"));
        }
        let variable = self.variables[pointer.variable].id;
        let handle =
            |index| [variable, element.saturating_mul(handles).saturating_add(index)].repeat(2);
        Ok((0..handles).flat_map(handle).map(Value::Constant).collect())
    }

    fn is_handle(&self, ty: Id) -> Fallible<bool> {
        match *self.types.shape(ty)? {
            Shape::Sequence(Sequence::Array, element, _) => self.is_handle(element),
            ref shape => Ok(matches!(shape, Shape::Image(..) | Shape::Sampler)),
        }
    }

    pub(super) fn texture(&mut self, instruction: &Instruction) -> Lowered {
        let i = instruction;
        let handle = |operand| self.sized(i, operand, HANDLE_WORDS);
        let (kind, shadow, projects) = match i.op {
            Op::SampledImage => return Ok(Some([&handle(0)?[..2], &handle(1)?[2..]].concat())),
            Op::Image => return Ok(Some(handle(0)?[..2].repeat(2))),
            Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels => {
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

    fn named_texture(&mut self, instruction: &Instruction) -> Fallible<Texture> {
        let handle = self.operand(instruction, 0)?;
        let Shape::Image(dimension, arrayed) = *self.types.shape(handle.ty)? else {
            return Err(mismatch(instruction));
        };
        let words: Vec<_> = handle.words.iter().filter_map(|word| word.constant()).collect();
        let [image, image_element, sampler, sampler_element] = words[..] else {
            return Err(unsupported("a texture that is chosen at run time"));
        };
        let texture = TextureUse {
            name: self.module.name(image).to_owned(),
            image: self.slot(image, image_element),
            sampler: self.slot(sampler, sampler_element),
            dimension,
            arrayed,
        };
        let coordinates = texture.coordinates();
        let axes = coordinates - usize::from(dimension == ir::Dimension::Cube);
        self.charge(self.graph.program.textures.len() / 4)?;
        let index = intern(&mut self.graph.program.textures, texture, PartialEq::eq);
        Ok(Texture { index, coordinates, layers: arrayed.into(), axes })
    }

    fn size(&mut self, texture: Texture, level: Value) -> Value {
        let fetch = Fetch {
            texture: texture.index,
            kind: FetchKind::QuerySize,
            level: Level::Explicit,
            shadow: false,
            offset: [0; 3],
            channels: 0,
        };
        self.graph.op(ir::Op::Texture(fetch), &[level])
    }

    fn query_size(&mut self, instruction: &Instruction) -> Fallible<Vec<Value>> {
        let texture = self.named_texture(instruction)?;
        let level = match instruction.op {
            Op::ImageQuerySizeLod => self.scalar(instruction, 1)?,
            _ => Value::ZERO,
        };
        let channels = match instruction.op {
            Op::ImageQueryLevels => 3..4,
            _ => 0..(texture.axes + texture.layers) as u8,
        };
        let size = self.size(texture, level);
        Ok(channels.map(|channel| size.channel(channel)).collect())
    }

    fn options(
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
                ImageOperands::SIGN_EXTEND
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
        let texture = self.named_texture(instruction)?;
        let count =
            texture.coordinates + if kind == FetchKind::QueryLod { 0 } else { texture.layers };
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
        let options = self.options(instruction, options_at, texture.coordinates)?;
        let (level, level_arguments) = match (kind, options.level) {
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
        arguments.extend(level_arguments);
        let fetch =
            Fetch { texture: texture.index, kind, level, shadow, offset: [0; 3], channels: 0 };
        if let (Some(offsets), FetchKind::Gather(_), 2) =
            (options.offsets, kind, texture.coordinates)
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

    /// Puts an offset in the instruction where it fits, and otherwise in the coordinates.
    fn offset_fetch(
        &mut self,
        texture: Texture,
        mut fetch: Fetch,
        mut arguments: Vec<Value>,
        offset: &[Value],
    ) -> Fallible<Value> {
        for (axis, &texels) in offset.iter().enumerate() {
            let coordinate = arguments[axis];
            match (
                texels.constant().and_then(|bits| i8::try_from(bits.cast_signed()).ok()),
                fetch.kind,
            ) {
                (Some(texels), _) => fetch.offset[axis] = texels,
                (None, FetchKind::Texel) => {
                    arguments[axis] = self.graph.build((IAdd, coordinate, texels))
                }
                (None, FetchKind::Gather(_)) => {
                    let size = (SignedToFloat, self.size(texture, Value::ZERO).channel(axis as u8));
                    let shift = (FMul, (SignedToFloat, texels), (Reciprocal, size));
                    arguments[axis] = self.graph.build((FAdd, coordinate, shift));
                }
                (None, _) => {
                    return Err(unsupported("a texel offset that is not a small constant"));
                }
            }
        }
        Ok(self.graph.op(ir::Op::Texture(fetch), &arguments))
    }
}
