//! Copies, clears and barriers.
//!
//! The "2" form of each structure has the fields of the first, so macros read both.

use super::chain::slice;
use crate::program::*;
use ash::vk::{self, ImageLayout as Layout};
use std::ffi::c_void;

macro_rules! buffer_copy {
    ($from:expr, $to:expr, $it:expr) => {
        Move::Buffer {
            from: Span { buffer: $from, offset: $it.src_offset, size: $it.size },
            to: Span { buffer: $to, offset: $it.dst_offset, size: $it.size },
        }
    };
}

macro_rules! fields {
    ($type:ident { $($field:ident),+ } of $it:expr) => { vk::$type { $($field: $it.$field),+ } };
}

macro_rules! image_copy {
    ($it:expr) => {
        fields!(ImageCopy {
            src_subresource, src_offset, dst_subresource, dst_offset, extent
        } of $it)
    };
}

macro_rules! transitions {
    ($barriers:expr) => {
        Op::Barrier(Vec::from_iter($barriers.iter().map(|it| Transition {
            subject: Subject::Range(it.image, it.subresource_range),
            from: it.old_layout,
            to: it.new_layout,
            new_family:
                Some(it.dst_queue_family_index).filter(|&to| to != it.src_queue_family_index),
        })))
    };
}

fn texel_copy(it: &vk::BufferImageCopy2) -> vk::BufferImageCopy {
    fields!(BufferImageCopy {
        buffer_offset, buffer_row_length, buffer_image_height,
        image_subresource, image_offset, image_extent
    } of it)
}

unsafe fn barrier(info: &vk::DependencyInfo) -> Op {
    transitions!(slice(info.p_image_memory_barriers, info.image_memory_barrier_count))
}

impl super::Recording<'_> {
    unsafe fn moves<Region>(
        &mut self,
        regions: *const Region,
        count: u32,
        each: impl Fn(&Region) -> Move,
    ) {
        self.extend(slice(regions, count).iter().map(each).map(Op::Move));
    }
}

