//! What the cases share: a device, attachments, and pipelines that fill the screen.

use crate::tour::gpu::*;
use ash::vk::{self, DescriptorType as Kind, ImageLayout as Layout, ImageUsageFlags as Use};
use ash::{ext, khr};
use fragsim_import::Stage;
use std::ffi::{CStr, CString};

pub const STAGES: vk::ShaderStageFlags = vk::ShaderStageFlags::ALL_GRAPHICS;
const FLOAT_DEPTH: vk::Format = vk::Format::D32_SFLOAT;

const CONSTANTS: &str = "layout(push_constant) uniform Constants { vec4 pushed; float depth; };";
const VERTEX: &str = "void main() {
    gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, depth, 1);
}";
const FRAGMENT: &str = "
    layout(set = 0, binding = 0) uniform Bound { vec4 bound; };
    layout(set = 1, binding = 0) uniform Written { vec4 written; };
    layout(set = 1, binding = 1) uniform Templated { vec4 templated; };
    layout(set = 1, binding = 2) uniform sampler2D picture;
    layout(set = 1, binding = 3, input_attachment_index = 1) uniform subpassInput second;
    layout(location = 0) out vec4 color;";

pub struct Bench {
    pub gpu: Gpu,
    /// The first is the picture. All images are in the general layout.
    pub colors: [Image; 2],
    depth: Image,
    /// Set 0 is allocated, and set 1 is pushed.
    pub sets: [vk::DescriptorSetLayout; 2],
    pub layout: vk::PipelineLayout,
}

/// What sets a pipeline apart.
pub struct Look<'a> {
    /// The fragment shader's `main`.
    pub body: &'a str,
    /// Without a depth test it has no depth format either, and adds to the colour.
    pub tests_depth: bool,
    pub far: f32,
    /// The output for each colour attachment.
    pub locations: &'a [u32],
}

impl Default for Look<'_> {
    fn default() -> Self {
        Self { body: "color = pushed;", tests_depth: false, far: 1.0, locations: &[0] }
    }
}

