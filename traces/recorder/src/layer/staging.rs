//! Has the GPU copy contents to where the host can read them, just before and after a batch.

use super::Device;
use crate::snapshot::{Snapshot, Wanted, WantedPlane};
use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};
use fragsim_trace::BufferRange;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

/// A multiple of four and of every texel's size, as a copy's offset must be.
const ALIGNMENT_BYTES: usize = 48;

/// The copies around one batch. It has no Vulkan objects if there is nothing to copy.
#[derive(Default)]
pub struct Copies {
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    pool: vk::CommandPool,
    fence: vk::Fence,
    moments: [Moment; 2],
}

/// Those before the batch, or those after it, with their places in the staging buffer.
#[derive(Default)]
struct Moment {
    commands: Option<vk::CommandBuffer>,
    runs: Vec<(BufferRange, Range<usize>)>,
    planes: Vec<(WantedPlane, Range<usize>)>,
}

fn plane_size(wanted: &WantedPlane) -> ([u32; 3], usize) {
    let image = wanted.image.shape().expect("only an image with a shape has planes");
    let size = image.level_size(wanted.plane.part.level);
    let texel_bytes = image.format.buffer_bytes(wanted.plane.aspect(image.format));
    (size, image.format.blocks(size).iter().product::<usize>() * texel_bytes)
}

impl Copies {
    pub unsafe fn new(device: &Device, queue_family: u32, wanted: [Wanted; 2]) -> VkResult<Self> {
        let (mut copies, mut size) = (Self::default(), 0usize);
        let mut reserve = |length: usize| {
            let start = size.next_multiple_of(ALIGNMENT_BYTES);
            size = start + length;
            start..size
        };
        let mut regions = Vec::new();
        for (moment, Wanted { memory, buffers, planes }) in copies.moments.iter_mut().zip(wanted) {
            moment.runs = memory.iter().map(|run| (run, reserve(run.length))).collect();
            let sized = planes.into_iter().map(|plane| (reserve(plane_size(&plane).1), plane));
            moment.planes = sized.map(|(place, plane)| (plane, place)).collect();
            let starts: BTreeMap<_, _> = moment
                .runs
                .iter()
                .map(|(run, place)| ((run.buffer.0, run.offset), place.start))
                .collect();
            let of_buffer = |placement: BufferRange| {
                let parts = memory.within(placement).filter_map(|part| {
                    let ((_, run_offset), start) =
                        starts.range(..=(part.buffer.0, part.offset)).next_back()?;
                    Some(vk::BufferCopy {
                        src_offset: (part.offset - placement.offset) as u64,
                        dst_offset: (start + part.offset - run_offset) as u64,
                        size: part.length as u64,
                    })
                });
                parts.collect::<Vec<_>>()
            };
            regions
                .push(HashMap::from_iter(buffers.into_iter().map(|(it, at)| (it, of_buffer(at)))));
        }
        if size > 0 {
            copies.allocate(device, queue_family, size as u64)?;
            for (moment, regions) in copies.moments.iter_mut().zip(regions) {
                if !moment.runs.is_empty() || !moment.planes.is_empty() {
                    moment.commands =
                        Some(moment.record(device, copies.pool, copies.buffer, regions)?);
                }
            }
        }
        Ok(copies)
    }

    unsafe fn allocate(&mut self, device: &Device, queue_family: u32, size: u64) -> VkResult<()> {
        use vk::MemoryPropertyFlags as Memory;
        let calls = &device.calls;
        let info =
            vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::TRANSFER_DST);
        self.buffer = calls.create_buffer(&info, None)?;
        let needs = calls.get_buffer_memory_requirements(self.buffer);
        let memory = device.instance.calls.get_physical_device_memory_properties(device.physical);
        let readable = (0..memory.memory_type_count)
            .map(|index| (index, memory.memory_types[index as usize].property_flags))
            .filter(|(index, _)| needs.memory_type_bits >> index & 1 == 1)
            .filter(|(_, flags)| flags.contains(Memory::HOST_VISIBLE | Memory::HOST_COHERENT));
        let fastest = readable.min_by_key(|(_, flags)| !flags.contains(Memory::HOST_CACHED));
        let (index, _) = fastest.ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)?;
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        self.memory = calls.allocate_memory(&info, None)?;
        calls.bind_buffer_memory(self.buffer, self.memory, 0)?;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(queue_family);
        self.pool = calls.create_command_pool(&info, None)?;
        self.fence = calls.create_fence(&Default::default(), None)?;
        Ok(())
    }

    /// The batch's command buffers, between those of the copies.
    pub fn around(&self, buffers: &[vk::CommandBuffer]) -> Vec<vk::CommandBuffer> {
        let [before, after] = &self.moments;
        [before.commands.as_slice(), buffers, after.commands.as_slice()].concat()
    }

    fn is_empty(&self) -> bool {
        self.buffer == vk::Buffer::null()
    }

    /// Asks for a signal once the batch, which has just been submitted, is done.
    pub unsafe fn follow(&self, device: &Device, queue: vk::Queue) -> VkResult<()> {
        if self.is_empty() { Ok(()) } else { device.calls.queue_submit(queue, &[], self.fence) }
    }

    /// Waits for the batch.
    pub unsafe fn read(self, device: &Device) -> VkResult<[Snapshot; 2]> {
        if self.is_empty() {
            return Ok(Default::default());
        }
        let calls = &device.calls;
        calls.wait_for_fences(&[self.fence], true, u64::MAX)?;
        let mapped = calls.map_memory(self.memory, 0, vk::WHOLE_SIZE, Default::default())?;
        let bytes = |place: Range<usize>| {
            std::slice::from_raw_parts(mapped.cast::<u8>().add(place.start), place.len()).to_vec()
        };
        let snapshots = self.moments.map(|Moment { runs, planes, .. }| {
            let planes = planes.into_iter().map(|(wanted, place)| (wanted.plane, bytes(place)));
            let mut snapshot = Snapshot { planes: planes.collect(), ..Default::default() };
            runs.into_iter().for_each(|(run, place)| snapshot.memory.insert(run, bytes(place)));
            snapshot
        });
        calls.destroy_fence(self.fence, None);
        calls.destroy_command_pool(self.pool, None);
        calls.destroy_buffer(self.buffer, None);
        calls.free_memory(self.memory, None);
        Ok(snapshots)
    }
}

