//! What follows the shader, in primitive order: discards, sample masks, and the late test.

use crate::engine::{Cycle, Link, LinkConfig, Rate, Server, Time, Waker};
use crate::gpu::Shared;
use crate::stats::{PerDraw, Stats, declare_counters};
use crate::units::partition::backend::Access;
use crate::work::in_flight::{Packed, Span, Warp, WarpBatch};
use crate::work::screen::{
    DepthCounters, DepthUnit, Grid, Run, TestedSamples, bits_at, lane_points, occupied_groups,
    runs, sample_offset, vector_at,
};
use crate::work::{DrawState, Message, Token, WarpMessage};
use fearless_simd::{f32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use fragsim_shader::VECTOR_LANES;
use serde::{Deserialize, Serialize};

/// The late depth and stencil test.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LateDepthConfig {
    /// Blocks of the pixel path tested or written in one cycle, for one primitive.
    pub blocks_per_cycle: Rate,
    /// The link to the ROP.
    pub output: LinkConfig,
}

declare_counters! {
    pub struct LateDepthCounters {
        "" {
            /// Shaded fragments that lost their last sample to a discard, an exported sample mask
            /// or alpha-to-coverage.
            fragments_discarded: u64 = "fragments",
            /// Shaded fragments whose last sample the late test removed.
            fragments_culled_late: u64 = "fragments",
        }
        "late_depth." {
            /// Quads tested.
            quads_tested: u64 = "quads",
        }
    }
}

pub struct LateDepth {
    config: LateDepthConfig,
    server: Server,
    counters: PerDraw<LateDepthCounters>,
    passed: PerDraw<DepthCounters>,
}

impl LateDepth {
    pub const NAME: &str = "late_depth";

    pub fn new(config: &LateDepthConfig, waker: Waker, draws: usize) -> Self {
        Self {
            config: config.clone(),
            server: Server::new(waker, draws),
            counters: PerDraw::new(draws),
            passed: PerDraw::new(draws),
        }
    }

    #[simd]
    pub fn tick<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        input: &mut Link<WarpMessage>,
        output: &mut Link<WarpMessage>,
        shared: &mut Shared,
    ) {
        while self.server.peek_into(now, input, output).is_some() {
            let head = self.server.start(now, input);
            let (state, size) = (&shared.draws[head.draw as usize], head.size);
            match head.message() {
                Message::Work(warp) if !state.plan.is_settled_early() => {
                    self.finish(simd, warp, state, shared)
                }
                Message::Token(Token::EndDraw(_)) => shared.depth_finished.raise(now),
                _ => {}
            }
            self.server.forward(now, input, output, size);
        }
    }

    #[simd]
    #[inline(never)]
    fn finish<S: Simd>(&mut self, simd: S, warp: &Warp, state: &DrawState, shared: &mut Shared) {
        let (batch, now) = (&shared.batches[warp.batch], self.server.started_at().floor());
        let (counters, mut transferred) = (&mut self.counters[state.index], Time::ZERO);
        if warp.index == 0
            && state.plan.placement.tests_late()
            && let Some(unit) = &shared.depth
        {
            for span in &batch.joined {
                unit.buffer.prefetch(shared.packed[span].tile, span.quads);
            }
        }
        for spans in batch.spans_of(warp).chunk_by(Span::continues) {
            let first = &shared.packed[&spans[0]];
            let mut access = Access::NONE;
            let place = (first.tile, first.sample);
            for span in spans {
                let work = &mut shared.packed[span];
                for run in runs(span.quads, Run::VECTOR) {
                    let results = Results {
                        batch,
                        lane: span.lane() + run.lanes_before,
                        state,
                        grid: shared.grid,
                    };
                    if state.plan.effects.changes_coverage {
                        let were_live = run.bits(work.live());
                        counters.fragments_discarded +=
                            u64::from(results.apply_coverage(simd, work, run));
                        if let Some(probes) = shared.probes {
                            probes.discarded(work, run, were_live);
                        }
                    }
                    let live = run.bits(work.live());
                    if state.plan.placement.tests_late() && live != 0 {
                        counters.quads_tested += u64::from(occupied_groups(live, 4).count_ones());
                        if let Some(unit) = &mut shared.depth {
                            let culled = results.test(simd, now, work, run, unit, &mut access);
                            counters.fragments_culled_late += u64::from(culled);
                        }
                    }
                }
                if !state.plan.counts_samples_early() {
                    self.passed[state.index].samples_passed += work.samples_in(span);
                }
            }
            let transfer = shared.pixels.transfer(
                self.server.started_at(),
                None,
                place,
                access.words(),
                state.index,
                shared.memory,
            );
            self.server
                .work(self.config.blocks_per_cycle.time_for(transfer.blocks) + transfer.turnaround);
            transferred = transferred.max(transfer.done);
        }
        self.server.wait_until(transferred);
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.counters.report(stats);
        self.passed.report(stats);
        self.server.report(Self::NAME, end, stats);
    }
}

