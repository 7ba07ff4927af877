//! Executes packed warps in batches, ahead of their timing.

use super::{DerivativeWarning, Interpolator};
use crate::engine::SimError;
use crate::gpu::Shared;
use crate::stats::{PerDraw, Stats, declare_counters};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::{BATCH_LANES, Batch, DerivativeChecker, LaneMask, Lanes, VECTOR_LANES};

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

pub struct Shading {
    interpolator: Box<Interpolator>,
    /// By draw, where there is anything to check.
    checkers: Vec<Option<Box<DerivativeChecker>>>,
    counters: PerDraw<ShadingCounters>,
}

impl Shading {
    pub fn new(shared: &Shared) -> Self {
        let checkers =
            shared.draws.iter().map(|state| state.fragment.as_ref()?.code.checker.clone());
        Self {
            interpolator: Box::new(Interpolator::NEW),
            checkers: checkers.collect(),
            counters: PerDraw::new(shared.draws.len()),
        }
    }

    /// Executes the batch at a slot, which then takes no further warp.
    #[simd]
    #[inline(never)]
    pub fn execute<S: Simd>(
        &mut self,
        simd: S,
        slot: u32,
        shared: &mut Shared,
    ) -> Result<(), SimError> {
        shared.batches.seal(slot);
        let (batch, packed) = (&mut shared.batches[slot], &shared.packed);
        let state = &shared.draws[batch.draw];
        let shader = state.fragment();
        let executable = &shader.code.executable;
        batch.join_spans();
        let (mut running, mut live) = (LaneMask::NONE, LaneMask::NONE);
        for span in &batch.joined {
            packed[span].primitive.prefetch();
            span.gather(&LaneMask::ALL, &mut running, span.lane());
            span.gather(packed[span].live(), &mut live, span.lane());
        }
        if !shader.code.schedule.starts_helpers() {
            running = live;
        }
        let inputs = shared.executor.inputs_mut(executable);
        if !inputs.is_empty() {
            for span in &batch.joined {
                self.interpolator.run(
                    simd,
                    span,
                    &packed[span],
                    state,
                    shared.grid.samples,
                    inputs,
                );
            }
        }

        if let Some(probes) = shared.probes {
            probes.before_batch(batch, packed);
        }
        let lanes = Batch { warps: batch.warps, warp_lanes: batch.warp_lanes, running, live };
        (shared.executor.run(
            executable,
            &shader.bindings,
            shared.buffers,
            lanes,
            &mut batch.record,
        ))
        .map_err(|runaway| state.runaway(shader, &runaway))?;
        batch.outputs.resize(executable.program().outputs.len(), Lanes::ZERO);
        let lanes = batch.lanes().next_multiple_of(VECTOR_LANES);
        for (index, output) in batch.outputs.iter_mut().enumerate() {
            output.0[..lanes]
                .copy_from_slice(&shared.executor.output(executable, index).0[..lanes]);
        }
        if batch.record.survivors != live {
            let states = batch.record.states.iter();
            let helping =
                states.fold(LaneMask::NONE, |lanes, state| lanes | state.running & !state.live);
            self.counters[batch.draw].helpers_demoted += u64::from((helping & live).count());
        }

        if let Some(checker) = &mut self.checkers[batch.draw] {
            let mut primitives = [0; BATCH_LANES / 4];
            for span in &batch.joined {
                primitives[span.lane() / 4..][..span.count() as usize]
                    .fill(packed[span].primitive.submitted);
            }
            checker.observe(&batch.record, running, &primitives[..batch.lanes() / 4]);
        }
        if let Some(probes) = shared.probes {
            probes.after_batch(batch, packed, shared.executor.inputs_mut(executable));
        }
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
