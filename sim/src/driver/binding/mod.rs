//! Finds what a shader reads among a draw's resources.

mod cache;
mod texture;

pub use cache::TextureCache;

use super::Resources;
use crate::engine::SimError;
use crate::work::screen::sample_offset;
use crate::work::{Addresses, ShaderCode};
use fragsim_shader::ir::{BufferSource, BufferUse, Program};
use fragsim_shader::{Bindings, BufferView, FilterRules};
use fragsim_trace::{BufferRange, Draw, Pass, Resource, Slot};
use std::sync::Arc;

/// Binds a shader's buffers and textures for draw `index` of a pass, or says which is missing or
/// does not fit.
pub fn bind(
    code: &ShaderCode,
    pass: &Pass,
    index: usize,
    resources: &mut Resources,
) -> Result<Bindings, SimError> {
    bind_program(code.program(), code.filter_rules, pass, index, resources)
        .map_err(|cause| SimError { place: pass.draws[index].place(index), cause })
}

fn bind_program(
    program: &Program,
    filter_rules: FilterRules,
    pass: &Pass,
    index: usize,
    resources: &mut Resources,
) -> Result<Bindings, String> {
    let mut binder = Binder { pass, index, draw: &pass.draws[index], filter_rules, resources };
    let in_shader = |cause: String| format!("{} {cause}", program.files[0]);
    let buffers = program.buffers.iter().map(|used| binder.buffer(used, program));
    let buffers: Vec<_> = buffers.collect::<Result<_, _>>().map_err(in_shader)?;
    let textures = program.textures.iter().map(|used| binder.texture(used));
    let textures = textures.collect::<Result<_, _>>().map_err(in_shader)?;
    let uniforms = program.uniforms.iter().map(|uniform| {
        let view = &buffers[uniform.buffer as usize];
        let bytes = &resources.buffers[view.memory][view.bytes.clone()];
        bytes
            .get(uniform.offset_bytes as usize..)
            .and_then(<[u8]>::first_chunk)
            .map_or(0, |word| u32::from_le_bytes(*word))
    });
    Ok(Bindings { uniforms: uniforms.collect(), buffers, textures })
}

struct Binder<'a, 'frame> {
    pass: &'a Pass,
    index: usize,
    draw: &'a Draw,
    filter_rules: FilterRules,
    resources: &'a mut Resources<'frame>,
}

impl<'a> Binder<'a, '_> {
    fn at(&self, slot: Slot) -> Option<&'a Resource> {
        let found = self.draw.bindings.iter().find(|binding| binding.slot == slot);
        found.map(|binding| &binding.resource)
    }

    /// Says what a shader wants at a slot, and what the draw has there. A recording may have nothing.
    fn unbound(
        &self,
        kind: &str,
        name: &str,
        slot: Slot,
        found: Option<&Resource>,
    ) -> Result<(), String> {
        let found = match found {
            None if self.resources.frame.recorded => return Ok(()),
            None => "no resource",
            Some(Resource::Buffer(_)) => "a buffer",
            Some(Resource::Texture(..)) => "a texture",
            Some(Resource::Image(_)) => "an image",
            Some(Resource::Texels(..)) => "a texel buffer",
            Some(Resource::Sampler(_)) => "a sampler",
        };
        let wanted =
            if name.is_empty() { format!("a {kind}") } else { format!("the {kind} `{name}`") };
        Err(format!("reads {wanted} at {slot}, but the draw has {found} there"))
    }

    fn range(&self, range: BufferRange) -> BufferView {
        let address = self.resources.addresses.buffer(range.buffer) + range.offset as u64;
        BufferView { memory: range.buffer.0, bytes: range.bytes(), address }
    }

    fn constants(&mut self, bytes: Vec<u8>) -> BufferView {
        let (memory, length) = (self.resources.buffers.len(), bytes.len());
        self.resources.buffers.push(Arc::new(bytes));
        BufferView { memory, bytes: 0..length, address: Addresses::CONSTANTS }
    }

    fn buffer(&mut self, used: &BufferUse, program: &Program) -> Result<BufferView, String> {
        let needed = if self.resources.frame.recorded { 0 } else { used.needed_bytes as usize };
        let given = &self.draw.constants;
        match used.source {
            BufferSource::Table => {
                Ok(self
                    .constants(program.table.iter().flat_map(|word| word.to_le_bytes()).collect()))
            }
            BufferSource::SamplePositions => {
                let samples = self.pass.samples as usize;
                let places = (0..samples).flat_map(|sample| sample_offset(samples, sample));
                Ok(self.constants(places.flat_map(f32::to_le_bytes).collect()))
            }
            BufferSource::PushConstants if given.len() >= needed => {
                Ok(self.constants(given.clone()))
            }
            BufferSource::PushConstants => Err(format!(
                "reads {} constants of 32 bits, but the draw gives only {}",
                needed.div_ceil(4),
                given.len() / 4
            )),
            BufferSource::Uniform(slot) | BufferSource::Storage(slot) => match self.at(slot) {
                Some(&Resource::Buffer(range)) if range.length >= needed => Ok(self.range(range)),
                Some(Resource::Buffer(range)) => Err(format!(
                    "needs {needed} bytes at {slot}, but the buffer there has {}",
                    range.length
                )),
                other => self
                    .unbound("buffer", &used.name, slot, other)
                    .map(|()| self.constants(Vec::new())),
            },
        }
    }
}
