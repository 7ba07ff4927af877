//! Executes packed warps in batches, ahead of their timing.

use super::DerivativeWarning;
use super::interpolate::interpolate;
use crate::SimError;
use crate::engine::Link;
use crate::message::{Message, WarpMessage};
use crate::pass::Shared;
use crate::stats::{PerDraw, Stats, declare_counters};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::{
    BATCH_LANES, Batch, DerivativeChecker, LaneMask, Lanes, Record, VECTOR_LANES,
};
use std::collections::VecDeque;
use std::rc::Rc;

declare_counters! {
    pub struct ShadingCounters {
        "" {
            /// Lanes that were launched live, and went on as helpers after a discard.
            helpers_demoted: u64 = "lanes",
            /// Helper lanes that reached a store or an atomic, which then did nothing.
            helpers_at_side_effects: u64 = "lanes",
        }
        "derivatives." {
            /// Source lines with a derivative or implicit-LOD fetch in non-uniform control flow, or
            /// after a partial terminate.
            warnings: u64 = "lines",
            /// Times that a quad ran one with a lane missing.
            broken_quads: u64 = "quads",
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
    /// By draw, where there is anything to check.
    checkers: Vec<Option<Box<DerivativeChecker>>>,
    counters: PerDraw<ShadingCounters>,
}

impl Shading {
    pub fn new(batch_lanes: usize, shared: &Shared) -> Self {
        let checkers =
            shared.draws.iter().map(|state| state.fragment.as_ref()?.code.checker.clone());
        Self {
            batch_lanes: batch_lanes.min(BATCH_LANES),
            batches: VecDeque::new(),
            checkers: checkers.collect(),
            counters: PerDraw::new(shared.draws.len()),
        }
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
        let most_warps =
            if executable.runs_alone() { 1 } else { (self.batch_lanes / warp_lanes).max(1) };
        let mut batch =
            Batch { warps: 0, warp_lanes, running: LaneMask::NONE, live: LaneMask::NONE };
        let inputs = shared.executor.inputs_mut(executable);
        for message in queue.messages_mut().take(most_warps) {
            let Message::Work(warp) = message else { break };
            batch.running.add_group(batch.warps, warp_lanes, warp.occupied());
            batch.live.add_group(batch.warps, warp_lanes, warp.live);
            let mut lane = batch.warps * warp_lanes;
            for span in warp.spans.iter().filter(|_| !state.plan.inputs.is_empty()) {
                interpolate(simd, span, state, shared.grid.samples, inputs, lane);
                lane += span.lanes();
            }
            batch.warps += 1;
        }

        let mut handle =
            self.batches.pop_front_if(|oldest| Rc::strong_count(oldest) == 1).unwrap_or_default();
        let shaded = Rc::get_mut(&mut handle).expect("no warp holds the batch");
        let Batch { warps, running, live, .. } = batch;
        if let Some(probes) = shared.probes {
            probes.before_batch(queue, warps, &mut shaded.record);
        }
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

        let mut checked =
            self.checkers[draw].as_deref_mut().map(|checker| (checker, [0; BATCH_LANES / 4]));
        for (index, message) in queue.messages_mut().take(warps).enumerate() {
            let Message::Work(warp) = message else { break };
            warp.shaded = Some((handle.clone(), index * warp_lanes));
            if let Some((_, primitives)) = &mut checked {
                let of_quads = warp.spans.iter().flat_map(|span| {
                    std::iter::repeat_n(span.primitive.submitted, span.quads.into())
                });
                primitives[index * warp_lanes / 4..]
                    .iter_mut()
                    .zip(of_quads)
                    .for_each(|(slot, primitive)| *slot = primitive);
            }
        }
        if let Some((checker, primitives)) = checked {
            checker.observe(&handle.record, running, &primitives[..warps * warp_lanes / 4]);
        }
        if let Some(probes) = shared.probes {
            probes.after_batch(queue, &handle, shared.executor.inputs_mut(executable));
        }
        self.batches.push_back(handle);
        Ok(())
    }

    /// Reports the counters, and returns each draw's derivative warnings.
    pub fn report(mut self, shared: &Shared, stats: &mut [Stats]) -> Vec<Vec<DerivativeWarning>> {
        let warnings = self.checkers.into_iter().zip(shared.draws).map(|(checker, state)| {
            let (report, counters) = (
                checker.map(|checker| checker.finish()).unwrap_or_default(),
                &mut self.counters[state.index],
            );
            counters.helpers_at_side_effects = report.helper_side_effects;
            counters.warnings = report.warnings.len() as u64;
            counters.broken_quads = report.warnings.iter().map(|warning| warning.quads).sum();
            report
                .warnings
                .iter()
                .map(|warning| DerivativeWarning::new(warning, state.fragment().code.program()))
                .collect()
        });
        let warnings = warnings.collect();
        self.counters.report(stats);
        warnings
    }
}
