//! What a frame may hold that would not reach the device as the frame means it.

use super::Gpu;
use crate::{Error, Result};
use ash::vk;
use fragsim_trace::*;

/// The frame's one pass, or the first thing in the frame that cannot be measured.
pub fn measurable_pass<'a>(gpu: &Gpu, frame: &'a Frame) -> Result<&'a Pass> {
    let refuse = |what: &str| format!("{what} cannot be measured");
    let [Command::Pass(pass)] = &frame.commands[..] else {
        return Err(Error::new(refuse("a frame of anything but one pass")));
    };
    if let Some(what) = in_pass(frame, pass) {
        return Err(Error::new(refuse(what)));
    }
    for (index, draw) in pass.draws.iter().enumerate() {
        let lacking = || lacking(gpu, draw).map(|what| format!("{} has no {what}", gpu.name()));
        if let Some(cause) = in_draw(draw).map(refuse).or_else(lacking) {
            return Err(Error::at(draw.place(index), cause));
        }
    }
    Ok(pass)
}

fn first<const N: usize>(cases: [(bool, &'static str); N]) -> Option<&'static str> {
    cases.into_iter().find_map(|(holds, what)| holds.then_some(what))
}

fn in_attachment<Value>(
    frame: &Frame,
    pass: &Pass,
    attachment: &Attachment<Value>,
) -> Option<&'static str> {
    let image = &frame.images[attachment.target.image.0];
    let resolved = attachment.resolve.map(|part| &frame.images[part.image.0]);
    let images = || [image].into_iter().chain(resolved);
    first([
        (
            attachment.clear.is_none() || images().any(|image| image.bytes.is_some()),
            "an attachment with earlier contents",
        ),
        (attachment.resolve.is_some() && !image.format.is_color(), "a depth or stencil resolve"),
        (
            images().any(|image| image.format != attachment.format_in(frame)),
            "an attachment in another format",
        ),
        (
            images().any(|image| image.size[..2] != pass.size || image.levels > 1),
            "a pass over part of an image",
        ),
        (image.format.is_integer(), "an attachment of integers or of stencil alone"),
    ])
}

fn in_pass(frame: &Frame, pass: &Pass) -> Option<&'static str> {
    let images = || frame.images.iter();
    first([
        (
            pass.colors.len() != 1 || pass.skipped_outputs != 0,
            "a pass of anything but one colour output",
        ),
        (images().any(|image| image.layers > 1 || image.size[2] > 1), "a cube, array or 3D image"),
        (
            images().any(|image| image.bytes.is_some() && !image.format.is_color()),
            "a depth texture",
        ),
        (
            frame.shaders.iter().any(|shader| !shader.specialization.is_empty()),
            "a specialised shader",
        ),
    ])
    .or_else(|| in_attachment(frame, pass, &pass.colors[0]))
    .or_else(|| in_attachment(frame, pass, pass.depth_stencil.as_ref()?))
}

fn in_draw(draw: &Draw) -> Option<&'static str> {
    let (geometry, raster) = (&draw.geometry, &draw.raster);
    let textures = || {
        draw.bindings.iter().filter_map(|binding| match &binding.resource {
            Resource::Texture(view, sampler) => Some((*view, sampler)),
            _ => None,
        })
    };
    let has_divisor = |attribute: &Attribute| matches!(attribute.step, Step::Instances(0 | 2..));
    let is_list = matches!(
        geometry.topology,
        Topology::PointList | Topology::LineList | Topology::TriangleList
    );
    first([
        (draw.multisample.dither, "dithered alpha-to-coverage"),
        (raster.z_from_minus_one, "z from −1"),
        (raster.last_vertex_provokes, "a last vertex that provokes"),
        (
            raster.depth_clip == raster.depth_clamp,
            "depth that is both clipped and clamped, or neither,",
        ),
        (raster.line_shape == LineShape::Parallelogram, "a line that is not strict"),
        (geometry.draw_id != 0, "a draw ID"),
        (geometry.attributes.iter().any(has_divisor), "an instance divisor"),
        (geometry.indices.is_some_and(|indices| indices.bytes_each == 1), "an index of 8 bits"),
        (geometry.indices.is_some_and(|indices| indices.restart) && is_list, "a restart in a list"),
        (
            textures().any(|(view, _)| view != view.first.image.into()),
            "a view of part of an image, or with a swizzle or format,",
        ),
        (textures().any(|(_, sampler)| sampler.unnormalized), "a sampler that counts texels"),
    ])
}

/// What a draw needs of the device that it lacks.
fn lacking(gpu: &Gpu, draw: &Draw) -> Option<&'static str> {
    let (raster, features) = (&draw.raster, &gpu.features);
    let draws_lines = draw.rasterized_corners() == 2;
    let has_line_shape = match raster.line_shape {
        LineShape::Bresenham => gpu.has_bresenham_lines,
        _ => gpu.properties.limits.strict_lines == vk::TRUE,
    };
    let mut blends = draw.colors.iter().filter_map(|color| color.blend);
    let lacks = |needs: bool, feature: vk::Bool32| needs && feature == vk::FALSE;
    first([
        (draws_lines && !has_line_shape, "lines of that shape"),
        (lacks(raster.line_width != 1.0, features.wide_lines), "wide lines"),
        (lacks(raster.fill != Fill::Solid, features.fill_mode_non_solid), "unfilled triangles"),
        (lacks(raster.depth_clamp, features.depth_clamp), "depth clamp"),
        (
            lacks(
                raster.depth_bias.is_some_and(|bias| bias.clamp != 0.0),
                features.depth_bias_clamp,
            ),
            "depth bias clamp",
        ),
        (
            lacks(blends.any(|blend| blend.reads_second_source()), features.dual_src_blend),
            "dual-source blending",
        ),
    ])
}