commands! { |list|
    vkCmdCopyBuffer(from: vk::Buffer, to: vk::Buffer, count: u32, regions: *const vk::BufferCopy) {
        list.moves(regions, count, |it| buffer_copy!(from, to, it));
    }
    vkCmdCopyBuffer2(info: &vk::CopyBufferInfo2) {
        list.moves(info.p_regions, info.region_count, |it| {
            buffer_copy!(info.src_buffer, info.dst_buffer, it)
        });
    }
    vkCmdUpdateBuffer(to: vk::Buffer, offset: u64, size: u64, data: *const u8) {
        let (bytes, to) = (slice(data, size as u32).into(), Span { buffer: to, offset, size });
        list.push(Op::Move(Move::Update { bytes, to }));
    }
    vkCmdFillBuffer(to: vk::Buffer, offset: u64, size: u64, word: u32) {
        list.push(Op::Move(Move::Fill { word, to: Span { buffer: to, offset, size } }));
    }
    vkCmdCopyQueryPoolResults(
        pool: vk::QueryPool, first: u32, count: u32, to: vk::Buffer, offset: u64, stride: u64,
        flags: vk::QueryResultFlags
    ) {
        let size = (u64::from(count) * stride).max(size_of::<u32>() as u64);
        list.push(Op::Move(Move::QueryResults { to: Span { buffer: to, offset, size } }));
    }

    vkCmdCopyImage(
        from: vk::Image, from_layout: Layout, to: vk::Image, to_layout: Layout, count: u32,
        regions: *const vk::ImageCopy
    ) {
        let (from, to) = (ImageIn(from, from_layout), ImageIn(to, to_layout));
        list.moves(regions, count, |&region| Move::Image { from, to, region });
    }
    vkCmdCopyImage2(info: &vk::CopyImageInfo2) {
        let (from, to) = (
            ImageIn(info.src_image, info.src_image_layout),
            ImageIn(info.dst_image, info.dst_image_layout),
        );
        list.moves(info.p_regions, info.region_count, |it| Move::Image {
            from,
            to,
            region: image_copy!(it),
        });
    }
    vkCmdResolveImage(
        from: vk::Image, from_layout: Layout, to: vk::Image, to_layout: Layout, count: u32,
        regions: *const vk::ImageResolve
    ) {
        let (from, to) = (ImageIn(from, from_layout), ImageIn(to, to_layout));
        list.moves(regions, count, |it| Move::Resolve { from, to, region: image_copy!(it) });
    }
    vkCmdResolveImage2(info: &vk::ResolveImageInfo2) {
        list.check("vkCmdResolveImage2", info.p_next);
        let (from, to) = (
            ImageIn(info.src_image, info.src_image_layout),
            ImageIn(info.dst_image, info.dst_image_layout),
        );
        list.moves(info.p_regions, info.region_count, |it| Move::Resolve {
            from,
            to,
            region: image_copy!(it),
        });
    }
    vkCmdBlitImage(
        from: vk::Image, from_layout: Layout, to: vk::Image, to_layout: Layout, count: u32,
        regions: *const vk::ImageBlit, filter: vk::Filter
    ) {
        let (from, to) = (ImageIn(from, from_layout), ImageIn(to, to_layout));
        list.moves(regions, count, |&region| Move::Blit { from, to, region, filter });
    }
    vkCmdBlitImage2(info: &vk::BlitImageInfo2) {
        list.check("vkCmdBlitImage2", info.p_next);
        let (from, to) = (
            ImageIn(info.src_image, info.src_image_layout),
            ImageIn(info.dst_image, info.dst_image_layout),
        );
        list.moves(info.p_regions, info.region_count, |it| {
            let region = fields!(ImageBlit {
                src_subresource, src_offsets, dst_subresource, dst_offsets
            } of it);
            Move::Blit { from, to, region, filter: info.filter }
        });
    }
    vkCmdCopyBufferToImage(
        from: vk::Buffer, to: vk::Image, layout: Layout, count: u32,
        regions: *const vk::BufferImageCopy
    ) {
        list.moves(regions, count, |&region| Move::Upload {
            from,
            to: ImageIn(to, layout),
            region,
        });
    }
    vkCmdCopyBufferToImage2(info: &vk::CopyBufferToImageInfo2) {
        let (from, to) = (info.src_buffer, ImageIn(info.dst_image, info.dst_image_layout));
        list.moves(info.p_regions, info.region_count, |it| Move::Upload {
            from,
            to,
            region: texel_copy(it),
        });
    }
    vkCmdCopyImageToBuffer(
        from: vk::Image, layout: Layout, to: vk::Buffer, count: u32,
        regions: *const vk::BufferImageCopy
    ) {
        list.moves(regions, count, |&region| Move::Download {
            from: ImageIn(from, layout),
            to,
            region,
        });
    }
    vkCmdCopyImageToBuffer2(info: &vk::CopyImageToBufferInfo2) {
        let (from, to) = (ImageIn(info.src_image, info.src_image_layout), info.dst_buffer);
        list.moves(info.p_regions, info.region_count, |it| Move::Download {
            from,
            to,
            region: texel_copy(it),
        });
    }
    vkCmdClearColorImage(
        to: vk::Image, layout: Layout, color: &ClearValue, count: u32,
        ranges: *const vk::ImageSubresourceRange
    ) {
        list.moves(ranges, count, |&range| Move::Clear {
            to: ImageIn(to, layout),
            range,
            value: *color,
        });
    }
    vkCmdClearDepthStencilImage(
        to: vk::Image, layout: Layout, clear: &vk::ClearDepthStencilValue, count: u32,
        ranges: *const vk::ImageSubresourceRange
    ) {
        let value = [clear.depth, f32::from_bits(clear.stencil), 0.0, 0.0];
        list.moves(ranges, count, |&range| Move::Clear { to: ImageIn(to, layout), range, value });
    }

    vkCmdPipelineBarrier(
        before: u32, after: u32, flags: u32, memory_count: u32, memory: *const c_void,
        buffer_count: u32, buffers: *const c_void, count: u32,
        images: *const vk::ImageMemoryBarrier
    ) {
        list.push(transitions!(slice(images, count)));
    }
    vkCmdWaitEvents(
        event_count: u32, events: *const vk::Event, before: u32, after: u32, memory_count: u32,
        memory: *const c_void, buffer_count: u32, buffers: *const c_void, count: u32,
        images: *const vk::ImageMemoryBarrier
    ) {
        list.push(transitions!(slice(images, count)));
    }
    vkCmdPipelineBarrier2(info: &vk::DependencyInfo) { list.push(barrier(info)) }
    vkCmdWaitEvents2(count: u32, events: *const vk::Event, infos: *const vk::DependencyInfo) {
        list.extend(slice(infos, count).iter().map(|info| barrier(info)));
    }
}
