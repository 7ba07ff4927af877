//! Arrays of descriptors, and the handles that name images and samplers.

use super::memory::Pointer;
use super::types::{HANDLE_WORDS, ImageType, Sequence, Shape};
use super::{Lowering, Object};
use crate::compile::graph::{Value, intern};
use crate::compile::spirv::Id;
use crate::compile::{Fallible, damaged, unsupported};
use crate::ir::AluOp::{IAdd, IEqual, IMul};
use crate::ir::{Fetch, FetchKind, Level, Op, TextureUse};

/// The longest array of buffers that may be indexed at run time.
const MOST_BUFFERS: u32 = 64;

/// A texture that an instruction names.
#[derive(Clone, Copy)]
pub struct Texture {
    index: u32,
    pub ty: ImageType,
    /// The image's and the sampler's place in their arrays, if either is known only at run time.
    elements: Option<[Value; 2]>,
}

impl Texture {
    /// How many values address a texel, without the layer.
    pub fn coordinates(self) -> usize {
        self.ty.dimension.coordinates()
    }

    /// An instruction on it that takes its level as an argument.
    pub fn fetch(self, kind: FetchKind) -> Fetch {
        let (texture, level) = (self.index, Level::Explicit);
        Fetch { texture, kind, level, shadow: false, min_lod: false, offset: [0; 3], channels: 0 }
    }
}

impl Lowering<'_> {
    /// Takes the indices into an array of descriptors off a path. Returns the element's type and
    /// number, and the rest of the path.
    pub(super) fn descriptor<'p>(
        &mut self,
        pointer: &'p Pointer,
    ) -> Fallible<(Id, Value, &'p [Value])> {
        let (mut ty, mut number, mut path) =
            (self.variables[pointer.variable].ty, Value::ZERO, &pointer.path[..]);
        while let (&Shape::Sequence(Sequence::Array, element, count), [index, rest @ ..]) =
            (self.types.shape(ty)?, path)
        {
            number = self.graph.build((IAdd, (IMul, number, count), *index));
            (ty, path) = (element, rest);
        }
        Ok((ty, number, path))
    }

    /// Each buffer that `number` may name in a variable, and whether it does.
    pub(super) fn buffer_choices(
        &mut self,
        variable: usize,
        number: Value,
    ) -> Fallible<Vec<(u32, Value)>> {
        if let Value::Constant(number) = number {
            return Ok(vec![(number, Value::TRUE)]);
        }
        let (mut ty, mut total) = (self.variables[variable].ty, 1u32);
        while let &Shape::Sequence(Sequence::Array, element, count) = self.types.shape(ty)? {
            (ty, total) = (element, total.saturating_mul(count));
        }
        if !(1..=MOST_BUFFERS).contains(&total) {
            return Err(unsupported(format!(
                "a run-time index into an array of more than {MOST_BUFFERS} buffers, or of no fixed length"
            )));
        }
        Ok((0..total)
            .map(|element| (element, self.graph.build((IEqual, number, element))))
            .collect())
    }

    pub(super) fn load_handle(&mut self, pointer: &Pointer) -> Fallible<Vec<Value>> {
        let (ty, element, _) = self.descriptor(pointer)?;
        let handles = (self.types.size(ty)? / HANDLE_WORDS) as u32;
        if !self.is_handle(ty)? {
            return Err(unsupported("uniforms outside a block"));
        }
        let variable = Value::Constant(self.variables[pointer.variable].id);
        let handle =
            |at| [variable, self.graph.build((IAdd, (IMul, element, handles), at))].repeat(2);
        Ok((0..handles).flat_map(handle).collect())
    }

    fn is_handle(&self, ty: Id) -> Fallible<bool> {
        match *self.types.shape(ty)? {
            Shape::Sequence(Sequence::Array, element, _) => self.is_handle(element),
            ref shape => Ok(matches!(shape, Shape::Image(_) | Shape::Sampler)),
        }
    }

    pub(super) fn image_type(&self, ty: Id) -> Fallible<ImageType> {
        match *self.types.shape(ty)? {
            Shape::Image(image) => Ok(image),
            _ => Err(damaged(format!("%{ty} is not an image type"))),
        }
    }

    /// Without `filters`, the handle's sampler is left out.
    pub(super) fn named_texture(&mut self, handle: &Object, filters: bool) -> Fallible<Texture> {
        let ty = self.image_type(handle.ty)?;
        let [Value::Constant(image), image_element, Value::Constant(sampler), sampler_element] =
            handle.words[..]
        else {
            return Err(unsupported("a choice between texture variables at run time"));
        };
        let elements = [image_element, if filters { sampler_element } else { Value::ZERO }];
        let fixed = elements[0].constant().zip(elements[1].constant());
        let (image_element, sampler_element) = fixed.unwrap_or_default();
        let texture = TextureUse {
            name: self.module.name(image).to_owned(),
            image: self.slot(image, image_element),
            sampler: filters.then(|| self.slot(sampler, sampler_element)),
            kind: ty.kind,
            dimension: ty.dimension,
            arrayed: ty.arrayed,
            multisampled: ty.multisampled,
            indexed: fixed.is_none(),
        };
        self.charge(self.graph.program.textures.len() / 4)?;
        let index = intern(&mut self.graph.program.textures, texture, PartialEq::eq);
        Ok(Texture { index, ty, elements: fixed.is_none().then_some(elements) })
    }

    /// Adds a texture instruction.
    pub(super) fn issue(&mut self, texture: Texture, fetch: Fetch, arguments: &[Value]) -> Value {
        let elements = texture.elements.as_ref().map_or(&[][..], |elements| elements);
        self.graph.op(Op::Texture(fetch), &[arguments, elements].concat())
    }
}
