//! The packer as a stage: it feeds the policy, and sends on the warps that the policy closes.

use super::{Closing, Cutter, Shape, Warps};
use crate::engine::{
    Count, Cycle, Link, LinkConfig, Payload, Rate, Server, SimError, Time, Waker, Within,
};
use crate::gpu::{Options, Shared};
use crate::stats::Stats;
use crate::units::partition::packer::policy::{Packing, PackingPolicy, Setting};
use crate::work::in_flight::Span;
use crate::work::screen::{quad_bits, words_of};
use crate::work::{Message, TileMessage, TileQuads, Token, WarpMessage, look_ahead};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::{BATCH_LANES, LaneMask};
use serde::{Deserialize, Serialize};

/// The quad packer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PackerConfig {
    /// Which quads may share a warp.
    pub policy: PackingPolicy,
    /// The most primitives in one warp.
    pub max_primitives: Within<1, 32>,
    /// Cycles after which a held quad is launched anyway, or `None` to wait until the draw ends.
    pub timeout_cycles: Option<Count>,
    /// Quads taken in one cycle.
    pub quads_per_cycle: Rate,
    /// Pairs of a primitive and a tile taken in one cycle, however few their quads.
    pub primitives_per_cycle: Rate,
    /// The link to the cores.
    pub output: LinkConfig,
}

/// The latest messages that came from one primitive in one tile.
#[derive(Default)]
struct Taken {
    pair: (u64, u32),
    quads: u32,
    time: Time,
}

pub struct Packer {
    config: PackerConfig,
    server: Server,
    policy: Box<dyn Packing>,
    cutter: Cutter,
    batch_lanes: usize,
    spans: Vec<Span>,
    /// A token that follows the closed warps.
    ending: Option<Token>,
    /// Quads taken, less those that have left.
    quads_held: i64,
    serial: u32,
    taken: Taken,
}

impl Packer {
    pub const NAME: &str = "packer";

    pub fn new(config: &PackerConfig, waker: Waker, options: &Options, shared: &Shared) -> Self {
        let (draws, tiles) = (shared.draws.len(), shared.grid.tiles());
        Self {
            config: config.clone(),
            server: Server::new(waker, draws),
            policy: config.policy.build(Setting { draws, tiles }),
            batch_lanes: options.batch_lanes.min(BATCH_LANES),
            cutter: Cutter::new(config.max_primitives.get(), draws, tiles),
            spans: Vec::new(),
            ending: None,
            quads_held: 0,
            serial: 0,
            taken: Taken::default(),
        }
    }

