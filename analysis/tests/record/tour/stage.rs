//! What all frames of the tour share: targets, geometry, descriptors and pipelines.

use super::gpu::*;
use ash::vk::{
    self, BufferUsageFlags as BufferUse, DescriptorType as Kind, ImageLayout as Layout,
    ImageUsageFlags as Use,
};
use fragsim_import::Stage as ShaderStage;

pub const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;
pub const TEXTURE_SIDE: u32 = 16;
/// The distance between the colours of [`Stage::colors`].
pub const COLOR_STRIDE: u32 = 256;

const VERTEX: &str = "
    layout(push_constant) uniform Place { vec2 shift; float scale; float depth; };
    layout(location = 0) in vec2 corner;
    layout(location = 1) in vec4 instance;
    layout(location = 0) out vec2 uv;
    layout(location = 1) out vec4 tint;
    void main() {
        uv = corner;
        tint = vec4(instance.zw, 1 - instance.z, 1);
        gl_Position = vec4(shift + (instance.xy + corner) * scale, depth, 1);
    }";

const FRAGMENT: &str = "
    layout(set = 0, binding = 0) uniform Dynamic { vec4 dynamic; };
    layout(set = 0, binding = 1) uniform sampler2D picture;
    layout(set = 0, binding = 3) uniform Inline { vec4 inlined; };
    layout(set = 1, binding = 0) uniform Pushed { vec4 pushed; };
    layout(set = 1, binding = 1) uniform sampler2D pushed_picture;
    layout(location = 0) in vec2 uv;
    layout(location = 1) in vec4 tint;
    layout(location = 0) out vec4 color;";

/// Only a shader of a render pass may declare this.
const INPUT_ATTACHMENT: &str =
    "layout(set = 0, binding = 2, input_attachment_index = 0) uniform subpassInput earlier;";

pub struct Stage {
    pub gpu: Gpu,
    /// Every frame's picture. It rests in the layout of an attachment.
    pub target: Image,
    pub depth: Image,
    pub texture: Image,
    /// What one subpass hands to the next.
    pub handed: Image,
    pub sampler: vk::Sampler,
    pub layout: vk::PipelineLayout,
    pub colors: vk::Buffer,
    set: vk::DescriptorSet,
    vertices: [vk::Buffer; 2],
    indices: vk::Buffer,
    readback: vk::Buffer,
}

/// What sets a pipeline apart.
#[derive(Default)]
pub struct Look<'a> {
    /// The colour, in GLSL.
    pub color: &'a str,
    /// Without one it is for dynamic rendering.
    pub subpass: Option<(vk::RenderPass, u32)>,
    pub is_multisampled: bool,
    pub logic_op: Option<vk::LogicOp>,
}

