//! Rules for which ready warp a scheduler issues next.

use crate::engine::{Cycle, policies};
use crate::stats::Stats;
use round_robin::Turns;

policies! {
    /// How a scheduler picks among its ready warps.
    pub enum SchedulingPolicy: fn(Setting) -> dyn Scheduling {
        round_robin::RoundRobin,
        greedy_then_oldest::GreedyThenOldest,
        two_level::TwoLevel,
    }
}

/// What a policy is built for.
#[derive(Clone, Copy)]
pub struct Setting {
    /// The draws of the pass.
    pub draws: usize,
}

/// A resident warp, as a policy sees it.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// Rises with each warp that the scheduler is given.
    pub id: u64,
    /// Its draw's index in the pass.
    pub draw: usize,
    /// The first cycle in which its next segment may issue.
    pub ready_at: Cycle,
    /// Whether that is set by a result from memory.
    pub awaits_memory: bool,
    /// Its slot in the scheduler.
    pub(super) slot: u32,
}

/// One scheduler's rule.
pub trait Scheduling {
    /// The index of the warp to issue. `warps` runs from the oldest, and at least one is ready. The
    /// scheduler checks that the chosen one is.
    fn pick(&mut self, now: Cycle, warps: &[Candidate]) -> Option<usize>;

    /// Adds the policy's own counters to each draw's stats.
    fn report(&self, _stats: &mut [Stats]) {}
}
