//! Buffers, images, samplers and swapchains. Each is created so that it can be copied from.

use super::chain::{self, Allocator, slice};
use super::hook::Function;
use super::{Device, session};
use crate::Supported;
use crate::program::*;
use crate::translate::state;
use ash::vk::{self, ImageUsageFlags as Use};
use std::sync::Arc;

/// Calls `use_info` with the description of a buffer that can be copied from.
unsafe fn copyable_buffer<T>(
    info: &vk::BufferCreateInfo,
    use_info: impl FnOnce(&vk::BufferCreateInfo) -> T,
) -> T {
    let mut info = info.usage(info.usage | vk::BufferUsageFlags::TRANSFER_SRC);
    let Some(&(mut wide)) = chain::find::<vk::BufferUsageFlags2CreateInfoKHR>(info.p_next) else {
        return use_info(&info);
    };
    // These flags replace the others. Only the head of a chain can be swapped for a copy.
    if chain::structures(info.p_next).next().is_some_and(|head| head.s_type == wide.s_type) {
        wide.usage |= vk::BufferUsageFlags2KHR::TRANSFER_SRC;
        info.p_next = (&raw const wide).cast();
    }
    use_info(&info)
}

/// A transient attachment may have no other use.
pub fn copyable_usage(usage: Use) -> Use {
    if usage.contains(Use::TRANSIENT_ATTACHMENT) { usage } else { usage | Use::TRANSFER_SRC }
}

unsafe fn describe(info: &vk::ImageCreateInfo) -> ImageDescription {
    let stencil = chain::find::<vk::ImageStencilUsageCreateInfo>(info.p_next);
    let external = chain::find::<vk::ExternalMemoryImageCreateInfo>(info.p_next);
    let usage = info.usage & stencil.map_or(info.usage, |it| it.stencil_usage);
    ImageDescription {
        flags: info.flags,
        format: info.format,
        is_3d: info.image_type == vk::ImageType::TYPE_3D,
        size: [info.extent.width, info.extent.height, info.extent.depth],
        levels: info.mip_levels,
        layers: info.array_layers,
        samples: info.samples.as_raw(),
        initial_layout: info.initial_layout,
        is_linear: info.tiling == vk::ImageTiling::LINEAR,
        is_copyable: usage.contains(Use::TRANSFER_SRC),
        is_external: external.is_some_and(|it| !it.handle_types.is_empty()),
        is_host_copied: info.usage.contains(Use::HOST_TRANSFER_EXT),
    }
}

fn describe_swapchain(info: &vk::SwapchainCreateInfoKHR) -> ImageDescription {
    ImageDescription {
        flags: vk::ImageCreateFlags::empty(),
        format: info.image_format,
        is_3d: false,
        size: [info.image_extent.width, info.image_extent.height, 1],
        levels: 1,
        layers: info.image_array_layers,
        samples: 1,
        initial_layout: vk::ImageLayout::UNDEFINED,
        is_linear: false,
        is_copyable: info.image_usage.contains(Use::TRANSFER_SRC),
        is_external: false,
        is_host_copied: false,
    }
}

unsafe fn sampler(info: &vk::SamplerCreateInfo) -> Supported<SamplerObject> {
    chain::known(info.p_next)?;
    let custom = chain::find::<vk::SamplerCustomBorderColorCreateInfoEXT>(info.p_next);
    let reduction = chain::find::<vk::SamplerReductionModeCreateInfo>(info.p_next);
    state::sampler(
        info,
        reduction.map(|it| it.reduction_mode).unwrap_or_default(),
        custom.map(|it| it.custom_border_color.float32).unwrap_or_default(),
    )
}

impl Device {
    unsafe fn bind_image(&self, image: vk::Image, memory: vk::DeviceMemory, offset: u64) {
        let mut objects = self.objects();
        if objects.images.get(&image).is_some_and(|it| it.is_volatile() && it.shape.is_ok()) {
            let size = self.calls.get_image_memory_requirements(image).size;
            let placement = objects.place(memory, offset, size as usize);
            objects.aliases.insert(image, placement);
        }
    }

    unsafe fn surface_usage(&self, surface: vk::SurfaceKHR) -> Use {
        type Query = vk::PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR;
        let mut capabilities = vk::SurfaceCapabilitiesKHR::default();
        if let Some(query) = self.instance.find(c"vkGetPhysicalDeviceSurfaceCapabilitiesKHR") {
            _ = std::mem::transmute::<Function, Query>(query)(
                self.physical,
                surface,
                &mut capabilities,
            );
        }
        capabilities.supported_usage_flags
    }
}

