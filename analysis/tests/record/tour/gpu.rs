//! Just enough Vulkan for the tour. Like many programs, it destroys only shader modules, and gives
//! its resources only the usage that it needs itself.

use ash::vk::{self, ImageLayout as Layout};
use fragsim_import::{Stage, compile_glsl};
use std::ffi::CStr;

pub const SIDE: u32 = 64;
pub const COLOR: vk::Format = vk::Format::R8G8B8A8_UNORM;
pub const DEPTH: vk::Format = vk::Format::D24_UNORM_S8_UINT;

pub struct Gpu {
    _library: ash::Entry,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    pub labels: ash::ext::debug_utils::Device,
    pub pushes: ash::khr::push_descriptor::Device,
    pub multi_draw: ash::ext::multi_draw::Device,
    pub queue: vk::Queue,
    pool: vk::CommandPool,
}

#[derive(Clone, Copy)]
pub struct Image {
    pub handle: vk::Image,
    pub view: vk::ImageView,
    pub memory: vk::DeviceMemory,
    pub range: vk::ImageSubresourceRange,
}

pub fn area(x: i32, y: i32, width: u32, height: u32) -> vk::Rect2D {
    vk::Rect2D { offset: vk::Offset2D { x, y }, extent: vk::Extent2D { width, height } }
}

pub fn level(level: u32) -> vk::ImageSubresourceLayers {
    let color = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
    color.mip_level(level).layer_count(1)
}

pub fn square(
    format: vk::Format,
    side: u32,
    usage: vk::ImageUsageFlags,
) -> vk::ImageCreateInfo<'static> {
    vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(format)
        .extent(area(0, 0, side, side).extent.into())
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(usage)
}

impl Gpu {
    pub unsafe fn open() -> Self {
        Self::open_with(vk::API_VERSION_1_3, &[], Default::default())
    }

