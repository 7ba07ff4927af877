//! The depth and stencil test before shading.

use crate::engine::{Cycle, Link, LinkConfig, Payload, Rate, Server, Time, Waker};
use crate::gpu::Shared;
use crate::stats::{PerDraw, Stats, declare_counters};
use crate::units::partition::backend::{Access, Hazards};
use crate::work::screen::{
    DepthCounters, TestedSamples, lane_points, occupied_groups, sample_offset, set_bits, words_of,
};
use crate::work::{DrawState, Message, TileMessage, TileQuads, Token, When, look_ahead};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::{LaneMask, VECTOR_LANES};
use serde::{Deserialize, Serialize};

/// The early depth and stencil test.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EarlyDepthConfig {
    /// Whether tests run early where they may. Draws with no fragment shader, and shaders that
    /// declare `early_fragment_tests`, test here regardless.
    pub enabled: bool,
    /// Whether any discard or depth export forces the late test, as on older GPUs.
    pub strict: bool,
    /// Whether it rejects for a draw that updates late. Otherwise only Hi-Z does.
    pub rejects_before_late_update: bool,
    /// Whether a change between early and late updates waits for all earlier draws, and not just
    /// for those in the same tile.
    pub drains_on_switch: bool,
    /// Blocks of the pixel path tested or written in one cycle, for one primitive.
    pub blocks_per_cycle: Rate,
    /// The link to the packer.
    pub output: LinkConfig,
}

declare_counters! {
    pub struct EarlyDepthCounters {
        "" {
            /// Fragments to shade whose last sample the early test removed.
            fragments_culled_early: u64 = "fragments",
        }
        "early_depth." {
            /// Quads tested.
            quads_tested: u64 = "quads",
            /// Those that lost all their samples.
            quads_rejected: u64 = "quads",
        }
    }
}

pub struct EarlyDepth {
    config: EarlyDepthConfig,
    server: Server,
    counters: PerDraw<EarlyDepthCounters>,
    passed: PerDraw<DepthCounters>,
    hazards: Hazards,
    /// By tile: the moment by which all late tests sent there so far have finished.
    late_until: Vec<u32>,
    /// When the last draw that wrote depth or stencil did so.
    last_update: When,
    /// Whether the earlier draws, which this one may wait for, have been flushed.
    has_flushed: bool,
    has_tested: bool,
}

impl EarlyDepth {
    pub const NAME: &str = "early_depth";

    pub fn new(config: &EarlyDepthConfig, waker: Waker, shared: &Shared) -> Self {
        let draws = shared.draws.len();
        Self {
            config: config.clone(),
            server: Server::new(waker, draws),
            counters: PerDraw::new(draws),
            passed: PerDraw::new(draws),
            hazards: Hazards::default(),
            late_until: vec![0; shared.grid.tiles()],
            last_update: When::Never,
            has_flushed: false,
            has_tested: shared.draws.iter().any(|state| state.plan.placement.reject == When::Early),
        }
    }