hooks! { HOOKS: |device, next|
    vkCreateBuffer(
        handle: vk::Device, info: &vk::BufferCreateInfo, allocator: Allocator,
        created: *mut vk::Buffer
    ) -> vk::Result {
        let result = copyable_buffer(info, |info| next(handle, info, allocator, created));
        if result == vk::Result::SUCCESS {
            let buffer = BufferObject { size: info.size as usize, placement: None };
            device.objects().buffers.insert(*created, buffer);
        }
        result
    }
    vkCreateImage(
        handle: vk::Device, info: &vk::ImageCreateInfo, allocator: Allocator,
        created: *mut vk::Image
    ) -> vk::Result {
        let info = info.usage(copyable_usage(info.usage));
        let result = next(handle, &info, allocator, created);
        if result == vk::Result::SUCCESS {
            device.objects().images.insert(*created, ImageObject::new(*created, describe(&info)));
        }
        result
    }
    vkGetDeviceBufferMemoryRequirements(
        handle: vk::Device, query: &vk::DeviceBufferMemoryRequirements,
        out: *mut vk::MemoryRequirements2
    ) {
        copyable_buffer(&*query.p_create_info, |info| next(handle, &query.create_info(info), out));
    }
    vkGetDeviceImageMemoryRequirements(
        handle: vk::Device, query: &vk::DeviceImageMemoryRequirements,
        out: *mut vk::MemoryRequirements2
    ) {
        let info = *query.p_create_info;
        next(handle, &query.create_info(&info.usage(copyable_usage(info.usage))), out);
    }
    vkBindImageMemory(
        handle: vk::Device, image: vk::Image, memory: vk::DeviceMemory, offset: u64
    ) -> vk::Result {
        device.bind_image(image, memory, offset);
        next(handle, image, memory, offset)
    }
    vkBindImageMemory2(
        handle: vk::Device, count: u32, binds: *const vk::BindImageMemoryInfo
    ) -> vk::Result {
        for bind in slice(binds, count) {
            device.bind_image(bind.image, bind.memory, bind.memory_offset);
            if let Some(shown) = chain::find::<vk::BindImageMemorySwapchainInfoKHR>(bind.p_next)
                && let Some(swapchain) = device.objects().swapchains.get_mut(&shown.swapchain)
            {
                swapchain.images.insert(shown.image_index, bind.image);
            }
        }
        next(handle, count, binds)
    }
    vkCreateSwapchain(
        handle: vk::Device, info: &vk::SwapchainCreateInfoKHR, allocator: Allocator,
        created: *mut vk::SwapchainKHR
    ) -> vk::Result {
        let added = device.surface_usage(info.surface) & Use::TRANSFER_SRC;
        let info = info.image_usage(info.image_usage | added);
        let result = next(handle, &info, allocator, created);
        if result == vk::Result::SUCCESS {
            let swapchain =
                Swapchain { description: describe_swapchain(&info), images: Default::default() };
            device.objects().swapchains.insert(*created, swapchain);
            session().has_swapchain = true;
        }
        result
    }
}

creations! { |objects|
    vkBindBufferMemory(buffer: vk::Buffer, memory: vk::DeviceMemory, offset: u64) {
        objects.bind_buffer(buffer, memory, offset);
    }
    vkBindBufferMemory2(count: u32, binds: *const vk::BindBufferMemoryInfo) {
        for bind in slice(binds, count) {
            objects.bind_buffer(bind.buffer, bind.memory, bind.memory_offset);
        }
    }
    vkCreateBufferView(
        info: &vk::BufferViewCreateInfo, allocator: Allocator, created: *mut vk::BufferView
    ) {
        let span = Span { buffer: info.buffer, offset: info.offset, size: info.range };
        objects.buffer_views.insert(*created, (span, info.format));
    }
    vkCreateImageView(
        info: &vk::ImageViewCreateInfo, allocator: Allocator, created: *mut vk::ImageView
    ) {
        if let Some(image) = objects.images.get(&info.image) {
            let view = ViewObject::new(image.clone(), info, chain::known(info.p_next));
            objects.views.insert(*created, Arc::new(view));
        }
    }
    vkCreateSampler(
        info: &vk::SamplerCreateInfo, allocator: Allocator, created: *mut vk::Sampler
    ) {
        objects.samplers.insert(*created, sampler(info));
    }
    // The copies themselves need no hook: an image that allows them is read anew for each batch.
    vkTransitionImageLayout(count: u32, transitions: *const vk::HostImageLayoutTransitionInfoEXT) {
        for it in slice(transitions, count) {
            if let Some(image) = objects.images.get(&it.image) {
                let planes = image.planes(it.subresource_range);
                objects.layouts.extend(planes.map(|plane| (plane, it.new_layout)));
            }
        }
    }
    vkGetSwapchainImages(swapchain: vk::SwapchainKHR, count: *mut u32, images: *mut vk::Image) {
        if let Some(swapchain) = objects.swapchains.get_mut(&swapchain) {
            for (index, &image) in (0..).zip(slice(images, *count)) {
                swapchain.images.insert(index, image);
                objects
                    .images
                    .entry(image)
                    .or_insert_with(|| ImageObject::new(image, swapchain.description));
            }
        }
    }
}

notices! { |objects|
    vkFreeMemory(vk::Device, memory: vk::DeviceMemory, allocator: Allocator) {
        objects.allocations.remove(&memory);
    }
    vkDestroyBuffer(vk::Device, buffer: vk::Buffer, allocator: Allocator) {
        objects.buffers.remove(&buffer);
    }
    vkDestroyBufferView(vk::Device, view: vk::BufferView, allocator: Allocator) {
        objects.buffer_views.remove(&view);
    }
    vkDestroyImage(vk::Device, image: vk::Image, allocator: Allocator) {
        objects.remove_image(image);
    }
    vkDestroyImageView(vk::Device, view: vk::ImageView, allocator: Allocator) {
        objects.views.remove(&view);
    }
    vkDestroySampler(vk::Device, sampler: vk::Sampler, allocator: Allocator) {
        objects.samplers.remove(&sampler);
    }
    vkDestroySwapchain(vk::Device, swapchain: vk::SwapchainKHR, allocator: Allocator) {
        let images = objects.swapchains.remove(&swapchain).map(|it| it.images);
        images.unwrap_or_default().into_values().for_each(|image| objects.remove_image(image));
    }
}
