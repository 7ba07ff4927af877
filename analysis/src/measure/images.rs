//! Images on the device, and their first contents.

use super::{device::Scope, translate, usage::Role};
use crate::{Error, Result};
use ash::vk::{self, ImageLayout as Layout, ImageType, ImageUsageFlags as Use};
use fragsim_trace::{Aspect, Image};
use std::cell::Cell;

pub struct DeviceImage {
    pub handle: vk::Image,
    pub image_type: ImageType,
    /// As the commands that have been recorded so far leave it.
    layout: Cell<Layout>,
    range: vk::ImageSubresourceRange,
    /// Its first contents, unless those are zeros.
    staged: Option<(vk::Buffer, Vec<vk::BufferImageCopy>)>,
}

impl DeviceImage {
    /// The change of layout for the next barrier, if one is needed.
    pub fn change_layout(&self, to: Layout) -> Option<vk::ImageMemoryBarrier<'static>> {
        let from = self.layout.replace(to);
        let barrier =
            vk::ImageMemoryBarrier::default().image(self.handle).subresource_range(self.range);
        (from != to).then(|| barrier.old_layout(from).new_layout(to))
    }

    pub fn record_reset(&self, gpu: &super::Gpu, commands: vk::CommandBuffer) {
        let (device, layout) = (&gpu.device, Layout::TRANSFER_DST_OPTIMAL);
        gpu.barrier(commands, self.change_layout(layout).as_slice());
        let Self { handle, range, .. } = *self;
        unsafe {
            match &self.staged {
                Some((buffer, copies)) => {
                    device.cmd_copy_buffer_to_image(commands, *buffer, handle, layout, copies)
                }
                None if range.aspect_mask == vk::ImageAspectFlags::COLOR => device
                    .cmd_clear_color_image(commands, handle, layout, &Default::default(), &[range]),
                None => device.cmd_clear_depth_stencil_image(
                    commands,
                    handle,
                    layout,
                    &Default::default(),
                    &[range],
                ),
            }
        }
    }
}

impl Scope<'_> {
    pub fn upload_image(&self, image: &Image, role: Role) -> Result<DeviceImage> {
        let (gpu, device) = (self.gpu, &self.gpu.device);
        let Image { format, size: [width, height, depth], layers, levels, samples, .. } = *image;
        let own_type = if depth > 1 { ImageType::TYPE_3D } else { ImageType::TYPE_2D };
        let image_type = role.image_type.unwrap_or(own_type);
        let is_cube = role.flags.contains(vk::ImageCreateFlags::CUBE_COMPATIBLE);
        let has_shape = match image_type {
            ImageType::TYPE_1D => height == 1 && depth == 1 && samples == 1,
            ImageType::TYPE_3D => layers == 1 && samples == 1,
            _ => depth == 1 && (!is_cube || width == height && layers >= 6),
        };
        if !has_shape {
            return Err(Error::new("it does not have the shape that shaders declare"));
        }
        if samples > 1 && image.bytes.is_some() && !role.starts_cleared {
            return Err(Error::new("Vulkan cannot upload a multisampled image"));
        }
        let info = vk::ImageCreateInfo::default()
            .flags(role.flags)
            .image_type(image_type)
            .format(translate::format(format))
            .extent(translate::extent(image.size))
            .mip_levels(levels)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::from_raw(samples))
            .usage(role.usage | Use::TRANSFER_SRC | Use::TRANSFER_DST);
        if !gpu.supports(&info) {
            return Err(Error::new(format!(
                "{} cannot make a {width}×{height} {format:?} image with {samples} samples, for {:?}",
                gpu.name(),
                info.usage
            )));
        }
        let handle = unsafe {
            let handle = self.own(device.create_image(&info, None)?, ash::Device::destroy_image);
            let needs = device.get_image_memory_requirements(handle);
            let memory = self.allocate(needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
            device.bind_image_memory(handle, memory, 0)?;
            handle
        };
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(translate::aspects(format, Aspect::All))
            .level_count(levels)
            .layer_count(layers);
        let layout = Cell::new(Layout::UNDEFINED);
        let mut created = DeviceImage { handle, image_type, layout, range, staged: None };
        if role.starts_cleared {
            return Ok(created);
        }
        let once = Scope::new(gpu);
        // A compressed image cannot be cleared.
        let zeros = || format.is_compressed().then(|| vec![0; image.total_bytes()].into());
        if let Some(bytes) = image.bytes.clone().or_else(zeros) {
            let (bytes, copies) = buffer_layout(image, &bytes);
            let owner = if role.needs_reset() { self } else { &once };
            created.staged = Some((owner.stage(&bytes)?, copies));
        }
        gpu.submit(|commands| created.record_reset(gpu, commands))?;
        Ok(DeviceImage { staged: created.staged.filter(|_| role.needs_reset()), ..created })
    }
}

/// An image's bytes as Vulkan copies them: depth apart from stencil, and each level aligned.
fn buffer_layout(image: &Image, texels: &[u8]) -> (Vec<u8>, Vec<vk::BufferImageCopy>) {
    let format = image.format;
    let is_combined = format.has_depth() && format.has_stencil();
    let aspects = if is_combined { &[Aspect::Depth, Aspect::Stencil][..] } else { &[Aspect::All] };
    let (mut bytes, mut copies) = (Vec::with_capacity(texels.len()), Vec::new());
    for level in 0..image.levels {
        let texels =
            &texels[image.byte_range(level, 0).start..image.byte_range(level + 1, 0).start];
        for &aspect in aspects {
            let texel_bytes = format.buffer_bytes(aspect);
            bytes.resize(bytes.len().next_multiple_of(4 * texel_bytes), 0);
            let layers = vk::ImageSubresourceLayers::default()
                .aspect_mask(translate::aspects(format, aspect))
                .mip_level(level)
                .layer_count(image.layers);
            copies.push(
                vk::BufferImageCopy::default()
                    .buffer_offset(bytes.len() as u64)
                    .image_subresource(layers)
                    .image_extent(translate::extent(image.level_size(level))),
            );
            if !is_combined {
                bytes.extend_from_slice(texels);
                continue;
            }
            for texel in texels.chunks(format.bytes()) {
                let padded = texel[format.aspect_bytes(aspect)].iter().chain(&[0]);
                bytes.extend(padded.take(texel_bytes));
            }
        }
    }
    (bytes, copies)
}