    #[simd]
    pub fn tick<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        input: &mut Link<TileMessage>,
        output: &mut Link<WarpMessage>,
        shared: &mut Shared,
    ) -> Result<(), SimError> {
        while self.send_closed(now, output, shared)? {
            if self.has_timed_out(now) {
                self.close_oldest(Closing::Timeout, shared);
            } else if self.server.peek(now, input).is_none() {
                break;
            } else {
                look_ahead(input, true);
                match self.server.take(now, input) {
                    Message::Work(work) => self.accept(simd, now, &work, shared),
                    Message::Token(token) => {
                        while self.policy.oldest_arrival().is_some() {
                            self.close_oldest(Closing::DrawEnd, shared);
                        }
                        shared.batches.seal_all();
                        self.ending = Some(token);
                    }
                }
            }
        }
        Ok(())
    }

    fn close_oldest(&mut self, why: Closing, shared: &mut Shared) {
        self.policy.close_oldest(
            why,
            &mut Warps { cutter: &mut self.cutter, batches: &mut shared.batches },
        );
    }

    #[inline(always)]
    fn has_timed_out(&self, now: Cycle) -> bool {
        let deadline = self
            .config
            .timeout_cycles
            .and_then(|wait| Some(self.policy.oldest_arrival()? + Cycle::from(wait.get())));
        deadline.is_some_and(|deadline| self.server.waker().has_reached(now, deadline))
    }

    /// Sends what is closed, and returns whether all of it went.
    #[inline(always)]
    fn send_closed(
        &mut self,
        now: Cycle,
        output: &mut Link<WarpMessage>,
        shared: &Shared,
    ) -> Result<bool, SimError> {
        let start = Time::cycles(now);
        while let Some(&warp) = self.cutter.closed.front() {
            if !output.has_room(now, warp.size()) {
                return Ok(false);
            }
            self.cutter.closed.pop_front();
            self.quads_held -= i64::from(warp.quads);
            output.send(start, start, Message::Work(warp));
        }
        if let Some(token) = self.ending.take_if(|_| output.has_room(now, 1)) {
            let state = &shared.draws[token.draw()];
            if self.quads_held != 0 {
                return Err(
                    state.error(format!("the packing policy lost {} quads", self.quads_held))
                );
            } else if self.cutter.broke_order {
                return Err(
                    state.error("the packing policy closed a tile's quads out of order".into())
                );
            }
            if let Some(shader) = &state.fragment {
                let counters = &mut self.cutter.counters[state.index];
                counters.fewest_warps =
                    counters.quads_shaded.div_ceil((shader.code.warp_width / 4).into());
            }
            output.send(start, self.server.free_at(), Message::Token(token));
        }
        Ok(self.ending.is_none())
    }

    #[simd]
    #[inline(never)]
    fn accept<S: Simd>(&mut self, simd: S, now: Cycle, work: &TileQuads, shared: &mut Shared) {
        let state = &shared.draws[self.server.draw()];
        self.serial = self.serial.saturating_add(1);
        self.spans.clear();
        let mut quads = 0;
        if state.plan.per_sample {
            let planes = work.coverage.planes().iter().zip(work.rasterized.planes());
            for (sample, (live, rasterized)) in
                (0..).zip(planes).filter(|(_, (live, _))| !live.is_empty())
            {
                let span = shared.packed.add(work, quad_bits(live), Some(sample), self.serial);
                quads += self.add_span(span, state.index, live, rasterized);
            }
        } else {
            let span = shared.packed.add(work, work.coverage.quads(), None, self.serial);
            quads =
                self.add_span(span, state.index, work.coverage.pixels(), work.rasterized.pixels());
        }
        self.quads_held += i64::from(quads);
        self.charge(work, quads);
        let (code, draw) = (state.fragment().code, state.index);
        let together = if code.executable.runs_alone() { 0 } else { self.batch_lanes };
        self.cutter.shape = Shape {
            draw,
            warp_quads: code.warp_width / 4,
            batch_warps: (together >> code.warp_width.trailing_zeros()).max(1),
            varyings: state.plan.fragment_varyings,
        };
        let warps = &mut Warps { cutter: &mut self.cutter, batches: &mut shared.batches };
        self.policy.accept(now, &work.primitive, &self.spans, warps);
    }

    /// The merger sends a primitive's quads in a tile one by one, and they still count as one pair.
    #[inline(always)]
    fn charge(&mut self, work: &TileQuads, quads: u32) {
        let (pair, taken) = ((work.primitive.sequence, work.tile.index), &mut self.taken);
        if taken.pair != pair {
            *taken = Taken { pair, ..Taken::default() };
        }
        taken.quads += quads;
        let time = (self.config.quads_per_cycle.time_for(taken.quads))
            .max(self.config.primitives_per_cycle.time_for(1));
        self.server.work(time - std::mem::replace(&mut taken.time, time));
    }

    /// Counts a span's lanes, adds it to `self.spans`, and returns how many quads it has.
    #[inline(always)]
    fn add_span(&mut self, span: Span, draw: usize, live: &LaneMask, rasterized: &LaneMask) -> u32 {
        let counters = &mut self.cutter.counters[draw];
        for (word, _) in words_of(span.quads) {
            counters.count_lanes(live.0[word], rasterized.0[word]);
        }
        self.spans.push(span);
        span.count()
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.cutter.counters.report(stats);
        self.policy.report(stats);
        self.server.report(Self::NAME, end, stats);
    }
}
