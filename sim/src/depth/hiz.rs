//! Hi-Z: rejects quads against coarse bounds on the stored depth.

use super::DepthUnit;
use super::hazard::Hazards;
use super::hiz_bounds::{Bounds, Layout, Precision, TILE_QUADS, quarters};
use crate::draw_state::DrawState;
use crate::engine::{Alarm, Cycle, Link, LinkConfig, Load, PowerOfTwo, Rate, Server};
use crate::message::{Message, TileQuads};
use crate::pass::Shared;
use crate::screen::{
    DepthRange, Side, TILE_SIDE, lane_position, lanes_of_quads, occupied_groups, vector_at,
};
use crate::stats::{PerDraw, Stats, declare_counters};
use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;
use fragsim_trace::Compare;
use serde::{Deserialize, Serialize};

/// Hi-Z. Its bounds follow the depth buffer as writes land.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HiZConfig {
    /// Whether it rejects anything.
    pub enabled: bool,
    /// Pixels in the aligned block that shares a bound: 16 is 4×4, 32 is 4×8 and 64 is 8×8.
    pub block_pixels: PowerOfTwo<4, 256>,
    /// Whether a block's bound leaves out the quads that still show the far plane.
    pub masked: bool,
    /// Pixels in the aligned block over which a primitive's nearest depth is taken.
    pub incoming_pixels: PowerOfTwo<4, 256>,
    /// How a bound is stored, or `None` for exactly.
    pub precision: Option<Precision>,
    /// Blocks tested in one cycle.
    pub blocks_per_cycle: Rate,
    /// The link to the fine rasterizer.
    pub output: LinkConfig,
}

declare_counters! {
    pub struct HiZCounters {
        "" {
            /// Fragments to shade that Hi-Z removed.
            fragments_culled_hiz: u64 = "fragments",
        }
        "hiz." {
            /// Pairs of a primitive and a block that it covers a sample of.
            blocks_tested: u64 = "blocks",
            /// Those in which every quad was rejected.
            blocks_rejected: u64 = "blocks",
            /// Quads rejected.
            quads_rejected: u64 = "quads",
            /// Pairs of a primitive and a tile in which every quad was rejected.
            tiles_rejected: u64 = "tiles",
            /// Pairs of a primitive and a tile that were sure to pass, and so read no depth.
            tiles_accepted: u64 = "tiles",
        }
    }
}

pub struct HiZ {
    config: HiZConfig,
    server: Server,
    counters: PerDraw<HiZCounters>,
    hazards: Hazards,
    /// For tests that pass lesser depths, then for those that pass greater ones.
    bounds: [Bounds; 2],
    /// By tile: a range that holds all that is stored there or on its way.
    envelopes: Vec<DepthRange>,
    /// For each quad, the x and y of the first corner of its incoming block.
    corners: [[f32; TILE_QUADS]; 2],
    incoming_size: [f32; 2],
}

impl HiZ {
    pub const NAME: &str = "hiz";

    pub fn new(config: &HiZConfig, alarm: Alarm, shared: &Shared) -> Self {
        let (draws, tiles, incoming) =
            (shared.draws.len(), shared.grid.tiles(), config.incoming_pixels.get() as usize);
        let layout = Layout {
            block_quads: config.block_pixels.get() as usize / 4,
            masked: config.masked,
            precision: config.precision,
        };
        Self {
            config: config.clone(),
            server: Server::new(alarm, draws),
            counters: PerDraw::new(draws),
            hazards: Hazards::default(),
            bounds: [Side::Less, Side::Greater].map(|side| Bounds::new(side, layout, tiles)),
            envelopes: shared
                .depth
                .as_ref()
                .map_or(Vec::new(), |unit| vec![unit.initial_range; tiles]),
            corners: [0, 1].map(|axis| {
                std::array::from_fn(|quad| {
                    lane_position(4 * quad / incoming * incoming)[axis] as f32
                })
            }),
            incoming_size: lane_position(incoming - 1).map(|last| (last + 1) as f32),
        }
    }

