//! Copies, blits and clears, which run alone at the speed of memory.

mod blit;
mod texels;

use crate::engine::Time;
use crate::memory::Client;
use crate::pass::{Gpu, PassResult};
use crate::stats::Stats;
use fragsim_trace::{BufferRange, Region, Transfer};
use std::ops::Range;

pub use blit::convert;

impl Gpu<'_> {
    pub fn run_transfer(&mut self, transfer: Transfer, ends_frame: bool) -> PassResult {
        texels::apply(transfer, &mut self.resources);
        let (read, written) = self.traffic(transfer);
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
        PassResult { name: transfer.name().into(), stats, ..PassResult::default() }
    }

    /// The addresses that a transfer reads and writes.
    fn traffic(&self, transfer: Transfer) -> (Range<u64>, Range<u64>) {
        let (frame, addresses) = (self.resources.frame, self.resources.addresses);
        let buffer = |range: BufferRange| {
            let start = addresses.buffer(range.buffer) + range.offset as u64;
            start..start + range.length as u64
        };
        // The right number of bytes, taken from the start of the image's part.
        let image = |region: Region| {
            let image = &frame.images[region.part.image.0];
            let blocks: usize = image.format.blocks(region.size).iter().product();
            let start = addresses.attachment(frame, region.part).start;
            start..start + (blocks * image.samples as usize * image.format.bytes()) as u64
        };
        match transfer {
            Transfer::CopyBuffer { from, to } => (buffer(from), buffer(to)),
            Transfer::CopyImage { from, to, .. } | Transfer::Blit { from, to, .. } => {
                (image(from), image(to))
            }
            Transfer::Upload { from, to, .. } => (buffer(from.range), image(to)),
            Transfer::Download { from, to, .. } => (image(from), buffer(to.range)),
            Transfer::Clear { to, .. } => (0..0, image(to)),
        }
    }
}
