//! What follows the shader, in primitive order: discards, sample masks, and the late test.

use super::DepthCounters;
use super::unit::Samples;
use crate::cores::Shaded;
use crate::draw_state::DrawState;
use crate::engine::{Alarm, Cycle, Link, LinkConfig, Load, Rate, Server, Time};
use crate::memory::Access;
use crate::message::{Mark, Message, Span, Warp, WarpMessage};
use crate::pass::Shared;
use crate::screen::{add_bits_at, bits_at, lane_points, occupied_groups, sample_offset, vector_at};
use crate::stats::{PerDraw, Stats, declare_counters};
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

    pub fn new(config: &LateDepthConfig, alarm: Alarm, draws: usize) -> Self {
        Self {
            config: config.clone(),
            server: Server::new(alarm, draws),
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
            let mut message = self.server.take(now, input);
            let state = &shared.draws[message.draw()];
            match &mut message {
                Message::Work(warp) if !state.plan.is_settled_early() => {
                    self.finish(simd, warp, state, shared)
                }
                Message::Mark(Mark::EndDraw(_)) => shared.depth_finished.raise(now),
                _ => {}
            }
            self.server.send(output, message);
        }
    }

    #[inline(always)]
    fn finish<S: Simd>(
        &mut self,
        simd: S,
        warp: &mut Warp,
        state: &DrawState,
        shared: &mut Shared,
    ) {
        let (shaded, mut lane) = warp.results();
        let (counters, mut transferred) = (&mut self.counters[state.index], Time::ZERO);
        for spans in warp.spans.chunk_by_mut(Span::continues) {
            let mut access = Access::none(spans[0].tile, spans[0].sample);
            for span in spans {
                if state.plan.effects.changes_coverage {
                    let were_live = span.live;
                    counters.fragments_discarded += u64::from(apply_shader_coverage(
                        simd,
                        span,
                        &shaded,
                        lane,
                        state,
                        shared.grid.samples,
                    ));
                    if let Some(probes) = shared.probes {
                        probes.discarded(span, were_live);
                    }
                }
                if state.plan.placement.tests_late() && span.live != 0 {
                    counters.quads_tested +=
                        u64::from(occupied_groups(span.live.into(), 4).count_ones());
                    test(
                        simd,
                        self.server.started_at().floor(),
                        span,
                        (&shaded, lane),
                        &mut access,
                        state,
                        shared,
                    );
                    counters.fragments_culled_late += u64::from(span.recount());
                }
                if !state.plan.counts_samples_early() {
                    let samples =
                        span.coverage[..shared.grid.samples].iter().map(|plane| plane.count_ones());
                    self.passed[state.index].samples_passed += u64::from(samples.sum::<u32>());
                }
                lane += span.lanes();
            }
            let transfer = shared.pixels.transfer(
                self.server.started_at(),
                None,
                &access,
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

/// Applies discards, the exported mask and alpha-to-coverage, and returns how many fragments that
/// removed. `lane` is the span's first in its batch.
#[inline(always)]
fn apply_shader_coverage<S: Simd>(
    simd: S,
    span: &mut Span,
    shaded: &Shaded,
    lane: usize,
    state: &DrawState,
    samples: usize,
) -> u32 {
    let (outputs, survivors) = (&state.plan.outputs, bits_at(&shaded.record.survivors, lane));
    for (sample, plane) in span.coverage[..samples].iter_mut().enumerate() {
        *plane &= survivors;
        if let Some(output) = outputs.sample_mask {
            let mask: u32x16<S> = vector_at(simd, &shaded.outputs[output].0, lane);
            *plane &= (mask & (1 << sample)).simd_ne(0).to_bitmask() as u16;
        }
        if let Some(output) = outputs.coverage_alpha {
            // Alpha keeps the nearest whole number of samples, lowest first. Dither gives each
            // lane of a quad another point at which to round.
            let rounding =
                if state.draw.multisample.dither { [0.125, 0.625, 0.875, 0.375] } else { [0.5; 4] };
            let needed =
                f32x16::from_fn(simd, |lane| (sample as f32 + rounding[lane % 4]) / samples as f32);
            let alpha: f32x16<S> = vector_at(simd, shaded.outputs[output].floats(), lane);
            *plane &= alpha.simd_gt(needed).to_bitmask() as u16;
        }
    }
    span.recount()
}

/// Tests a span's samples, stores the results, and notes in `access` what that touched.
#[inline(always)]
fn test<S: Simd>(
    simd: S,
    now: Cycle,
    span: &mut Span,
    (shaded, lane): (&Shaded, usize),
    access: &mut Access,
    state: &DrawState,
    shared: &mut Shared,
) {
    let Some(unit) = &mut shared.depth else { return };
    let (outputs, first_lane) = (&state.plan.outputs, usize::from(span.first_lane));
    if state.plan.tests.needs_read(span.is_sure_to_pass) {
        add_bits_at(&mut access.read, first_lane, span.live);
    }
    for sample in 0..shared.grid.samples {
        let depth = match outputs.depth {
            Some(output) => {
                state.depth_rule.exported(vector_at(simd, shaded.outputs[output].floats(), lane))
            }
            None => {
                let points =
                    lane_points(simd, first_lane, sample_offset(shared.grid.samples, sample));
                span.primitive.planes.depth(span.tile, points)
            }
        };
        let samples = Samples {
            now,
            tile: span.tile,
            index: shared.grid.plane(span.tile, sample) + first_lane,
            lanes: span.coverage[sample],
            depth,
            faces_front: span.primitive.faces_front,
            references: outputs
                .stencil_reference
                .map(|output| &shaded.outputs[output].0[lane..][..VECTOR_LANES]),
        };
        let outcome = unit.test(&state.plan.tests, &samples, true);
        span.coverage[sample] = outcome.passed;
        add_bits_at(&mut access.written, first_lane, outcome.written);
    }
}