impl Stage {
    pub unsafe fn new() -> Self {
        let gpu = Gpu::open();
        let device = &gpu.device;
        let binding = |binding, kind, count| {
            let it =
                vk::DescriptorSetLayoutBinding::default().binding(binding).descriptor_type(kind);
            it.descriptor_count(count).stage_flags(vk::ShaderStageFlags::FRAGMENT)
        };
        let set_layout = |bindings, flags| {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings).flags(flags);
            device.create_descriptor_set_layout(&info, None).unwrap()
        };
        let allocated = [
            binding(0, Kind::UNIFORM_BUFFER_DYNAMIC, 1),
            binding(1, Kind::COMBINED_IMAGE_SAMPLER, 1),
            binding(2, Kind::INPUT_ATTACHMENT, 1),
            binding(3, Kind::INLINE_UNIFORM_BLOCK, 16),
        ];
        let pushed =
            [binding(0, Kind::UNIFORM_BUFFER, 1), binding(1, Kind::COMBINED_IMAGE_SAMPLER, 1)];
        let sets = [
            set_layout(&allocated[..], Default::default()),
            set_layout(&pushed[..], vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR),
        ];
        let constants =
            [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::VERTEX).size(16)];
        let layout = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(&constants);

        let mut colors = [[0.0f32; COLOR_STRIDE as usize / 4]; 3];
        for (at, color) in colors.iter_mut().enumerate() {
            color[..4].copy_from_slice(&[1.0, 1.0 - 0.4 * at as f32, 0.3 * at as f32, 1.0]);
        }
        let corners: [[f32; 2]; 8] =
            [[0., 0.], [1., 0.], [0., 1.], [1., 1.], [0.5, 0.], [1., 0.6], [0., 0.4], [0.4, 1.]];
        let instances: [[f32; 4]; 3] =
            [[0., 0., 1., 0.2], [1.1, 0.1, 0.1, 0.9], [0.3, 1.1, 0.5, 0.5]];
        let copies = Use::TRANSFER_SRC | Use::TRANSFER_DST;
        let sampler = vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR).max_lod(4.0);
        let mut stage = Self {
            target: gpu.image(square(COLOR, SIDE, Use::COLOR_ATTACHMENT | copies)),
            depth: gpu.image(square(DEPTH, SIDE, Use::DEPTH_STENCIL_ATTACHMENT)),
            texture: gpu.image(square(COLOR, TEXTURE_SIDE, Use::SAMPLED | copies).mip_levels(2)),
            handed: gpu.image(square(COLOR, SIDE, Use::COLOR_ATTACHMENT | Use::INPUT_ATTACHMENT)),
            sampler: device.create_sampler(&sampler, None).unwrap(),
            layout: device.create_pipeline_layout(&layout, None).unwrap(),
            colors: gpu.buffer(BufferUse::UNIFORM_BUFFER, &colors),
            set: vk::DescriptorSet::null(),
            vertices: [
                gpu.buffer(BufferUse::VERTEX_BUFFER, &corners),
                gpu.buffer(BufferUse::VERTEX_BUFFER, &instances),
            ],
            indices: gpu.buffer::<u16>(BufferUse::INDEX_BUFFER, &[7, 7, 0, 1, 2, 3]),
            readback: gpu.buffer(BufferUse::TRANSFER_DST, &[0u32; (SIDE * SIDE) as usize]),
            gpu,
        };
        stage.set = stage.fill_set(sets[0], &allocated);
        stage
    }

    /// Fills the set in three ways: by a write, by a template, and by a copy from another set.
    unsafe fn fill_set(
        &self,
        layout: vk::DescriptorSetLayout,
        bindings: &[vk::DescriptorSetLayoutBinding],
    ) -> vk::DescriptorSet {
        let device = &self.gpu.device;
        let size = |it: &vk::DescriptorSetLayoutBinding| vk::DescriptorPoolSize {
            ty: it.descriptor_type,
            descriptor_count: 2 * it.descriptor_count,
        };
        let sizes = Vec::from_iter(bindings.iter().map(size));
        let mut blocks = vk::DescriptorPoolInlineUniformBlockCreateInfo::default()
            .max_inline_uniform_block_bindings(2);
        let pool = vk::DescriptorPoolCreateInfo::default()
            .max_sets(2)
            .pool_sizes(&sizes)
            .push_next(&mut blocks);
        let (pool, layouts) = (device.create_descriptor_pool(&pool, None).unwrap(), [layout; 2]);
        let sets =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let [set, other] = device.allocate_descriptor_sets(&sets).unwrap()[..] else {
            unreachable!()
        };

        let entry = |dst_binding, descriptor_type, offset| vk::DescriptorUpdateTemplateEntry {
            dst_binding,
            descriptor_type,
            offset,
            descriptor_count: 1,
            ..Default::default()
        };
        let entries = [
            entry(1, Kind::COMBINED_IMAGE_SAMPLER, size_of::<vk::DescriptorImageInfo>()),
            entry(2, Kind::INPUT_ATTACHMENT, 0),
        ];
        let template = vk::DescriptorUpdateTemplateCreateInfo::default()
            .descriptor_update_entries(&entries)
            .descriptor_set_layout(layout);
        let template = device.create_descriptor_update_template(&template, None).unwrap();
        let images = [self.handed, self.texture]
            .map(|it| self.sampled(it, Layout::SHADER_READ_ONLY_OPTIMAL));
        device.update_descriptor_set_with_template(set, template, images.as_ptr().cast());

        let inlined = [0.2f32, 0.9, 0.6, 1.0];
        let mut block = vk::WriteDescriptorSetInlineUniformBlock::default()
            .data(bytemuck::cast_slice(&inlined));
        let buffers = [vk::DescriptorBufferInfo::default().buffer(self.colors).range(16)];
        let write = vk::WriteDescriptorSet::default();
        let writes = [
            write
                .dst_set(other)
                .descriptor_type(Kind::UNIFORM_BUFFER_DYNAMIC)
                .buffer_info(&buffers),
            write
                .dst_set(set)
                .dst_binding(3)
                .descriptor_type(Kind::INLINE_UNIFORM_BLOCK)
                .descriptor_count(16)
                .push_next(&mut block),
        ];
        let copy = vk::CopyDescriptorSet::default().src_set(other).dst_set(set).descriptor_count(1);
        device.update_descriptor_sets(&writes, &[copy]);
        set
    }

    pub fn sampled(&self, image: Image, image_layout: Layout) -> vk::DescriptorImageInfo {
        vk::DescriptorImageInfo { sampler: self.sampler, image_view: image.view, image_layout }
    }

    pub unsafe fn pipeline(&self, look: Look) -> vk::Pipeline {
        use vk::{DynamicState as Dynamic, SampleCountFlags as Samples, ShaderStageFlags as Kind};
        let stage = |kind, module| {
            vk::PipelineShaderStageCreateInfo::default().stage(kind).module(module).name(c"main")
        };
        let input = look.subpass.map_or("", |_| INPUT_ATTACHMENT);
        let fragment = format!("{FRAGMENT} {input} void main() {{ color = {}; }}", look.color);
        let stages = [
            stage(Kind::VERTEX, self.gpu.module(ShaderStage::Vertex, VERTEX)),
            stage(Kind::FRAGMENT, self.gpu.module(ShaderStage::Fragment, &fragment)),
        ];
        let bindings = [(0, vk::VertexInputRate::VERTEX), (1, vk::VertexInputRate::INSTANCE)].map(
            |(binding, input_rate)| vk::VertexInputBindingDescription {
                binding,
                stride: 0,
                input_rate,
            },
        );
        let attributes = [(0, vk::Format::R32G32_SFLOAT), (1, vk::Format::R32G32B32A32_SFLOAT)]
            .map(|(binding, format)| vk::VertexInputAttributeDescription {
                location: binding,
                binding,
                format,
                offset: 0,
            });
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = if look.is_multisampled { Samples::TYPE_4 } else { Samples::TYPE_1 };
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(samples);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::LESS);
        let outputs = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default()
            .attachments(&outputs)
            .logic_op_enable(look.logic_op.is_some())
            .logic_op(look.logic_op.unwrap_or_default());
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[
            Dynamic::VIEWPORT_WITH_COUNT,
            Dynamic::SCISSOR_WITH_COUNT,
            Dynamic::PRIMITIVE_TOPOLOGY,
            Dynamic::VERTEX_INPUT_BINDING_STRIDE,
            Dynamic::DEPTH_TEST_ENABLE,
            Dynamic::RASTERIZER_DISCARD_ENABLE,
        ]);
        let viewport = Default::default();
        let mut formats = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&[COLOR])
            .depth_attachment_format(DEPTH);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout);
        let info = match look.subpass {
            Some((pass, index)) => info.render_pass(pass).subpass(index),
            None => info.push_next(&mut formats),
        };
        let pipeline = self.gpu.device.create_graphics_pipelines(Default::default(), &[info], None);
        stages.iter().for_each(|stage| self.gpu.device.destroy_shader_module(stage.module, None));
        pipeline.unwrap()[0]
    }

    /// Binds all that a draw needs. `color` picks one of [`Self::colors`], by a dynamic offset.
    pub unsafe fn bind(&self, buffer: vk::CommandBuffer, pipeline: vk::Pipeline, color: u32) {
        let device = &self.gpu.device;
        let viewport =
            vk::Viewport::default().width(SIDE as f32).height(SIDE as f32).max_depth(1.0);
        device.cmd_set_viewport_with_count(buffer, &[viewport]);
        device.cmd_set_scissor_with_count(buffer, &[area(0, 0, SIDE, SIDE)]);
        device.cmd_set_primitive_topology(buffer, vk::PrimitiveTopology::TRIANGLE_STRIP);
        device.cmd_set_depth_test_enable(buffer, true);
        device.cmd_set_rasterizer_discard_enable(buffer, false);
        device.cmd_bind_pipeline(buffer, GRAPHICS, pipeline);
        device.cmd_bind_vertex_buffers2(buffer, 0, &self.vertices, &[0, 0], None, Some(&[8, 16]));
        device.cmd_bind_index_buffer(buffer, self.indices, 0, vk::IndexType::UINT16);
        device.cmd_bind_descriptor_sets(
            buffer,
            GRAPHICS,
            self.layout,
            0,
            &[self.set],
            &[color * COLOR_STRIDE],
        );
    }

    /// Shift, scale and depth.
    pub unsafe fn place(&self, buffer: vk::CommandBuffer, place: [f32; 4]) {
        let (stages, bytes) = (vk::ShaderStageFlags::VERTEX, bytemuck::cast_slice(&place));
        self.gpu.device.cmd_push_constants(buffer, self.layout, stages, 0, bytes);
    }

    pub unsafe fn quad(&self, buffer: vk::CommandBuffer, place: [f32; 4]) {
        self.place(buffer, place);
        self.gpu.device.cmd_draw(buffer, 4, 1, 0, 0);
    }

    pub unsafe fn push(
        &self,
        buffer: vk::CommandBuffer,
        color: vk::Buffer,
        image: vk::DescriptorImageInfo,
    ) {
        let (buffers, images) =
            ([vk::DescriptorBufferInfo::default().buffer(color).range(16)], [image]);
        let write = vk::WriteDescriptorSet::default();
        let writes = [
            write.descriptor_type(Kind::UNIFORM_BUFFER).buffer_info(&buffers),
            write.dst_binding(1).descriptor_type(Kind::COMBINED_IMAGE_SAMPLER).image_info(&images),
        ];
        self.gpu.pushes.cmd_push_descriptor_set(buffer, GRAPHICS, self.layout, 1, &writes);
    }

    /// Draws on top of what the target and its depth hold.
    pub unsafe fn draw_over(
        &self,
        buffer: vk::CommandBuffer,
        inside: vk::Rect2D,
        draws: impl FnOnce(),
    ) {
        let kept = |image: Image, layout| {
            vk::RenderingAttachmentInfo::default().image_view(image.view).image_layout(layout)
        };
        let colors = [kept(self.target, Layout::COLOR_ATTACHMENT_OPTIMAL)];
        let depth = kept(self.depth, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
        let info = vk::RenderingInfo::default().render_area(inside).layer_count(1);
        self.gpu.barrier(buffer, &[]);
        self.gpu
            .device
            .cmd_begin_rendering(buffer, &info.color_attachments(&colors).depth_attachment(&depth));
        draws();
        self.gpu.device.cmd_end_rendering(buffer);
    }

    /// Ends the frame.
    pub unsafe fn read_back(&self, buffer: vk::CommandBuffer) {
        let (drawn, copied) = (Layout::COLOR_ATTACHMENT_OPTIMAL, Layout::TRANSFER_SRC_OPTIMAL);
        let all = vk::BufferImageCopy::default()
            .image_subresource(level(0))
            .image_extent(area(0, 0, SIDE, SIDE).extent.into());
        self.gpu.barrier(buffer, &[(self.target, drawn, copied)]);
        self.gpu.device.cmd_copy_image_to_buffer(
            buffer,
            self.target.handle,
            copied,
            self.readback,
            &[all],
        );
        self.gpu.barrier(buffer, &[(self.target, copied, drawn)]);
    }
}
