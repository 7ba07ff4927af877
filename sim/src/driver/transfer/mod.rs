//! Copies, blits and clears, which run alone at the speed of memory.

mod blit;
mod texels;
mod traffic;

pub use blit::{Texels, convert, stretch};
pub use texels::resolve;
pub use traffic::resolve_traffic;

use crate::engine::Time;
use crate::gpu::{Gpu, PassResult};
use crate::stats::Stats;
use fragsim_trace::Transfer;
use texels::apply;
use traffic::transfer_traffic;

impl Gpu<'_> {
    pub fn run_transfer(&mut self, transfer: Transfer, ends_frame: bool) -> PassResult {
        apply(transfer, &mut self.resources);
        self.memory.begin_pass(1);
        let cycles = Time::ceil(transfer_traffic(transfer, &self.resources, &mut self.memory));
        let mut stats = [Stats::default()];
        stats[0].add_cycles(cycles, self.config.clock_mhz.per_cycle());
        self.end_command(cycles, ends_frame, &mut stats);
        let [stats] = stats;
        PassResult { name: transfer.name().into(), stats, ..PassResult::default() }
    }
}