impl Bench {
    pub unsafe fn new() -> Self {
        let extensions = [
            ext::depth_range_unrestricted::NAME,
            ext::dynamic_rendering_unused_attachments::NAME,
            ext::graphics_pipeline_library::NAME,
            ext::host_image_copy::NAME,
            khr::pipeline_library::NAME,
            c"VK_KHR_maintenance7",
        ];
        let mut unused = vk::PhysicalDeviceDynamicRenderingUnusedAttachmentsFeaturesEXT::default()
            .dynamic_rendering_unused_attachments(true);
        let mut libraries = vk::PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT::default()
            .graphics_pipeline_library(true);
        let mut copies =
            vk::PhysicalDeviceHostImageCopyFeaturesEXT::default().host_image_copy(true);
        let mut reads = vk::PhysicalDeviceDynamicRenderingLocalReadFeaturesKHR::default()
            .dynamic_rendering_local_read(true);
        let mut binds = vk::PhysicalDeviceMaintenance6FeaturesKHR::default().maintenance6(true);
        let info = vk::DeviceCreateInfo::default().push_next(&mut unused).push_next(&mut libraries);
        let info = info.push_next(&mut copies).push_next(&mut reads).push_next(&mut binds);
        let gpu = Gpu::open_with(vk::make_api_version(0, 1, 4, 0), &extensions, info);

        let set = |kinds: &[Kind], flags| {
            let bindings = Vec::from_iter((0..).zip(kinds).map(|(binding, &kind)| {
                let it = vk::DescriptorSetLayoutBinding::default().binding(binding);
                it.descriptor_type(kind)
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::FRAGMENT)
            }));
            let info =
                vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings).flags(flags);
            gpu.device.create_descriptor_set_layout(&info, None).unwrap()
        };
        let uniform = Kind::UNIFORM_BUFFER;
        let pushed = [uniform, uniform, Kind::COMBINED_IMAGE_SAMPLER, Kind::INPUT_ATTACHMENT];
        let sets = [
            set(&[Kind::UNIFORM_BUFFER_DYNAMIC], Default::default()),
            set(&pushed, vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR),
        ];
        let constants = [vk::PushConstantRange::default().stage_flags(STAGES).size(20)];
        let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        let layout = layout.push_constant_ranges(&constants);
        let layout = gpu.device.create_pipeline_layout(&layout, None).unwrap();

        let usage = Use::COLOR_ATTACHMENT | Use::INPUT_ATTACHMENT | Use::TRANSFER_SRC;
        let colors = [(); 2].map(|()| gpu.image(square(COLOR, SIDE, usage)));
        let depth = gpu.image(square(FLOAT_DEPTH, SIDE, Use::DEPTH_STENCIL_ATTACHMENT));
        let all = [colors[0], colors[1], depth].map(|it| (it, Layout::UNDEFINED, Layout::GENERAL));
        gpu.run(gpu.record(None, |buffer| gpu.barrier(buffer, &all)));
        Self { gpu, colors, depth, sets, layout }
    }

    /// Finds an extension's function by the name that Vulkan 1.4 gives it.
    pub unsafe fn core(&self, name: &CStr) -> *const std::ffi::c_void {
        let name = CString::new(name.to_str().unwrap().trim_end_matches("KHR")).unwrap();
        let found = self.gpu.instance.get_device_proc_addr(self.gpu.device.handle(), name.as_ptr());
        found.map_or(std::ptr::null(), |function| function as _)
    }

    pub unsafe fn create(&self, info: vk::GraphicsPipelineCreateInfo) -> vk::Pipeline {
        self.gpu.device.create_graphics_pipelines(Default::default(), &[info], None).unwrap()[0]
    }

    pub unsafe fn pipeline(&self, look: Look) -> vk::Pipeline {
        self.describe(look, |info| self.create(info))
    }

    pub unsafe fn describe<T>(
        &self,
        look: Look,
        create: impl FnOnce(vk::GraphicsPipelineCreateInfo) -> T,
    ) -> T {
        let stage = |kind, stage, source: &str| {
            let module = self.gpu.module(stage, &format!("{CONSTANTS} {source}"));
            vk::PipelineShaderStageCreateInfo::default().stage(kind).module(module).name(c"main")
        };
        let fragment = format!("{FRAGMENT} void main() {{ {} }}", look.body);
        let stages = [
            stage(vk::ShaderStageFlags::VERTEX, Stage::Vertex, VERTEX),
            stage(vk::ShaderStageFlags::FRAGMENT, Stage::Fragment, &fragment),
        ];
        let input = Default::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let side = SIDE as f32;
        let viewports = [vk::Viewport::default().width(side).height(side).max_depth(look.far)];
        let scissors = [area(0, 0, SIDE, SIDE)];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(look.tests_depth)
            .depth_write_enable(look.tests_depth)
            .depth_compare_op(vk::CompareOp::LESS);
        let adding = vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)
            .blend_enable(!look.tests_depth)
            .src_color_blend_factor(vk::BlendFactor::ONE)
            .dst_color_blend_factor(vk::BlendFactor::ONE)
            .src_alpha_blend_factor(vk::BlendFactor::ONE);
        let (outputs, formats) =
            (vec![adding; look.locations.len()], vec![COLOR; look.locations.len()]);
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&outputs);
        let mut formats = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&formats)
            .depth_attachment_format(if look.tests_depth {
                FLOAT_DEPTH
            } else {
                Default::default()
            });
        let mut locations = vk::RenderingAttachmentLocationInfoKHR::default()
            .color_attachment_locations(look.locations);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(self.layout);
        create(info.push_next(&mut formats).push_next(&mut locations))
    }

    /// Submits a pass over some colour attachments, and depth. With `far` it first clears them all.
    pub unsafe fn pass(
        &self,
        colors: usize,
        far: Option<f32>,
        draws: impl FnOnce(vk::CommandBuffer),
    ) {
        let attachment = |image: &Image| {
            let it = vk::RenderingAttachmentInfo::default().image_view(image.view);
            let load = far.map_or(vk::AttachmentLoadOp::LOAD, |_| vk::AttachmentLoadOp::CLEAR);
            it.image_layout(Layout::GENERAL).load_op(load)
        };
        let colors = Vec::from_iter(self.colors[..colors].iter().map(attachment));
        let depth_stencil = vk::ClearDepthStencilValue { depth: far.unwrap_or(1.0), stencil: 0 };
        let depth = attachment(&self.depth).clear_value(vk::ClearValue { depth_stencil });
        let info = vk::RenderingInfo::default().render_area(area(0, 0, SIDE, SIDE)).layer_count(1);
        let info = info.color_attachments(&colors).depth_attachment(&depth);
        self.gpu.run(self.gpu.record(None, |buffer| {
            self.gpu.barrier(buffer, &[]);
            self.gpu.device.cmd_begin_rendering(buffer, &info);
            draws(buffer);
            self.gpu.device.cmd_end_rendering(buffer);
        }));
    }

    /// A frame of one pass.
    pub unsafe fn frame(
        &self,
        colors: usize,
        far: Option<f32>,
        draws: impl FnOnce(vk::CommandBuffer),
    ) {
        self.pass(colors, far, draws);
        self.gpu.run(self.gpu.record(None, |buffer| self.gpu.read_back(buffer, self.colors[0])));
    }

    /// `constants` are a colour, and then the depth.
    pub unsafe fn draw(
        &self,
        buffer: vk::CommandBuffer,
        pipeline: vk::Pipeline,
        constants: [f32; 5],
    ) {
        let device = &self.gpu.device;
        device.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::GRAPHICS, pipeline);
        device.cmd_push_constants(buffer, self.layout, STAGES, 0, bytemuck::bytes_of(&constants));
        device.cmd_draw(buffer, 3, 1, 0, 0);
    }

    /// Pushes one image into set 1.
    pub unsafe fn push_image(
        &self,
        buffer: vk::CommandBuffer,
        binding: u32,
        kind: Kind,
        image: Image,
    ) {
        let sampler = self.gpu.device.create_sampler(&Default::default(), None).unwrap();
        let images = [vk::DescriptorImageInfo {
            sampler,
            image_view: image.view,
            image_layout: Layout::GENERAL,
        }];
        let write = vk::WriteDescriptorSet::default().dst_binding(binding).descriptor_type(kind);
        let (point, writes) = (vk::PipelineBindPoint::GRAPHICS, [write.image_info(&images)]);
        self.gpu.pushes.cmd_push_descriptor_set(buffer, point, self.layout, 1, &writes);
    }
}
