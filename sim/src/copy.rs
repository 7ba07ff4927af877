//! Copies between buffers or images, which run alone at the speed of memory.

use crate::engine::Time;
use crate::memory::Client;
use crate::pass::{Gpu, PassResult};
use crate::stats::Stats;
use fragsim_trace::{BufferRange, Rect, Subresource};
use std::ops::Range;
use std::sync::Arc;

impl Gpu<'_> {
    pub fn copy_buffer(
        &mut self,
        from: BufferRange,
        to: BufferRange,
        ends_frame: bool,
    ) -> PassResult {
        let buffers = &mut self.resources.buffers;
        let bytes = buffers[from.buffer.0][from.bytes()].to_vec();
        Arc::make_mut(&mut buffers[to.buffer.0])[to.bytes()].copy_from_slice(&bytes);
        let [read, written] = [from, to].map(|range| {
            let start = self.resources.addresses.buffer(range.buffer) + range.offset as u64;
            start..start + range.length as u64
        });
        self.time_copy("buffer copy", read, written, ends_frame)
    }

    pub fn copy_image(
        &mut self,
        from: Subresource,
        area: Rect,
        to: Subresource,
        to_corner: [u32; 2],
        ends_frame: bool,
    ) -> PassResult {
        self.resources.copy_image(from, area, to, to_corner);
        // The right number of bytes, taken from the start of each image.
        let [read, written] = [from, to].map(|part| {
            let frame = self.resources.frame;
            let (image, start) = (
                &frame.images[part.image.0],
                self.resources.addresses.attachment(frame, part).start,
            );
            start
                ..start
                    + u64::from(area.size[0] * area.size[1])
                        * u64::from(image.samples)
                        * image.format.bytes() as u64
        });
        self.time_copy("image copy", read, written, ends_frame)
    }

    fn time_copy(
        &mut self,
        name: &str,
        read: Range<u64>,
        written: Range<u64>,
        ends_frame: bool,
    ) -> PassResult {
        let memory = &mut self.memory;
        memory.begin_pass(1);
        let last_read =
            memory.lines_of(read).map(|line| memory.read(Time::ZERO, line, Client::Copy, 0)).max();
        let last_write = memory
            .lines_of(written)
            .map(|line| memory.write(Time::ZERO, line, Client::Copy, 0))
            .max();
        let cycles = last_read.max(last_write).map_or(0, Time::ceil);
        let mut stats = [Stats::default()];
        stats[0].add_cycles(cycles, self.config.clock_mhz.per_cycle());
        self.end_command(cycles, ends_frame, &mut stats);
        let [stats] = stats;
        PassResult { name: name.into(), stats, ..PassResult::default() }
    }
}
