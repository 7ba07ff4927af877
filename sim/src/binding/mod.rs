//! Finds what a shader reads among a draw's resources.

mod cache;

pub use cache::TextureCache;

use crate::memory::Addresses;
use crate::resources::Resources;
use fragsim_shader::ir::{BufferSource, BufferUse, Dimension, Program, TextureUse};
use fragsim_shader::{Bindings, BufferView, Texture};
use fragsim_trace::{Draw, Pass, Resource, Sampler, Slot};
use std::sync::Arc;

/// Binds a shader's buffers and textures, or says which is missing or does not fit.
pub fn bind(
    program: &Program,
    pass: &Pass,
    index: usize,
    resources: &mut Resources,
) -> Result<Bindings, String> {
    let draw = &pass.draws[index];
    let in_shader = |cause: String| format!("{} {cause}", program.files[0]);
    let buffers: Vec<_> = program
        .buffers
        .iter()
        .map(|used| buffer(used, program, draw, resources))
        .collect::<Result<_, _>>()
        .map_err(in_shader)?;
    let textures = program
        .textures
        .iter()
        .map(|used| texture(used, draw, resources))
        .collect::<Result<_, _>>()
        .map_err(in_shader)?;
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

fn at(draw: &Draw, slot: Slot) -> Option<&Resource> {
    draw.bindings.iter().find(|binding| binding.slot == slot).map(|binding| &binding.resource)
}

/// Says what a shader wants at a slot, and what the draw has there.
fn mismatch(kind: &str, name: &str, slot: Slot, found: Option<&Resource>) -> String {
    let found = match found {
        None => "no resource",
        Some(Resource::Buffer(_)) => "a buffer",
        Some(Resource::Texture(..)) => "a texture",
        Some(Resource::Image(_)) => "an image",
        Some(Resource::Texels(..)) => "a texel buffer",
        Some(Resource::Sampler(_)) => "a sampler",
    };
    let wanted = if name.is_empty() { format!("a {kind}") } else { format!("the {kind} `{name}`") };
    format!("reads {wanted} at {slot}, but the draw has {found} there")
}

fn buffer(
    used: &BufferUse,
    program: &Program,
    draw: &Draw,
    resources: &mut Resources,
) -> Result<BufferView, String> {
    let needed = used.needed_bytes as usize;
    let mut constants = |bytes: Vec<u8>| {
        let view = BufferView {
            memory: resources.buffers.len(),
            bytes: 0..bytes.len(),
            address: Addresses::CONSTANTS,
        };
        resources.buffers.push(Arc::new(bytes));
        view
    };
    match used.source {
        BufferSource::Table => {
            Ok(constants(program.table.iter().flat_map(|word| word.to_le_bytes()).collect()))
        }
        BufferSource::PushConstants if draw.constants.len() >= needed => {
            Ok(constants(draw.constants.clone()))
        }
        BufferSource::PushConstants => Err(format!(
            "reads {} constants of 32 bits, but the draw gives only {}",
            needed.div_ceil(4),
            draw.constants.len() / 4
        )),
        BufferSource::Uniform(slot) | BufferSource::Storage(slot) => match at(draw, slot) {
            Some(Resource::Buffer(range)) if range.length >= needed => {
                let address = resources.addresses.buffer(range.buffer) + range.offset as u64;
                Ok(BufferView { memory: range.buffer.0, bytes: range.bytes(), address })
            }
            Some(Resource::Buffer(range)) => Err(format!(
                "needs {needed} bytes at {slot}, but the buffer there has {}",
                range.length
            )),
            other => Err(mismatch("buffer", &used.name, slot, other)),
        },
    }
}

fn texture(
    used: &TextureUse,
    draw: &Draw,
    resources: &mut Resources,
) -> Result<(Arc<Texture>, Sampler), String> {
    let id = match at(draw, used.image) {
        Some(Resource::Texture(view, _) | Resource::Image(view)) => view.first.image,
        other => return Err(mismatch("texture", &used.name, used.image, other)),
    };
    let sampler = match at(draw, used.sampler) {
        Some(Resource::Texture(_, sampler) | Resource::Sampler(sampler)) => *sampler,
        other => return Err(mismatch("sampler", "", used.sampler, other)),
    };
    let image = &resources.frame.images[id.0];
    if image.samples > 1 {
        return Err(format!(
            "samples the multisampled image at {}, which must be resolved first",
            used.image
        ));
    }
    if used.dimension == Dimension::Cube
        && (image.size[0] != image.size[1] || !image.layers.is_multiple_of(6))
    {
        return Err(format!(
            "reads a cube at {}, but the image there is not six square faces",
            used.image
        ));
    }
    let (image, address) = (resources.image(id).clone(), resources.addresses.image(id));
    let known = resources.textures.0.entry(id);
    Ok((known.or_insert_with(|| Arc::new(Texture::new(&image, address))).clone(), sampler))
}
