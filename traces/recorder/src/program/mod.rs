//! A mirror of the program's Vulkan objects.

mod counted;
mod descriptors;
mod images;
mod ops;
mod pipeline;
mod quads;
mod render_pass;
mod shader;

pub use descriptors::*;
pub use images::*;
pub use ops::*;
pub use pipeline::*;
pub use quads::QuadSplit;
pub use render_pass::*;
pub use shader::*;

use crate::Supported;
use ash::vk;
use counted::Counted;
use fragsim_trace::{BufferId, BufferRange, Format, Sampler};
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A name for an object that, unlike its handle, is never used again.
pub fn fresh_id() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub fn format(format: vk::Format) -> Supported<Format> {
    Format::try_from(format.as_raw().cast_unsigned()).map_err(|_| format!("the format {format:?}"))
}

/// The live objects of one device.
#[derive(Default)]
pub struct Objects {
    pub allocations: HashMap<vk::DeviceMemory, BufferId>,
    pub buffers: HashMap<vk::Buffer, BufferObject>,
    pub buffer_views: Counted<vk::BufferView, (Span, vk::Format)>,
    pub images: HashMap<vk::Image, Arc<ImageObject>>,
    /// Where the images lie that may share their contents with another resource.
    pub aliases: HashMap<vk::Image, Placement>,
    /// As the work submitted so far leaves them. A plane with none is as it was created.
    pub layouts: HashMap<Plane, vk::ImageLayout>,
    pub views: Counted<vk::ImageView, Arc<ViewObject>>,
    pub samplers: Counted<vk::Sampler, Supported<SamplerObject>>,
    pub swapchains: HashMap<vk::SwapchainKHR, Swapchain>,
    pub modules: Counted<vk::ShaderModule, Arc<Module>>,
    pub set_layouts: Counted<vk::DescriptorSetLayout, Arc<SetLayout>>,
    pub pipeline_layouts: Counted<vk::PipelineLayout, PipelineLayout>,
    pub descriptor_pools: HashMap<vk::DescriptorPool, HashSet<vk::DescriptorSet>>,
    pub sets: HashMap<vk::DescriptorSet, DescriptorSet>,
    pub templates: Counted<vk::DescriptorUpdateTemplate, Template>,
    pub render_passes: Counted<vk::RenderPass, RenderPass>,
    pub framebuffers: Counted<vk::Framebuffer, Framebuffer>,
    pub pipelines: Counted<vk::Pipeline, Arc<Pipeline>>,
    pub occlusion_pools: HashSet<vk::QueryPool>,
    pub command_buffers: HashMap<vk::CommandBuffer, CommandList>,
    pub queue_families: HashMap<vk::Queue, u32>,
}

/// Where a resource lies in device memory.
pub type Placement = BufferRange;

pub struct BufferObject {
    pub size: usize,
    /// A sparse buffer has none.
    pub placement: Option<Placement>,
}

/// Part of a buffer, as a call names it.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub buffer: vk::Buffer,
    pub offset: u64,
    /// It may reach past the buffer's end.
    pub size: u64,
}

impl Span {
    pub fn to_end(buffer: vk::Buffer, offset: u64) -> Self {
        Self { buffer, offset, size: vk::WHOLE_SIZE }
    }

    /// What is left after `bytes`, up to `size` of it.
    pub fn part(self, bytes: u64, size: u64) -> Self {
        Self {
            offset: self.offset + bytes,
            size: self.size.saturating_sub(bytes).min(size),
            ..self
        }
    }
}

#[derive(Clone, Copy)]
pub struct SamplerObject {
    pub sampler: Sampler,
    pub has_cube_seams: bool,
}

pub struct Swapchain {
    pub description: ImageDescription,
    pub images: HashMap<u32, vk::Image>,
}

#[derive(Default)]
pub struct CommandList {
    pub pool: vk::CommandPool,
    pub ops: Vec<Op>,
    /// Those of the open render pass that have yet to begin.
    pub subpasses: VecDeque<Rendering>,
}

impl Objects {
    pub fn place(&mut self, memory: vk::DeviceMemory, offset: u64, length: usize) -> Placement {
        let buffer = *self.allocations.entry(memory).or_insert_with(|| BufferId(fresh_id()));
        Placement { buffer, offset: offset as usize, length }
    }

    pub fn bind_buffer(&mut self, buffer: vk::Buffer, memory: vk::DeviceMemory, offset: u64) {
        let placement = self.place(memory, offset, 0);
        self.buffers.entry(buffer).and_modify(|object| {
            object.placement = Some(Placement { length: object.size, ..placement });
        });
    }

    pub fn remove_image(&mut self, handle: vk::Image) {
        self.aliases.remove(&handle);
        if let Some(image) = self.images.remove(&handle) {
            for plane in image.planes(image.everything()) {
                self.layouts.remove(&plane);
            }
        }
    }

    pub fn layout(&self, image: &ImageObject, plane: Plane) -> vk::ImageLayout {
        self.layouts.get(&plane).copied().unwrap_or(image.description.initial_layout)
    }

    pub fn empty_descriptor_pool(&mut self, pool: vk::DescriptorPool) {
        for set in self.descriptor_pools.remove(&pool).unwrap_or_default() {
            self.sets.remove(&set);
        }
    }

    pub fn commands(&mut self, buffer: vk::CommandBuffer) -> &mut CommandList {
        self.command_buffers.entry(buffer).or_default()
    }
}