/// What the shader gave for one run of quads.
struct Results<'a> {
    batch: &'a WarpBatch,
    /// The run's first in its batch.
    lane: usize,
    state: &'a DrawState<'a>,
    grid: Grid,
}

impl Results<'_> {
    /// Applies discards, the exported mask and alpha-to-coverage, and returns how many fragments
    /// that removed.
    #[inline(always)]
    fn apply_coverage<S: Simd>(&self, simd: S, work: &mut Packed, run: Run) -> u32 {
        let Self { batch, lane, state, grid } = *self;
        let (outputs, survivors) = (&state.plan.outputs, bits_at(&batch.record.survivors, lane));
        work.retain(
            run,
            #[inline(always)]
            |sample, _| {
                let mut kept = survivors;
                if let Some(output) = outputs.sample_mask {
                    let mask: u32x16<S> = vector_at(simd, &batch.outputs[output].0, lane);
                    kept &= (mask & (1 << sample)).simd_ne(0).to_bitmask() as u16;
                }
                if let Some(output) = outputs.coverage_alpha {
                    // Alpha keeps the nearest whole number of samples, lowest first. Dither gives
                    // each lane of a quad another point at which to round.
                    let rounding = if state.draw.multisample.dither {
                        [0.125, 0.625, 0.875, 0.375]
                    } else {
                        [0.5; 4]
                    };
                    let needed = f32x16::from_fn(simd, |lane| {
                        (sample as f32 + rounding[lane % 4]) / grid.samples as f32
                    });
                    let alpha: f32x16<S> = vector_at(simd, batch.outputs[output].floats(), lane);
                    kept &= alpha.simd_gt(needed).to_bitmask() as u16;
                }
                kept
            },
        )
    }

    /// Tests the run's samples, stores the results, and notes in `access` what that touched. It
    /// returns how many fragments it removed.
    #[inline(always)]
    fn test<S: Simd>(
        &self,
        simd: S,
        now: Cycle,
        work: &mut Packed,
        run: Run,
        unit: &mut DepthUnit,
        access: &mut Access,
    ) -> u32 {
        let Self { batch, lane, state, grid } = *self;
        let (outputs, tests) = (&state.plan.outputs, &state.plan.tests);
        let read = if tests.needs_read(work.is_sure_to_pass) { run.bits(work.live()) } else { 0 };
        let (tile, primitive, mut written) = (work.tile, work.primitive.clone(), 0);
        let culled = work.retain(
            run,
            #[inline(always)]
            |sample, lanes| {
                let depth = match outputs.depth {
                    Some(output) => state.depth_rule.exported(vector_at(
                        simd,
                        batch.outputs[output].floats(),
                        lane,
                    )),
                    None => {
                        let offset = sample_offset(grid.samples, sample);
                        primitive.planes.depth(tile, lane_points(simd, run.first_lane, offset))
                    }
                };
                let samples = TestedSamples {
                    now,
                    tile,
                    index: grid.plane(tile, sample) + run.first_lane,
                    lanes,
                    depth,
                    faces_front: primitive.faces_front,
                    references: outputs
                        .stencil_reference
                        .map(|output| &batch.outputs[output].0[lane..][..VECTOR_LANES]),
                };
                let outcome = unit.test(tests, &samples, true);
                written |= outcome.written;
                outcome.passed
            },
        );
        access.add(run.word(), run.in_word(read), run.in_word(written.into()));
        culled
    }
}