    #[simd]
    pub fn tick<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        input: &mut Link<TileMessage>,
        output: &mut Link<TileMessage>,
        shared: &mut Shared,
    ) {
        while let Some(next) = self.server.peek_into(now, input, output) {
            let state = &shared.draws[next.draw as usize];
            let placement = state.plan.placement;
            if let Message::Work(work) = next.message()
                && !shared.depth_finished.has_reached(now, self.must_wait_until(work, state))
            {
                if shared.config.hidden_surface.enabled
                    && !std::mem::replace(&mut self.has_flushed, true)
                {
                    output.send(
                        Time::cycles(now),
                        Time::cycles(now),
                        Message::Token(Token::Flush(state.index)),
                    );
                }
                return;
            }
            look_ahead(input, placement.reject == When::Early);
            if let (When::Early, Some(Message::Work(work)), Some(unit)) =
                (placement.reject, input.behind(1), &shared.depth)
            {
                unit.buffer.prefetch(work.tile, work.coverage.quads());
            }
            let message = self.server.start(now, input).message_mut();
            if let Message::Work(work) = message {
                if placement.reject == When::Early {
                    self.test(simd, work, state, shared);
                }
                if let Some(probes) = shared.probes {
                    probes.tested_early(work);
                }
                if state.plan.counts_samples_early() {
                    self.passed[state.index].samples_passed += work.coverage.sample_count();
                }
                if state.fragment.is_none() || work.coverage.quads() == 0 {
                    input.pop(now);
                    continue;
                }
                if placement.tests_late() {
                    self.late_until[work.tile.index as usize] = self.hazards.present();
                }
            } else if let Message::Token(Token::EndDraw(_)) = message {
                self.has_flushed = false;
                if state.plan.tests.writes() {
                    self.last_update = placement.update;
                }
                self.hazards.end_draw(placement.tests_late().then_some(&state.plan.tests));
            }
            let size = message.size();
            self.server.forward(now, input, output, size);
        }
    }

    /// The moment that the late stage must reach before this work may be tested here.
    #[inline(always)]
    fn must_wait_until(&self, work: &TileQuads, state: &DrawState) -> u32 {
        let late_until = self.late_until[work.tile.index as usize];
        let switches = state.plan.tests.writes()
            && ![When::Never, state.plan.placement.update].contains(&self.last_update);
        match state.plan.placement {
            _ if switches && self.config.drains_on_switch => self.hazards.present() - 1,
            placement if placement.reject != When::Early => 0,
            // What passes is tested again, so only writes that could undo a rejection matter.
            placement if placement.tests_late() => {
                late_until.min(self.hazards.settled(&state.plan.tests))
            }
            _ => late_until,
        }
    }

    #[simd]
    #[inline(never)]
    fn test<S: Simd>(
        &mut self,
        simd: S,
        work: &mut TileQuads,
        state: &DrawState,
        shared: &mut Shared,
    ) {
        let Some(unit) = &mut shared.depth else { return };
        let (tile, grid, primitive) = (work.tile, shared.grid, &*work.primitive);
        let (fragments, quads) = (state.invocations(&work.coverage), work.coverage.quads());
        let (tests, update) = (state.plan.tests, state.plan.placement.update == When::Early);
        let now = self.server.started_at().floor();
        let mut access = Access::NONE;
        let reads = if state.plan.tests.needs_read(work.is_sure_to_pass) { u64::MAX } else { 0 };
        work.coverage.update(
            #[inline(always)]
            |sample, covered| {
                let mut passed = LaneMask::NONE;
                let (plane, offset) =
                    (grid.plane(tile, sample), sample_offset(grid.samples, sample));
                for (word, _) in words_of(quads) {
                    let (covered, mut kept, mut written) = (covered.0[word], 0, 0);
                    for bit in set_bits(occupied_groups(covered, VECTOR_LANES as u32)) {
                        let lane = 64 * word + bit;
                        let samples = TestedSamples {
                            now,
                            tile,
                            index: plane + lane,
                            lanes: (covered >> bit) as u16,
                            depth: primitive.planes.depth(tile, lane_points(simd, lane, offset)),
                            faces_front: primitive.faces_front,
                            references: None,
                        };
                        let outcome = unit.test(&tests, &samples, update);
                        kept |= u64::from(outcome.passed) << bit;
                        written |= u64::from(outcome.written) << bit;
                    }
                    passed.0[word] = kept;
                    access.add(word, covered & reads, written);
                }
                passed
            },
        );
        let transfer = shared.pixels.transfer(
            self.server.started_at(),
            None,
            (tile, None),
            access.words(),
            state.index,
            shared.memory,
        );
        self.server
            .work(self.config.blocks_per_cycle.time_for(transfer.blocks) + transfer.turnaround);
        self.server.wait_until(transfer.done);
        let counters = &mut self.counters[state.index];
        counters.fragments_culled_early += fragments - state.invocations(&work.coverage);
        counters.quads_tested += u64::from(quads.count_ones());
        counters.quads_rejected += u64::from(quads.count_ones() - work.size());
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.passed.report(stats);
        if self.config.enabled || self.has_tested {
            self.counters.report(stats);
            self.server.report(Self::NAME, end, stats);
        }
    }
}