    #[simd]
    pub fn tick<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        input: &mut Link<Message<TileQuads>>,
        output: &mut Link<Message<TileQuads>>,
        shared: &mut Shared,
    ) {
        while self.server.peek_into(now, input, output).is_some() {
            let mut message = self.server.take(now, input);
            let state = &shared.draws[message.draw()];
            match (&mut message, state.plan.tests.depth, &mut shared.depth) {
                (Message::EndDraw(_), ..) => self.hazards.end_draw(Some(&state.plan.tests)),
                (Message::Work(work), Some(depth), Some(unit)) if self.config.enabled => {
                    work.is_sure_to_pass = self.accept(work, depth.test, state);
                    if state.plan.placement.hiz {
                        let blocks = occupied_groups(
                            work.coverage.quads(),
                            self.config.block_pixels.get() / 4,
                        )
                        .count_ones();
                        self.server.work(self.config.blocks_per_cycle.time_for(blocks));
                        self.counters[state.index].blocks_tested += u64::from(blocks);
                        let is_settled = shared.depth_finished.get(now)
                            >= self.hazards.depth_settled(depth.test);
                        if is_settled && !work.is_sure_to_pass {
                            let hidden = self.hidden_quads(simd, work, depth.test, unit);
                            if hidden != 0 && !self.reject(work, hidden, blocks, state) {
                                continue;
                            }
                        }
                    }
                }
                _ => {}
            }
            self.server.send(output, message);
        }
    }

    /// Whether the work passes against anything that its tile may hold. It then joins what that is.
    #[inline(always)]
    fn accept(&mut self, work: &TileQuads, test: Compare, state: &DrawState) -> bool {
        let incoming = match state.plan.effects.exports_depth {
            Some(_) => DepthRange::ANY,
            None => work.primitive.planes.depth_range(work.tile, [TILE_SIDE as f32; 2]),
        };
        let envelope = &mut self.envelopes[work.tile.index as usize];
        let passes = match test {
            Compare::Less | Compare::LessEqual => test.passes(incoming.far, envelope.near),
            Compare::Greater | Compare::GreaterEqual => test.passes(incoming.near, envelope.far),
            _ => false,
        };
        if state.plan.tests.writes_depth() {
            *envelope = DepthRange {
                near: envelope.near.min(incoming.near),
                far: envelope.far.max(incoming.far),
            };
        }
        self.counters[state.index].tiles_accepted += u64::from(passes);
        passes
    }

    #[inline(always)]
    fn hidden_quads<S: Simd>(
        &mut self,
        simd: S,
        work: &TileQuads,
        test: Compare,
        unit: &mut DepthUnit,
    ) -> u64 {
        let quads = work.coverage.quads();
        let sides: &[Side] = match test {
            Compare::Less | Compare::LessEqual => &[Side::Less],
            Compare::Greater | Compare::GreaterEqual => &[Side::Greater],
            Compare::Equal => &[Side::Less, Side::Greater],
            Compare::Never => return quads,
            Compare::NotEqual | Compare::Always => return 0,
        };
        let mut hidden = 0;
        for &side in sides {
            let mut nearest = [f32x16::splat(simd, 0.0); 4];
            for quarter in quarters(quads) {
                let corners = [
                    vector_at(simd, &self.corners[0], 16 * quarter),
                    vector_at(simd, &self.corners[1], 16 * quarter),
                ];
                nearest[quarter] = work.primitive.planes.nearest_depth(
                    work.tile,
                    corners,
                    self.incoming_size,
                    side,
                );
            }
            let ties_fail = matches!(test, Compare::Less | Compare::Greater);
            hidden |=
                self.bounds[side as usize].hidden(work.tile, quads, &nearest, ties_fail, unit);
        }
        hidden
    }

    /// Removes some quads, and returns whether any are left.
    #[inline(always)]
    fn reject(
        &mut self,
        work: &mut TileQuads,
        hidden: u64,
        blocks: u32,
        state: &DrawState,
    ) -> bool {
        let (fragments, left) =
            (state.invocations(&work.coverage), work.coverage.quads() & !hidden);
        let counters = &mut self.counters[state.index];
        counters.fragments_culled_hiz += fragments;
        counters.quads_rejected += u64::from(hidden.count_ones());
        counters.blocks_rejected += u64::from(
            blocks - occupied_groups(left, self.config.block_pixels.get() / 4).count_ones(),
        );
        counters.tiles_rejected += u64::from(left == 0);
        if left != 0 {
            let kept = lanes_of_quads(left);
            work.coverage.update(|_, plane| plane & kept);
            counters.fragments_culled_hiz -= state.invocations(&work.coverage);
        }
        left != 0
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        if self.config.enabled {
            self.counters.report(stats);
            self.server.report(Self::NAME, end, stats);
        }
    }
}
