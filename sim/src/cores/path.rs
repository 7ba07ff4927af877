//! Derives one warp's path from the record of its batch, and accounts for every lane on it.

use super::ReconvergenceCounters;
use super::reconvergence::{HelperPolicy, ReconvergenceConfig, Scheme, StackConfig};
use crate::draw_plan::ShaderCode;
use crate::engine::Time;
use crate::stats::declare_counters;
use fragsim_shader::ir::BlockId;
use fragsim_shader::{LaneMask, Record};

declare_counters! {
    pub struct LaneCounters {
        "" {
            /// Machine instructions that fragment warps issued.
            warp_instructions: u64 = "instructions",
            /// The width of each of those instructions, summed.
            lane_slots: u64 = "lane slots",
            /// Slots active for a real fragment.
            lanes_live: u64 = "lane slots",
            /// Slots active as a helper, demoted lanes included.
            lanes_helper: u64 = "lane slots",
            /// Slots masked off by control flow.
            lanes_diverged: u64 = "lane slots",
            /// Slots of a terminated lane, or of a helper that was stopped or never started.
            lanes_retired: u64 = "lane slots",
            /// Slots that held no quad.
            lanes_empty: u64 = "lane slots",
        }
    }
}

/// Lanes that move together, and their place in the record.
#[derive(Clone, Copy, Debug, Default)]
struct Group {
    lanes: u128,
    /// The next visit that may be theirs.
    visit: usize,
    /// Where that visit's footprints start, divided by the warps of the batch.
    footprints: usize,
    /// They meet at this block, having run those before it in smaller groups.
    from: BlockId,
    /// The block at which they wait for the group below them on the stack.
    until: BlockId,
}

/// The warp's lanes during one visit.
#[derive(Clone, Copy, Default)]
struct View {
    /// The index of the state that it was read from.
    state: Option<u32>,
    active: u128,
    borrowed: u128,
    running: u128,
    live: u128,
}

/// What a warp's lanes do in one block.
pub struct BlockLanes {
    /// Active for a real fragment.
    pub live: u128,
    /// Those and the helpers.
    pub active: u128,
    /// Not stopped, whether here or waiting elsewhere.
    pub running: u128,
}

impl BlockLanes {
    /// Masked off by control flow.
    #[inline]
    pub fn diverged(&self) -> u128 {
        self.running & !self.active
    }
}

/// One block of a warp's path.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub block: BlockId,
    /// Where the warp's footprint of the block's first request lies, divided by the batch's warps.
    pub footprints: usize,
    /// What the reconvergence scheme took to get here.
    pub delay: Time,
}

/// What a path is read from and counted into.
pub struct Walk<'a> {
    pub record: &'a Record,
    pub code: &'a ShaderCode,
    pub config: &'a ReconvergenceConfig,
    pub lanes: &'a mut LaneCounters,
    pub counters: &'a mut ReconvergenceCounters,
}

/// A warp's place on its path.
#[derive(Default)]
pub struct Path {
    /// The warp's index in its batch.
    warp: usize,
    occupied: u128,
    /// Helpers that the helper policy has stopped.
    stopped: u128,
    group: Group,
    /// The groups that wait: the reconvergence stack.
    waiting: Vec<Group>,
    /// The last block that the present group ran, and with which lanes.
    last: Option<(BlockId, u128)>,
    view: View,
}

impl Path {
    /// Goes to the start of the path of a batch's warp, which holds `quads` quads.
    #[inline(always)]
    pub fn restart(&mut self, warp: usize, quads: u32) {
        let occupied = u128::MAX >> (128 - 4 * quads);
        (self.warp, self.occupied, self.stopped, self.last) = (warp, occupied, 0, None);
        self.group =
            Group { lanes: occupied, visit: 0, footprints: 0, from: 0, until: BlockId::MAX };
        self.view.state = None;
    }

    /// The next block that the warp issues, if any.
    #[inline(always)]
    pub fn advance(&mut self, walk: &mut Walk) -> Option<Stop> {
        let mut delay = Time::ZERO;
        loop {
            let found = self.find_visit(walk);
            let lanes = self.view.active & self.group.lanes & !self.stopped;
            if let Some(block) = found {
                if let Some((last, before)) = self.last
                    && before != lanes
                {
                    delay += self.change_lanes(last, before, lanes, walk);
                }
                if block != self.group.until {
                    let stop = Stop { block, footprints: self.group.footprints, delay };
                    self.run(block, lanes, walk);
                    return Some(stop);
                }
            }
            (self.group, self.last) = (self.waiting.pop()?, None);
            if let Scheme::Stack(stack) = &walk.config.scheme {
                let spilled = self.waiting.len() >= stack.depth.get() as usize;
                delay += stack.pop_cycles.time() + stack.spill_cycles.time() * u32::from(spilled);
            }
        }
    }

    /// The block `last` ran with the lanes `before`, and the next has `lanes`. It returns what the
    /// reconvergence scheme takes for that.
    #[inline(always)]
    fn change_lanes(&mut self, last: BlockId, before: u128, lanes: u128, walk: &mut Walk) -> Time {
        let before = before & self.view.running;
        let branched = walk.code.schedule.blocks[last as usize].ends_in_branch;
        let left_behind = if branched { before & !self.stopped & !lanes } else { 0 };
        match &walk.config.scheme {
            Scheme::Stack(stack) if left_behind != 0 => {
                walk.counters.divergent_branches += 1;
                self.part(last, lanes, left_behind, stack, walk)
            }
            Scheme::LowestAddress(costs) if before != lanes => {
                walk.counters.divergent_branches +=
                    u64::from(before & lanes != 0 && left_behind != 0);
                costs.switch_cycles.time()
            }
            _ => Time::ZERO,
        }
    }

