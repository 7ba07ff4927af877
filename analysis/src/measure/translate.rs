//! The trace model's state in Vulkan's terms.

use ash::vk;
use fragsim_trace::*;

pub fn format(format: Format) -> vk::Format {
    vk::Format::from_raw(u32::from(format).cast_signed())
}

/// How an image is used, how it lies meanwhile, and what it holds.
pub fn image_role(image: &Image) -> (vk::ImageUsageFlags, vk::ImageLayout, vk::ImageAspectFlags) {
    use vk::{ImageAspectFlags as Aspect, ImageLayout as Layout, ImageUsageFlags as Use};
    if image.bytes.is_some() {
        (Use::SAMPLED, Layout::SHADER_READ_ONLY_OPTIMAL, Aspect::COLOR)
    } else if image.format.has_depth() {
        let stencil = if image.format.has_stencil() { Aspect::STENCIL } else { Aspect::empty() };
        (
            Use::DEPTH_STENCIL_ATTACHMENT,
            Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
            Aspect::DEPTH | stencil,
        )
    } else {
        (Use::COLOR_ATTACHMENT, Layout::COLOR_ATTACHMENT_OPTIMAL, Aspect::COLOR)
    }
}

pub fn rect(Rect { corner: [x, y], size: [width, height] }: Rect) -> vk::Rect2D {
    vk::Rect2D {
        offset: vk::Offset2D { x: x as i32, y: y as i32 },
        extent: vk::Extent2D { width, height },
    }
}

pub fn viewport(viewport: Viewport) -> vk::Viewport {
    let Viewport { corner: [x, y], size: [width, height], depth_range: [min_depth, max_depth] } =
        viewport;
    vk::Viewport { x, y, width, height, min_depth, max_depth }
}

pub fn topology(topology: Topology) -> vk::PrimitiveTopology {
    match topology {
        Topology::TriangleList => vk::PrimitiveTopology::TRIANGLE_LIST,
        Topology::TriangleStrip => vk::PrimitiveTopology::TRIANGLE_STRIP,
        Topology::TriangleFan => vk::PrimitiveTopology::TRIANGLE_FAN,
        Topology::LineList => vk::PrimitiveTopology::LINE_LIST,
        Topology::LineStrip => vk::PrimitiveTopology::LINE_STRIP,
        Topology::PointList => vk::PrimitiveTopology::POINT_LIST,
    }
}

pub fn raster(state: RasterState) -> vk::PipelineRasterizationStateCreateInfo<'static> {
    let cull = match state.cull {
        None => vk::CullModeFlags::NONE,
        Some(Face::Front) => vk::CullModeFlags::FRONT,
        Some(Face::Back) => vk::CullModeFlags::BACK,
        Some(Face::Both) => vk::CullModeFlags::FRONT_AND_BACK,
    };
    let front = if state.front_is_clockwise {
        vk::FrontFace::CLOCKWISE
    } else {
        vk::FrontFace::COUNTER_CLOCKWISE
    };
    let bias = state.depth_bias.unwrap_or(DepthBias { constant: 0.0, slope: 0.0, clamp: 0.0 });
    vk::PipelineRasterizationStateCreateInfo::default()
        .cull_mode(cull)
        .front_face(front)
        .polygon_mode(vk::PolygonMode::from_raw(state.fill as i32))
        .depth_clamp_enable(state.depth_clamp)
        .depth_bias_enable(state.depth_bias.is_some())
        .depth_bias_constant_factor(bias.constant)
        .depth_bias_slope_factor(bias.slope)
        .depth_bias_clamp(bias.clamp)
        .line_width(state.line_width)
}

// The model declares fills, comparisons, stencil operations and blend terms in Vulkan's order.

fn compare(test: Compare) -> vk::CompareOp {
    vk::CompareOp::from_raw(test as i32)
}

pub fn depth_stencil(draw: &Draw) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let face = |face: StencilFace| vk::StencilOpState {
        fail_op: vk::StencilOp::from_raw(face.fail as i32),
        pass_op: vk::StencilOp::from_raw(face.pass as i32),
        depth_fail_op: vk::StencilOp::from_raw(face.depth_fail as i32),
        compare_op: compare(face.test),
        compare_mask: face.compare_mask.into(),
        write_mask: face.write_mask.into(),
        reference: face.reference.into(),
    };
    let mut state = vk::PipelineDepthStencilStateCreateInfo::default();
    if let Some(depth) = draw.depth {
        state = state
            .depth_test_enable(true)
            .depth_write_enable(depth.write)
            .depth_compare_op(compare(depth.test));
    }
    if let Some(stencil) = draw.stencil {
        state = state.stencil_test_enable(true).front(face(stencil.front)).back(face(stencil.back));
    }
    state
}

pub fn color(state: ColorState) -> vk::PipelineColorBlendAttachmentState {
    let mask = (0..).zip(state.write).map(|(channel, written)| u32::from(written) << channel).sum();
    let replace = vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::from_raw(mask));
    let Some(Blend { color, alpha, .. }) = state.blend else { return replace };
    let factor = |factor: BlendFactor| vk::BlendFactor::from_raw(factor as i32);
    replace
        .blend_enable(true)
        .src_color_blend_factor(factor(color.source))
        .dst_color_blend_factor(factor(color.destination))
        .color_blend_op(vk::BlendOp::from_raw(color.op as i32))
        .src_alpha_blend_factor(factor(alpha.source))
        .dst_alpha_blend_factor(factor(alpha.destination))
        .alpha_blend_op(vk::BlendOp::from_raw(alpha.op as i32))
}

/// `None` for what no scene can ask for: a texture that does not repeat.
pub fn sampler(sampler: &Sampler) -> Option<vk::SamplerCreateInfo<'static>> {
    let filter =
        |filter| if filter == Filter::Linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
    let mip = if sampler.mip == Filter::Linear {
        vk::SamplerMipmapMode::LINEAR
    } else {
        vk::SamplerMipmapMode::NEAREST
    };
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(filter(sampler.magnify))
        .min_filter(filter(sampler.minify))
        .mipmap_mode(mip)
        .anisotropy_enable(sampler.anisotropy > 1)
        .max_anisotropy(sampler.anisotropy as f32)
        .mip_lod_bias(sampler.lod_bias)
        .min_lod(sampler.lod_range[0])
        .max_lod(sampler.lod_range[1]);
    (sampler.wrap == [Wrap::Repeat; 3]).then_some(info)
}
