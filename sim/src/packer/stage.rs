//! The packer as a stage: it feeds the policy, and sends on the warps that the policy closes.

use super::policy::{Packing, PackingPolicy, Setting};
use super::warps::{Closing, Warps};
use crate::SimError;
use crate::draw_state::DrawState;
use crate::engine::{Alarm, Count, Cycle, Link, LinkConfig, Load, Rate, Server, Time, Within};
use crate::message::{Mark, Message, Span, TileMessage, TileQuads, WarpMessage};
use crate::pass::Shared;
use crate::screen::{MAX_SAMPLES, bits_at, quad_bits};
use crate::stats::Stats;
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::LaneMask;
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

pub struct Packer {
    config: PackerConfig,
    server: Server,
    policy: Box<dyn Packing>,
    warps: Warps,
    spans: Vec<Span>,
    /// A mark that follows the closed warps.
    ending: Option<Mark>,
    /// Quads taken, less those that have left.
    quads_held: i64,
    serial: u32,
}

impl Packer {
    pub const NAME: &str = "packer";

    pub fn new(config: &PackerConfig, alarm: Alarm, shared: &Shared) -> Self {
        let (draws, tiles) = (shared.draws.len(), shared.grid.tiles());
        Self {
            config: config.clone(),
            server: Server::new(alarm, draws),
            policy: config.policy.build(Setting { draws, tiles }),
            warps: Warps::new(config.max_primitives.get(), draws, tiles),
            spans: Vec::new(),
            ending: None,
            quads_held: 0,
            serial: 0,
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
        self.warps.spare.append(&mut shared.retired_warps);
        while self.send_closed(now, output, shared)? {
            if self.has_timed_out(now) {
                self.policy.close_oldest(Closing::Timeout, &mut self.warps);
            } else if self.server.peek(now, input).is_none() {
                break;
            } else {
                match self.server.take(now, input) {
                    Message::Work(work) => self.accept(now, &work, &shared.draws[work.draw()]),
                    Message::Mark(mark) => {
                        while self.policy.oldest_arrival().is_some() {
                            self.policy.close_oldest(Closing::DrawEnd, &mut self.warps);
                        }
                        self.ending = Some(mark);
                    }
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn has_timed_out(&self, now: Cycle) -> bool {
        let deadline = self
            .config
            .timeout_cycles
            .and_then(|wait| Some(self.policy.oldest_arrival()? + Cycle::from(wait.get())));
        deadline.is_some_and(|deadline| self.server.alarm().has_reached(now, deadline))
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
        while let Some(warp) =
            self.warps.closed.pop_front_if(|warp| output.has_room(now, warp.quads))
        {
            self.quads_held -= i64::from(warp.quads);
            output.send(start, start, Message::Work(warp));
        }
        if let Some(mark) =
            self.ending.take_if(|_| self.warps.closed.is_empty() && output.has_room(now, 1))
        {
            let state = &shared.draws[mark.draw()];
            if self.quads_held != 0 {
                return Err(
                    state.error(format!("the packing policy lost {} quads", self.quads_held))
                );
            } else if self.warps.broke_order {
                return Err(
                    state.error("the packing policy closed a tile's quads out of order".into())
                );
            }
            if let Some(shader) = &state.fragment {
                let counters = &mut self.warps.counters[state.index];
                counters.fewest_warps =
                    counters.quads_shaded.div_ceil((shader.code.warp_width / 4).into());
            }
            output.send(start, self.server.free_at(), Message::Mark(mark));
        }
        Ok(self.warps.closed.is_empty() && self.ending.is_none())
    }

    #[inline(always)]
    fn accept(&mut self, now: Cycle, work: &TileQuads, state: &DrawState) {
        let before = self.warps.counters[state.index].quads_shaded;
        self.serial = self.serial.saturating_add(1);
        if state.plan.per_sample {
            for (sample, plane) in work.coverage.planes().iter().enumerate() {
                self.add_spans(work, plane, quad_bits(plane), Some(sample as u8));
            }
        } else {
            self.add_spans(work, work.coverage.pixels(), work.coverage.quads(), None);
        }
        let quads = (self.warps.counters[state.index].quads_shaded - before) as u32;
        self.quads_held += i64::from(quads);
        self.server.work(
            self.config
                .quads_per_cycle
                .time_for(quads)
                .max(self.config.primitives_per_cycle.time_for(1)),
        );
        (self.warps.warp_quads, self.warps.varyings) =
            (state.warp_width() / 4, state.plan.varyings as u32);
        self.policy.accept(now, &mut self.spans, &mut self.warps);
    }

    /// Counts the quads that `live` touches, and adds them to `self.spans`.
    #[inline(always)]
    fn add_spans(&mut self, work: &TileQuads, live: &LaneMask, mut quads: u64, sample: Option<u8>) {
        let counters = &mut self.warps.counters[work.draw()];
        let rasterized = sample.map_or(work.rasterized.pixels(), |sample| {
            &work.rasterized.planes()[usize::from(sample)]
        });
        for (&live, &rasterized) in live.0.iter().zip(&rasterized.0).filter(|(live, _)| **live != 0)
        {
            counters.count_lanes(live, rasterized);
        }
        while quads != 0 {
            let first = quads.trailing_zeros();
            let count = (quads >> first).trailing_ones().min(4);
            quads &= !(((1 << count) - 1) << first);
            let (first_lane, lanes) = (4 * first as usize, u16::MAX >> (16 - 4 * count));
            let mut coverage = [0; MAX_SAMPLES];
            let live = bits_at(live, first_lane) & lanes;
            match (sample, work.coverage.planes()) {
                (Some(sample), _) => coverage[usize::from(sample)] = live,
                (None, [_]) => coverage[0] = live,
                (None, planes) => coverage
                    .iter_mut()
                    .zip(planes)
                    .for_each(|(bits, plane)| *bits = bits_at(plane, first_lane) & lanes),
            }
            let primitive = work.primitive.clone();
            self.spans.push(Span {
                primitive,
                tile: work.tile,
                first_lane: first_lane as u8,
                quads: count as u8,
                sample,
                is_sure_to_pass: work.is_sure_to_pass,
                merged: work.merged.clone(),
                serial: self.serial,
                live,
                coverage,
            });
        }
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.warps.counters.report(stats);
        self.policy.report(stats);
        self.server.report(Self::NAME, end, stats);
    }
}
