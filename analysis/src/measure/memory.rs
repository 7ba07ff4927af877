//! Buffers and images on the device.

use super::{device::Scope, translate};
use crate::{Error, Result};
use ash::vk::{
    self, BufferUsageFlags as BufferUse, ImageLayout as Layout, ImageUsageFlags as ImageUse,
};
use fragsim_trace::Image;

/// A buffer in the device's own memory, and the copy of its first contents.
#[derive(Clone, Copy)]
pub struct DeviceBuffer {
    pub handle: vk::Buffer,
    staged: vk::Buffer,
    bytes: u64,
}

impl DeviceBuffer {
    pub fn record_reset(&self, device: &ash::Device, commands: vk::CommandBuffer) {
        let whole = [vk::BufferCopy::default().size(self.bytes)];
        unsafe { device.cmd_copy_buffer(commands, self.staged, self.handle, &whole) }
    }
}

#[derive(Clone, Copy)]
pub struct DeviceImage {
    pub handle: vk::Image,
    pub view: vk::ImageView,
    /// How it lies between commands.
    pub layout: Layout,
    range: vk::ImageSubresourceRange,
}

impl DeviceImage {
    fn change(&self, from: Layout, to: Layout) -> vk::ImageMemoryBarrier<'static> {
        vk::ImageMemoryBarrier::default()
            .image(self.handle)
            .subresource_range(self.range)
            .old_layout(from)
            .new_layout(to)
    }
}