    /// `chain` holds the features of the further extensions.
    pub unsafe fn open_with(version: u32, further: &[&CStr], chain: vk::DeviceCreateInfo) -> Self {
        let library = ash::Entry::load().unwrap();
        let application = vk::ApplicationInfo::default().api_version(version);
        let extensions = [ash::ext::debug_utils::NAME.as_ptr()];
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let instance =
            library.create_instance(&info.enabled_extension_names(&extensions), None).unwrap();
        let is_software = |&device: &vk::PhysicalDevice| {
            instance.get_physical_device_properties(device).device_type
                == vk::PhysicalDeviceType::CPU
        };
        let physical = instance.enumerate_physical_devices().unwrap().into_iter().find(is_software);

        let features = vk::PhysicalDeviceFeatures::default()
            .multi_draw_indirect(true)
            .draw_indirect_first_instance(true)
            .logic_op(true);
        let mut newer = vk::PhysicalDeviceVulkan12Features::default()
            .imageless_framebuffer(true)
            .timeline_semaphore(true)
            .draw_indirect_count(true);
        let mut newest = vk::PhysicalDeviceVulkan13Features::default()
            .dynamic_rendering(true)
            .synchronization2(true)
            .maintenance4(true)
            .inline_uniform_block(true);
        let mut multi_draw = vk::PhysicalDeviceMultiDrawFeaturesEXT::default().multi_draw(true);
        let extensions = [ash::khr::push_descriptor::NAME, ash::ext::multi_draw::NAME];
        let extensions = Vec::from_iter(extensions.iter().chain(further).map(|it| it.as_ptr()));
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = chain
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&features)
            .push_next(&mut newer)
            .push_next(&mut newest)
            .push_next(&mut multi_draw);
        let physical = physical.expect("lavapipe");
        let device = instance.create_device(physical, &info, None).unwrap();
        Self {
            labels: ash::ext::debug_utils::Device::new(&instance, &device),
            pushes: ash::khr::push_descriptor::Device::new(&instance, &device),
            multi_draw: ash::ext::multi_draw::Device::new(&instance, &device),
            queue: device.get_device_queue(0, 0),
            pool: device.create_command_pool(&Default::default(), None).unwrap(),
            instance,
            physical,
            device,
            _library: library,
        }
    }

    /// lavapipe has one type of memory, which the host can write.
    pub unsafe fn memory(&self, size: u64) -> vk::DeviceMemory {
        let info = vk::MemoryAllocateInfo::default().allocation_size(size);
        self.device.allocate_memory(&info, None).unwrap()
    }

    pub unsafe fn write<T: Copy>(&self, memory: vk::DeviceMemory, offset: u64, values: &[T]) {
        let mapped = self.device.map_memory(memory, offset, vk::WHOLE_SIZE, Default::default());
        mapped.unwrap().cast::<T>().copy_from(values.as_ptr(), values.len());
        self.device.unmap_memory(memory);
    }

    pub unsafe fn buffer_in(
        &self,
        memory: vk::DeviceMemory,
        offset: u64,
        size: u64,
        usage: vk::BufferUsageFlags,
    ) -> vk::Buffer {
        let info = vk::BufferCreateInfo::default().size(size).usage(usage);
        let buffer = self.device.create_buffer(&info, None).unwrap();
        self.device.bind_buffer_memory(buffer, memory, offset).unwrap();
        buffer
    }

    pub unsafe fn buffer<T: Copy>(&self, usage: vk::BufferUsageFlags, values: &[T]) -> vk::Buffer {
        let size = size_of_val(values) as u64;
        let memory = self.memory(size.next_multiple_of(256));
        self.write(memory, 0, values);
        self.buffer_in(memory, 0, size, usage)
    }

    pub unsafe fn image(&self, info: vk::ImageCreateInfo) -> Image {
        use vk::ImageAspectFlags as Aspects;
        let handle = self.device.create_image(&info, None).unwrap();
        let memory = self.memory(self.device.get_image_memory_requirements(handle).size);
        self.device.bind_image_memory(handle, memory, 0).unwrap();
        let aspects = match info.format {
            DEPTH => Aspects::DEPTH | Aspects::STENCIL,
            vk::Format::D32_SFLOAT => Aspects::DEPTH,
            _ => Aspects::COLOR,
        };
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(aspects)
            .level_count(info.mip_levels)
            .layer_count(1);
        let view = vk::ImageViewCreateInfo::default()
            .image(handle)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(info.format)
            .subresource_range(range);
        Image { handle, view: self.device.create_image_view(&view, None).unwrap(), memory, range }
    }

    pub unsafe fn module(&self, stage: Stage, source: &str) -> vk::ShaderModule {
        let shader = compile_glsl("tour", stage, &format!("#version 450\n{source}"), &[]).unwrap();
        self.module_of(&shader.spirv)
    }

    pub unsafe fn module_of(&self, spirv: &[u32]) -> vk::ShaderModule {
        self.device
            .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(spirv), None)
            .unwrap()
    }

    /// A secondary command buffer if it continues a render pass.
    pub unsafe fn record(
        &self,
        inside: Option<vk::RenderPass>,
        commands: impl FnOnce(vk::CommandBuffer),
    ) -> vk::CommandBuffer {
        let inherited =
            vk::CommandBufferInheritanceInfo::default().render_pass(inside.unwrap_or_default());
        let mut info = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.pool)
            .command_buffer_count(1);
        let mut begin = vk::CommandBufferBeginInfo::default();
        if inside.is_some() {
            info = info.level(vk::CommandBufferLevel::SECONDARY);
            begin = begin
                .flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE)
                .inheritance_info(&inherited);
        }
        let buffer = self.device.allocate_command_buffers(&info).unwrap()[0];
        self.device.begin_command_buffer(buffer, &begin).unwrap();
        commands(buffer);
        self.device.end_command_buffer(buffer).unwrap();
        buffer
    }

    pub unsafe fn run(&self, buffer: vk::CommandBuffer) {
        let buffers = [vk::CommandBufferSubmitInfo::default().command_buffer(buffer)];
        let batch = vk::SubmitInfo2::default().command_buffer_infos(&buffers);
        self.device.queue_submit2(self.queue, &[batch], vk::Fence::null()).unwrap();
        self.device.queue_wait_idle(self.queue).unwrap();
    }

    /// Waits for all earlier work, and changes layouts.
    pub unsafe fn barrier(&self, buffer: vk::CommandBuffer, changes: &[(Image, Layout, Layout)]) {
        let all = vk::PipelineStageFlags2::ALL_COMMANDS;
        let any = vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE;
        let memory = vk::MemoryBarrier2::default().src_stage_mask(all).dst_stage_mask(all);
        let memory = [memory.src_access_mask(any).dst_access_mask(any)];
        let images = Vec::from_iter(changes.iter().map(|&(image, from, to)| {
            let barrier =
                vk::ImageMemoryBarrier2::default().src_stage_mask(all).dst_stage_mask(all);
            let barrier =
                barrier.src_access_mask(any).dst_access_mask(any).old_layout(from).new_layout(to);
            barrier.image(image.handle).subresource_range(image.range)
        }));
        let info =
            vk::DependencyInfo::default().memory_barriers(&memory).image_memory_barriers(&images);
        self.device.cmd_pipeline_barrier2(buffer, &info);
    }

    /// Ends the frame, with an image in the general layout.
    pub unsafe fn read_back(&self, buffer: vk::CommandBuffer, image: Image) {
        let to = self.buffer(vk::BufferUsageFlags::TRANSFER_DST, &[0u32; (SIDE * SIDE) as usize]);
        let all = vk::BufferImageCopy::default()
            .image_subresource(level(0))
            .image_extent(area(0, 0, SIDE, SIDE).extent.into());
        self.barrier(buffer, &[]);
        self.device.cmd_copy_image_to_buffer(buffer, image.handle, Layout::GENERAL, to, &[all]);
    }

    pub unsafe fn labelled(&self, buffer: vk::CommandBuffer, name: &CStr, commands: impl FnOnce()) {
        self.labels.cmd_begin_debug_utils_label(
            buffer,
            &vk::DebugUtilsLabelEXT::default().label_name(name),
        );
        commands();
        self.labels.cmd_end_debug_utils_label(buffer);
    }
}