impl Moment {
    unsafe fn record(
        &self,
        device: &Device,
        pool: vk::CommandPool,
        staging: vk::Buffer,
        regions: HashMap<vk::Buffer, Vec<vk::BufferCopy>>,
    ) -> VkResult<vk::CommandBuffer> {
        let calls = &device.calls;
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = calls.allocate_command_buffers(&info)?[0];
        (device.set_loader_data)(calls.handle(), commands).result()?;
        calls.begin_command_buffer(commands, &Default::default())?;
        let barrier = |after: Stage, is_return: bool| {
            let memory = [vk::MemoryBarrier::default()
                .src_access_mask(Access::MEMORY_WRITE)
                .dst_access_mask(ANY_ACCESS)];
            let (flags, images) = (vk::DependencyFlags::empty(), self.transitions(is_return));
            calls.cmd_pipeline_barrier(
                commands,
                Stage::ALL_COMMANDS,
                after,
                flags,
                &memory,
                &[],
                &images,
            );
        };

        barrier(Stage::TRANSFER, false);
        for (&buffer, regions) in regions.iter().filter(|(_, regions)| !regions.is_empty()) {
            calls.cmd_copy_buffer(commands, buffer, staging, regions);
        }
        for (wanted, place) in &self.planes {
            let ([width, height, depth], _) = plane_size(wanted);
            let part = wanted.plane.part;
            let aspects = wanted.image.shape().map(|image| wanted.plane.aspects(image.format));
            let layers = vk::ImageSubresourceLayers::default()
                .aspect_mask(aspects.unwrap_or_default())
                .mip_level(part.level)
                .base_array_layer(part.layer)
                .layer_count(1);
            let region = vk::BufferImageCopy::default()
                .buffer_offset(place.start as u64)
                .image_subresource(layers)
                .image_extent(vk::Extent3D { width, height, depth });
            let layout = copy_layout(wanted.layout);
            calls.cmd_copy_image_to_buffer(
                commands,
                wanted.image.handle,
                layout,
                staging,
                &[region],
            );
        }
        barrier(Stage::ALL_COMMANDS | Stage::HOST, true);
        calls.end_command_buffer(commands).map(|()| commands)
    }

    /// Into the layouts for copying, or back.
    fn transitions(&self, is_return: bool) -> Vec<vk::ImageMemoryBarrier<'static>> {
        let mut seen = HashSet::new();
        let planes = self.planes.iter().map(|(wanted, _)| wanted);
        let moved = planes.filter(|it| {
            it.layout != copy_layout(it.layout) && seen.insert((it.plane.part, it.aspects))
        });
        let transition = |wanted: &WantedPlane| {
            let range = vk::ImageSubresourceRange::default()
                .aspect_mask(wanted.aspects)
                .base_mip_level(wanted.plane.part.level)
                .level_count(1)
                .base_array_layer(wanted.plane.part.layer)
                .layer_count(1);
            let (own, copy) = (wanted.layout, copy_layout(wanted.layout));
            vk::ImageMemoryBarrier::default()
                .src_access_mask(Access::MEMORY_WRITE)
                .dst_access_mask(ANY_ACCESS)
                .old_layout(if is_return { copy } else { own })
                .new_layout(if is_return { own } else { copy })
                .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                .image(wanted.image.handle)
                .subresource_range(range)
        };
        moved.map(transition).collect()
    }
}

const ANY_ACCESS: Access =
    Access::from_raw(Access::MEMORY_READ.as_raw() | Access::MEMORY_WRITE.as_raw());

fn copy_layout(own: Layout) -> Layout {
    if matches!(own, Layout::GENERAL | Layout::SHARED_PRESENT_KHR) {
        own
    } else {
        Layout::TRANSFER_SRC_OPTIMAL
    }
}
