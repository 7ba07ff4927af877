//! Copies, blits and clears, which run alone at the speed of memory.

mod blit;
mod texels;
mod traffic;

use crate::engine::Time;
use crate::pass::{Gpu, PassResult};
use crate::stats::Stats;
use fragsim_trace::Transfer;

pub use blit::convert;
pub use texels::resolve;
pub use traffic::resolve_traffic;

impl Gpu<'_> {
    pub fn run_transfer(&mut self, transfer: Transfer, ends_frame: bool) -> PassResult {
        texels::apply(transfer, &mut self.resources);
        self.memory.begin_pass(1);
        let cycles = Time::ceil(traffic::run(transfer, &self.resources, &mut self.memory));
        let mut stats = [Stats::default()];
        stats[0].add_cycles(cycles, self.config.clock_mhz.per_cycle());
        self.end_command(cycles, ends_frame, &mut stats);
        let [stats] = stats;
        PassResult { name: transfer.name().into(), stats, ..PassResult::default() }
    }
}