    /// Moves the present group to its next visit, and returns the block. A group that has parted
    /// before skips the visits up to where it meets again.
    #[inline(always)]
    fn find_visit(&mut self, walk: &Walk) -> Option<BlockId> {
        let (blocks, width) = (&walk.code.schedule.blocks, walk.code.warp_width as usize);
        loop {
            let visit = walk.record.visits.get(self.group.visit)?;
            if self.view.state != Some(visit.state) {
                let state = &walk.record.states[visit.state as usize];
                let own = |mask: &LaneMask| mask.group(self.warp, width);
                self.view = View {
                    state: Some(visit.state),
                    active: own(&state.active),
                    borrowed: own(&state.borrowed),
                    running: own(&state.running),
                    live: own(&state.live),
                };
            }
            let (cost, here) = (&blocks[visit.block as usize], self.view.active & self.group.lanes);
            if visit.block >= self.group.from && here != 0 {
                if cost.helper_instructions == 0 && cost.instructions > 0 {
                    self.stopped |= here & !self.view.live;
                }
                if here & !self.stopped != 0 {
                    self.group.from = 0;
                    return Some(visit.block);
                }
            }
            self.group.visit += 1;
            self.group.footprints += cost.footprints;
        }
    }

    /// Leaves the lanes that took a branch's other side on the stack, and returns what that costs.
    fn part(
        &mut self,
        branch: BlockId,
        going: u128,
        staying: u128,
        stack: &StackConfig,
        walk: &mut Walk,
    ) -> Time {
        let until = walk.code.schedule.blocks[branch as usize].reconverges_at;
        let other_side = walk.code.program().blocks[branch as usize].exit.targets(branch).max();
        let all = (self.group.until != until).then_some(Group { from: until, ..self.group });
        let others =
            (other_side != Some(until)).then_some(Group { lanes: staying, until, ..self.group });
        let mut delay = Time::ZERO;
        for group in all.into_iter().chain(others) {
            self.waiting.push(group);
            let spills = self.waiting.len() > stack.depth.get() as usize;
            walk.counters.pushes += 1;
            walk.counters.spills += u64::from(spills);
            delay += stack.push_cycles.time() + stack.spill_cycles.time() * u32::from(spills);
        }
        (self.group.lanes, self.group.until) = (going, until);
        delay
    }

    /// Follows the whole path ahead of its timing, and counts nothing.
    #[inline]
    pub fn replay(
        &mut self,
        record: &Record,
        code: &ShaderCode,
        config: &ReconvergenceConfig,
        mut visit: impl FnMut(BlockId, BlockLanes),
    ) {
        let (lanes, counters) =
            (&mut LaneCounters::default(), &mut ReconvergenceCounters::default());
        let mut walk = Walk { record, code, config, lanes, counters };
        while let (Some(_), Some((block, lanes))) = (self.advance(&mut walk), self.last) {
            visit(block, self.lanes_with(lanes));
        }
    }

    /// The warp's lanes while some of them run the present visit.
    #[inline(always)]
    fn lanes_with(&self, lanes: u128) -> BlockLanes {
        let borrowed = if self.view.borrowed == 0 {
            0
        } else {
            self.view.borrowed & whole_quads(lanes) & !self.stopped
        };
        BlockLanes {
            live: lanes & self.view.live,
            active: lanes | borrowed,
            running: self.view.running & !self.stopped,
        }
    }

    /// Accounts for the lanes of one block, and steps past its visit.
    #[inline(always)]
    fn run(&mut self, block: BlockId, lanes: u128, walk: &mut Walk) {
        let cost = &walk.code.schedule.blocks[block as usize];
        let count = |lanes: u128| u64::from(lanes.count_ones());
        let (instructions, with_helpers) =
            (u64::from(cost.instructions), u64::from(cost.helper_instructions));
        let (width, occupied) = (u64::from(walk.code.warp_width), count(self.occupied));
        let BlockLanes { live, active, running } = self.lanes_with(lanes);
        let (live, active, running) = (count(live), count(active), count(running));
        walk.lanes.warp_instructions += instructions;
        walk.lanes.lane_slots += instructions * width;
        walk.lanes.lanes_live += instructions * live;
        walk.lanes.lanes_helper += with_helpers * (active - live);
        walk.lanes.lanes_diverged += instructions * (running - active);
        walk.lanes.lanes_retired +=
            instructions * (occupied - running) + (instructions - with_helpers) * (active - live);
        walk.lanes.lanes_empty += instructions * (width - occupied);
        walk.counters.branches += u64::from(cost.ends_in_branch);
        if walk.config.helpers == HelperPolicy::RetireEarly && !cost.needs_helpers_after {
            self.stopped |= lanes & !self.view.live;
        }
        self.last = Some((block, lanes));
        self.group.visit += 1;
        self.group.footprints += cost.footprints;
    }
}

/// All four lanes of each quad in which any lane is set.
fn whole_quads(lanes: u128) -> u128 {
    let mut mask = LaneMask::NONE;
    mask.add_group(0, 128, lanes);
    mask.whole_quads().group(0, 128)
}
