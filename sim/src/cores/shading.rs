//! Executes packed warps in batches, ahead of their timing.

use super::interpolate::interpolate;
use crate::SimError;
use crate::engine::Link;
use crate::message::{Message, WarpMessage};
use crate::pass::Shared;
use crate::stats::{PerDraw, Stats, declare_counters};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::{Batch, LaneMask, Lanes, Record, VECTOR_LANES};
use std::collections::VecDeque;
use std::rc::Rc;

declare_counters! {
    pub struct ShadingCounters {
        "" {
            /// Lanes that were launched live, and went on as helpers after a discard.
            helpers_demoted: u64 = "lanes",
        }
    }
}

/// What one batch of warps computed, and how.
#[derive(Default)]
pub struct Shaded {
    pub record: Record,
    /// In the order of the shader's outputs.
    pub outputs: Vec<Lanes>,
    pub warps: usize,
}

pub struct Shading {
    batch_lanes: usize,
    /// Oldest first. One that no warp holds any more is used again.
    batches: VecDeque<Rc<Shaded>>,
    counters: PerDraw<ShadingCounters>,
}

impl Shading {
    pub fn new(batch_lanes: usize, draws: usize) -> Self {
        Self { batch_lanes, batches: VecDeque::new(), counters: PerDraw::new(draws) }
    }

    /// Executes the warp at the head of `queue`, which is of `draw`, with as many behind it as fit.
    #[simd]
    pub fn execute<S: Simd>(
        &mut self,
        simd: S,
        draw: usize,
        queue: &mut Link<WarpMessage>,
        shared: &mut Shared,
    ) -> Result<(), SimError> {
        let state = &shared.draws[draw];
        let shader = state.fragment();
        let (executable, warp_lanes) = (&shader.code.executable, shader.code.warp_width as usize);
        // Others could see the order of side effects, so it must be that of the launches.
        let most_warps = if state.plan.effects.has_side_effects {
            1
        } else {
            (self.batch_lanes / warp_lanes).max(1)
        };
        let mut batch =
            Batch { warps: 0, warp_lanes, running: LaneMask::NONE, live: LaneMask::NONE };
        let inputs = shared.executor.inputs_mut(executable);
        for message in queue.messages_mut().take(most_warps) {
            let Message::Work(warp) = message else { break };
            batch.running.add_group(batch.warps, warp_lanes, warp.occupied());
            batch.live.add_group(batch.warps, warp_lanes, warp.live);
            let mut lane = batch.warps * warp_lanes;
            for span in warp.spans.iter().filter(|_| !state.plan.inputs.is_empty()) {
                interpolate(simd, span, state.plan, shared.grid.samples, inputs, lane);
                lane += span.lanes();
            }
            batch.warps += 1;
        }

        let mut handle =
            self.batches.pop_front_if(|oldest| Rc::strong_count(oldest) == 1).unwrap_or_default();
        let shaded = Rc::get_mut(&mut handle).expect("no warp holds the batch");
        let (warps, live) = (batch.warps, batch.live);
        (shared.executor.run(
            executable,
            &shader.bindings,
            shared.buffers,
            batch,
            &mut shaded.record,
        ))
        .map_err(|runaway| state.runaway(shader, &runaway))?;
        shaded.warps = warps;
        shaded.outputs.resize(executable.program().outputs.len(), Lanes::ZERO);
        let lanes = (warps * warp_lanes).next_multiple_of(VECTOR_LANES);
        for (index, output) in shaded.outputs.iter_mut().enumerate() {
            output.0[..lanes]
                .copy_from_slice(&shared.executor.output(executable, index).0[..lanes]);
        }
        if shaded.record.survivors != live {
            let helping = shaded
                .record
                .states
                .iter()
                .fold(LaneMask::NONE, |lanes, state| lanes | state.running & !state.live);
            self.counters[draw].helpers_demoted += u64::from((helping & live).count());
        }

        for (index, message) in queue.messages_mut().take(warps).enumerate() {
            if let Message::Work(warp) = message {
                warp.shaded = Some((handle.clone(), index * warp_lanes));
            }
        }
        self.batches.push_back(handle);
        Ok(())
    }

    pub fn report(&self, stats: &mut [Stats]) {
        self.counters.report(stats);
    }
}
