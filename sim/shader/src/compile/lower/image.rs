//! Storage images, storage texel buffers and input attachments.

use rspirv::spirv::Op;

use super::descriptor::Texture;
use super::types::HANDLE_WORDS;
use super::{Lowered, Lowering, Object, mismatch};
use crate::compile::graph::Value;
use crate::compile::spirv::Instruction;
use crate::compile::{Fallible, damaged};
use crate::ir::AluOp::{FloatToSigned, IAdd};
use crate::ir::{AtomicOp, FetchKind, Input, TextureKind};

/// Stands for the variable in a pointer to a texel. The image's type, its handle, the sample and
/// the coordinates follow.
pub const TEXEL_POINTER: Value = Value::Constant(u32::MAX);

impl Lowering<'_> {
    pub(super) fn image(&mut self, instruction: &Instruction) -> Lowered {
        let i = instruction;
        if i.op == Op::ImageTexelPointer {
            let pointer = self.pointer(i.operand(0)?)?;
            let ty = Value::Constant(self.descriptor(&pointer)?.0);
            let (handle, sample) = (self.load_handle(&pointer)?, self.scalar(i, 2)?);
            return Ok(Some(
                [vec![TEXEL_POINTER, ty], handle, vec![sample], self.vector(i, 1)?].concat(),
            ));
        }
        if !matches!(i.op, Op::ImageRead | Op::ImageWrite) {
            return Ok(None);
        }
        let texture = self.named_texture(&self.operand(i, 0)?, false)?;
        let options = self.options(i, 2 + usize::from(i.op == Op::ImageWrite), 0)?;
        if options.level.is_some() {
            return Err(mismatch(i));
        }
        let sample = options.sample.unwrap_or(Value::ZERO);
        let mut arguments = self.texel_arguments(i, texture, &self.vector(i, 1)?, sample)?;
        if i.op == Op::ImageWrite {
            let mut value = self.vector(i, 2)?;
            value.resize(4, Value::ZERO);
            self.update_texel(texture, FetchKind::Store, &[arguments, value].concat())?;
            return Ok(Some(Vec::new()));
        }
        if texture.ty.kind == TextureKind::Attachment {
            self.require_fragment("an input attachment")?;
            for (axis, offset) in (0..2).zip(&mut arguments) {
                let pixel = (FloatToSigned, self.input(Input::FragCoord(axis)));
                *offset = self.graph.build((IAdd, pixel, *offset));
            }
        }
        let texel = self.issue(texture, texture.fetch(FetchKind::Texel), &arguments);
        Ok(Some((0..self.types.size(i.ty)?.min(4) as u8).map(|at| texel.channel(at)).collect()))
    }

    /// The coordinates, any layer, and the sample or else level 0.
    fn texel_arguments(
        &self,
        instruction: &Instruction,
        texture: Texture,
        coordinates: &[Value],
        sample: Value,
    ) -> Fallible<Vec<Value>> {
        let count = texture.coordinates() + usize::from(texture.ty.arrayed);
        let coordinates = coordinates.get(..count).ok_or_else(|| mismatch(instruction))?;
        Ok([coordinates, &[if texture.ty.multisampled { sample } else { Value::ZERO }]].concat())
    }

    fn update_texel(
        &mut self,
        texture: Texture,
        kind: FetchKind,
        arguments: &[Value],
    ) -> Fallible<Value> {
        match texture.ty.kind {
            TextureKind::Storage => Ok(self.issue(texture, texture.fetch(kind), arguments)),
            _ => Err(damaged("an image that is not for storage is written")),
        }
    }

    /// Runs an atomic whose pointer is to a texel. Gives `None` for any other pointer.
    pub(super) fn texel_atomic(
        &mut self,
        instruction: &Instruction,
        op: AtomicOp,
        values: &[Value],
    ) -> Fallible<Option<Value>> {
        let pointer = self.operand(instruction, 0)?.words;
        let [TEXEL_POINTER, Value::Constant(ty), ref rest @ ..] = pointer[..] else {
            return Ok(None);
        };
        let Some((handle, [sample, coordinates @ ..])) = rest.split_at_checked(HANDLE_WORDS) else {
            return Err(mismatch(instruction));
        };
        let texture = self.named_texture(&Object { ty, words: handle.into() }, false)?;
        let arguments = self.texel_arguments(instruction, texture, coordinates, *sample)?;
        self.update_texel(texture, FetchKind::Atomic(op), &[&arguments, values].concat()).map(Some)
    }
}