impl Scope<'_> {
    pub fn upload_buffer(&self, bytes: &[u8]) -> Result<DeviceBuffer> {
        let usage = BufferUse::TRANSFER_DST
            | BufferUse::VERTEX_BUFFER
            | BufferUse::INDEX_BUFFER
            | BufferUse::UNIFORM_BUFFER
            | BufferUse::STORAGE_BUFFER;
        // Vulkan has no empty buffers.
        let bytes = if bytes.is_empty() { &[0; 4] } else { bytes };
        let (handle, _) = self.buffer(bytes.len(), usage, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
        let buffer = DeviceBuffer { handle, staged: self.stage(bytes)?, bytes: bytes.len() as u64 };
        self.gpu.submit(|commands| buffer.record_reset(&self.gpu.device, commands))?;
        Ok(buffer)
    }

    /// An image with contents becomes a texture, and one without a render target.
    pub fn upload_image(&self, image: &Image) -> Result<DeviceImage> {
        let (gpu, device) = (self.gpu, &self.gpu.device);
        let (usage, layout, aspects) = translate::image_role(image);
        let format = translate::format(image.format);
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(extent(image, 0))
            .mip_levels(image.levels)
            .array_layers(1)
            .samples(vk::SampleCountFlags::from_raw(image.samples))
            .usage(usage | ImageUse::TRANSFER_SRC | ImageUse::TRANSFER_DST);
        if !gpu.supports(&info) {
            let Image { format, size: [width, height, _], samples, .. } = image;
            return Err(Error::at(
                gpu.name(),
                format!(
                    "it cannot make a {width}×{height} {format:?} image with {samples} samples"
                ),
            ));
        }
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(aspects)
            .level_count(image.levels)
            .layer_count(1);
        let created = unsafe {
            let handle = self.own(device.create_image(&info, None)?, ash::Device::destroy_image);
            let memory = self.allocate(
                device.get_image_memory_requirements(handle),
                vk::MemoryPropertyFlags::DEVICE_LOCAL,
            )?;
            device.bind_image_memory(handle, memory, 0)?;
            let view = vk::ImageViewCreateInfo::default()
                .image(handle)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(format)
                .subresource_range(range);
            let view =
                self.own(device.create_image_view(&view, None)?, ash::Device::destroy_image_view);
            DeviceImage { handle, view, layout, range }
        };
        let staging = Scope::new(gpu);
        let staged = image.bytes.as_ref().map(|bytes| staging.stage(bytes)).transpose()?;
        gpu.submit(|commands| {
            gpu.barrier(commands, &[created.change(Layout::UNDEFINED, Layout::GENERAL)]);
            if let Some(staged) = staged {
                let levels: Vec<_> =
                    (0..image.levels).map(|level| level_copy(image, level)).collect();
                unsafe {
                    device.cmd_copy_buffer_to_image(
                        commands,
                        staged,
                        created.handle,
                        Layout::GENERAL,
                        &levels,
                    )
                }
            }
            gpu.barrier(commands, &[created.change(Layout::GENERAL, layout)]);
        })?;
        Ok(created)
    }

    /// The texels of a colour target, with its samples averaged.
    pub fn download(&self, image: &Image, target: DeviceImage) -> Result<Vec<u8>> {
        let (gpu, device) = (self.gpu, &self.gpu.device);
        let flat = Image { samples: 1, ..image.clone() };
        let resolved = (image.samples > 1).then(|| self.upload_image(&flat)).transpose()?;
        let (buffer, mapped) = self.host_buffer(flat.total_bytes())?;
        let copy = level_copy(&flat, 0);
        gpu.submit(|commands| unsafe {
            gpu.barrier(commands, &[target.change(target.layout, Layout::GENERAL)]);
            if let Some(resolved) = resolved {
                let whole = vk::ImageResolve::default()
                    .src_subresource(copy.image_subresource)
                    .dst_subresource(copy.image_subresource)
                    .extent(copy.image_extent);
                gpu.barrier(commands, &[resolved.change(resolved.layout, Layout::GENERAL)]);
                device.cmd_resolve_image(
                    commands,
                    target.handle,
                    Layout::GENERAL,
                    resolved.handle,
                    Layout::GENERAL,
                    &[whole],
                );
                gpu.barrier(commands, &[]);
            }
            device.cmd_copy_image_to_buffer(
                commands,
                resolved.unwrap_or(target).handle,
                Layout::GENERAL,
                buffer,
                &[copy],
            );
            gpu.barrier(commands, &[target.change(Layout::GENERAL, target.layout)]);
        })?;
        Ok(unsafe { std::slice::from_raw_parts(mapped, flat.total_bytes()) }.to_vec())
    }

    fn stage(&self, bytes: &[u8]) -> Result<vk::Buffer> {
        let (buffer, mapped) = self.host_buffer(bytes.len())?;
        unsafe { mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(buffer)
    }

    fn host_buffer(&self, bytes: usize) -> Result<(vk::Buffer, *mut u8)> {
        let kind = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let (buffer, memory) =
            self.buffer(bytes, BufferUse::TRANSFER_SRC | BufferUse::TRANSFER_DST, kind)?;
        Ok((
            buffer,
            unsafe { self.gpu.device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()) }?
                .cast(),
        ))
    }

    fn buffer(
        &self,
        bytes: usize,
        usage: BufferUse,
        kind: vk::MemoryPropertyFlags,
    ) -> Result<(vk::Buffer, vk::DeviceMemory)> {
        let device = &self.gpu.device;
        let info = vk::BufferCreateInfo::default().size(bytes as u64).usage(usage);
        unsafe {
            let buffer = self.own(device.create_buffer(&info, None)?, ash::Device::destroy_buffer);
            let memory = self.allocate(device.get_buffer_memory_requirements(buffer), kind)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            Ok((buffer, memory))
        }
    }

    fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        kind: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        let mut types = (0..).zip(self.gpu.memory.memory_types_as_slice());
        let fitting = types.find(|(index, found)| {
            needs.memory_type_bits >> index & 1 == 1 && found.property_flags.contains(kind)
        });
        let (index, _) = fitting.ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        Ok(self.own(
            unsafe { self.gpu.device.allocate_memory(&info, None) }?,
            ash::Device::free_memory,
        ))
    }
}

fn extent(image: &Image, level: u32) -> vk::Extent3D {
    let [width, height, depth] = image.level_size(level);
    vk::Extent3D { width, height, depth }
}

fn level_copy(image: &Image, level: u32) -> vk::BufferImageCopy {
    let part = vk::ImageSubresourceLayers::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .mip_level(level)
        .layer_count(1);
    vk::BufferImageCopy::default()
        .buffer_offset(image.byte_range(level, 0).start as u64)
        .image_subresource(part)
        .image_extent(extent(image, level))
}
