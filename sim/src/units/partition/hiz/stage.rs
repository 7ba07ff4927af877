//! The Hi-Z stage: it tests work against the bounds, and has them updated.

use super::{
    ByQuad, FeedbackConfig, Forward, HiZConfig, TILE_QUADS, Update, buffer_hides_any, farthest,
    quarters, recompute,
};
use crate::engine::{Cycle, Link, Payload, Server, Waker};
use crate::gpu::Shared;
use crate::probe::Fate;
use crate::stats::{PerDraw, Stats, declare_counters};
use crate::units::partition::backend::Hazards;
use crate::work::screen::{
    DepthBuffer, DepthRange, DepthUnit, Groups, Side, TILE_SIDE, Tile, lane_position,
    lanes_of_quads, occupied_groups, set_bits, store_at, vector_at,
};
use crate::work::{DrawState, Message, TileMessage, TileQuads, Token, look_ahead};
use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;
use fragsim_trace::{Compare, DepthState};

declare_counters! {
    pub struct HiZCounters {
        "" {
            /// Fragments to shade that Hi-Z removed.
            fragments_culled_hiz: u64 = "fragments",
        }
        "hiz." {
            /// Tests of a primitive against a block that it covers a sample of, at any level.
            blocks_tested: u64 = "blocks",
            /// Blocks of the finest level in which every quad was rejected.
            blocks_rejected: u64 = "blocks",
            /// Quads rejected.
            quads_rejected: u64 = "quads",
            /// Pairs of a primitive and a tile in which every quad was rejected.
            tiles_rejected: u64 = "tiles",
            /// Pairs of a primitive and a tile that were sure to pass. They read no depth, unless
            /// there is a stencil test.
            tiles_accepted: u64 = "tiles",
            /// Times that a tile's bounds were dropped, as a write might move depth past them.
            invalidations: u64 = "tiles",
            /// Times that feedback found a tile's bounds again from the depth buffer.
            recomputations: u64 = "tiles",
        }
    }
}

/// How far a tile's bounds can be trusted.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    /// They say nothing.
    Invalid,
    /// They count as recomputed, but the host has put that off until they could reject something.
    Owed,
    Valid,
}

/// All that is kept for tests on one side. It is empty if the pass has none.
struct Bounds {
    /// By tile.
    tiles: Vec<ByQuad>,
    status: Vec<Status>,
    forward: Forward,
}

pub struct HiZ {
    config: HiZConfig,
    server: Server,
    counters: PerDraw<HiZCounters>,
    hazards: Hazards,
    /// By [`Side`].
    bounds: [Bounds; 2],
    /// By tile: a range that holds all that is stored there or on its way.
    envelopes: Vec<DepthRange>,
    /// By tile: whether it still has to learn what an earlier pass left. It is empty after a clear.
    is_inherited: Vec<bool>,
    /// For each quad, the x and y of the first corner of its incoming block.
    corners: [ByQuad; 2],
    incoming_size: [f32; 2],
    /// For each quad of the work being tested, the nearest that it can be.
    nearest: ByQuad,
}

/// The sides on which a test can fail.
fn sides(test: Compare) -> impl Iterator<Item = Side> {
    Side::BOTH
        .into_iter()
        .filter(move |&side| test == Compare::Equal || Side::of(test) == Some(side))
}

impl HiZ {
    pub const NAME: &str = "hiz";

    pub fn new(config: &HiZConfig, waker: Waker, shared: &Shared) -> Self {
        let (config, draws) = (config.effective(), shared.draws.len());
        let initial = shared.depth.as_ref().map_or(DepthRange::ANY, |unit| unit.initial_range);
        let tests = || {
            shared
                .draws
                .iter()
                .filter(|_| config.enabled)
                .filter_map(|state| state.plan.tests.depth)
        };
        let bounds = Side::BOTH.map(|side| {
            let tiles = if tests().any(|depth| sides(depth.test).any(|tested| tested == side)) {
                shared.grid.tiles()
            } else {
                0
            };
            let start = [config.round(initial.along(side)[1], side); _];
            Bounds {
                tiles: vec![start; tiles],
                status: vec![Status::Valid; tiles],
                forward: Forward::new(side, shared.grid),
            }
        });
        let incoming = config.incoming_pixels.get() as usize;
        Self {
            server: Server::new(waker, draws),
            counters: PerDraw::new(draws),
            hazards: Hazards::default(),
            bounds,
            envelopes: vec![initial; tests().next().map_or(0, |_| shared.grid.tiles())],
            is_inherited: match &shared.depth {
                Some(unit) if unit.buffer.cleared_to.is_none() => vec![true; shared.grid.tiles()],
                _ => Vec::new(),
            },
            corners: [0, 1].map(|axis| {
                std::array::from_fn(|quad| {
                    lane_position(4 * quad / incoming * incoming)[axis] as f32
                })
            }),
            incoming_size: lane_position(incoming - 1).map(|last| (last + 1) as f32),
            nearest: [0.0; _],
            config,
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
        while self.server.peek_into(now, input, output).is_some() {
            let head = self.server.start(now, input);
            let (state, mut size) = (&shared.draws[head.draw as usize], head.size);
            match (head.message_mut(), state.plan.tests.depth) {
                (Message::Token(Token::EndDraw(_)), _) => {
                    self.hazards.end_draw(Some(&state.plan.tests))
                }
                (Message::Work(work), Some(depth)) if self.config.enabled => {
                    size = self.filter(simd, now, work, depth, state, shared);
                    look_ahead(input, true);
                }
                _ => {}
            }
            match size {
                0 => _ = input.pop(now),
                _ => self.server.forward(now, input, output, size),
            }
        }
    }

    /// Removes what is sure to fail, and returns how many quads are left.
    #[simd]
    #[inline(never)]
    fn filter<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        work: &mut TileQuads,
        depth: DepthState,
        state: &DrawState,
        shared: &mut Shared,
    ) -> u32 {
        let Some(unit) = &mut shared.depth else { return work.size() };
        if self.is_inherited.get_mut(work.tile.index as usize).is_some_and(std::mem::take) {
            self.inherit(simd, work.tile, &unit.buffer);
        }
        work.is_sure_to_pass = self.accept(work, depth.test, state);
        if state.plan.placement.hiz {
            let is_settled =
                shared.depth_finished.get(now) >= self.hazards.depth_settled(depth.test);
            let hidden = self.test(simd, now, work, depth.test, is_settled, unit);
            if let Some(probes) = shared.probes {
                probes.culled(work, hidden, Fate::CulledHiz);
            }
            if hidden != 0 && !self.reject(work, hidden, state) {
                return 0;
            }
        }
        if depth.write {
            self.note_write(now, work, state, shared.grid.samples);
        }
        work.size()
    }

    /// Starts a tile from the depth that it was loaded with, at no cost, as hardware keeps its bounds
    /// between passes. Feedback finds its own bounds.
    #[simd]
    #[inline(never)]
    fn inherit<S: Simd>(&mut self, simd: S, tile: Tile, buffer: &DepthBuffer) {
        let index = tile.index as usize;
        let far = farthest(simd, buffer, tile, Side::Less);
        self.envelopes[index] =
            DepthRange { near: -farthest(simd, buffer, tile, Side::Greater), far };
        for (side, bounds) in Side::BOTH.into_iter().zip(&mut self.bounds) {
            if !bounds.tiles.is_empty() && !matches!(self.config.update, Update::Feedback(_)) {
                bounds.tiles[index] =
                    recompute(simd, buffer, tile, side, &self.config, FeedbackConfig::default());
            }
        }
    }

    /// Whether the work passes against anything that its tile may hold. It then joins what that is.
    #[inline(always)]
    fn accept(&mut self, work: &TileQuads, test: Compare, state: &DrawState) -> bool {
        let incoming = match state.plan.effects.exports_depth {
            Some(_) => DepthRange::ANY,
            None => work.primitive.planes.depth_range(work.tile, [0; 2], [TILE_SIDE; 2]),
        };
        let envelope = &mut self.envelopes[work.tile.index as usize];
        let passes = match Side::of(test) {
            Some(Side::Less) => test.passes(incoming.far, envelope.near),
            Some(Side::Greater) => test.passes(incoming.near, envelope.far),
            None => false,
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

    /// The quads that are sure to fail. Unless `is_settled`, writes on their way may still move
    /// stored depth past what the buffer shows.
    #[inline(always)]
    fn test<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        work: &TileQuads,
        test: Compare,
        is_settled: bool,
        unit: &mut DepthUnit,
    ) -> u64 {
        let (tile, quads, draw) = (work.tile, work.coverage.quads(), work.draw());
        let mut hidden = if test == Compare::Never { quads } else { 0 };
        for side in sides(test) {
            let (bounds, index) = (&mut self.bounds[side as usize], tile.index as usize);
            let delay = Cycle::from(self.config.update_delay_cycles.get());
            match self.config.update {
                Update::Feedback(feedback) if is_settled => {
                    let is_due = |changed: Cycle| changed + delay <= now;
                    if unit
                        .changed_at(tile, side)
                        .map_or(bounds.status[index] == Status::Invalid, is_due)
                    {
                        unit.mark_seen(tile, side);
                        bounds.status[index] = Status::Owed;
                        self.counters[draw].recomputations += 1;
                        self.server.work(feedback.recompute_cycles.time());
                    }
                }
                Update::Feedback(_) => continue,
                _ => bounds.forward.catch_up(now, &mut bounds.tiles, &self.config),
            }
            if work.is_sure_to_pass && delay == 0 || bounds.status[index] == Status::Invalid {
                continue;
            }
            for quarter in quarters(quads) {
                let corners = [
                    vector_at(simd, &self.corners[0], 16 * quarter),
                    vector_at(simd, &self.corners[1], 16 * quarter),
                ];
                store_at(
                    work.primitive.planes.nearest_depth::<S>(
                        tile,
                        corners,
                        self.incoming_size,
                        side,
                    ),
                    &mut self.nearest,
                    16 * quarter,
                );
            }
            if let (Status::Owed, Update::Feedback(feedback)) =
                (bounds.status[index], self.config.update)
            {
                if delay == 0
                    && !buffer_hides_any(simd, &unit.buffer, tile, side, quads, &self.nearest)
                {
                    continue;
                }
                bounds.tiles[index] =
                    recompute(simd, &unit.buffer, tile, side, &self.config, feedback);
                bounds.status[index] = Status::Valid;
            }
            for quarter in quarters(quads) {
                let nearest: f32x16<S> = vector_at(simd, &self.nearest, 16 * quarter);
                let bound: f32x16<S> = vector_at(simd, &bounds.tiles[index], 16 * quarter);
                let fails = if matches!(test, Compare::Less | Compare::Greater) {
                    nearest.simd_ge(bound)
                } else {
                    nearest.simd_gt(bound)
                };
                hidden |= fails.to_bitmask() << (16 * quarter) & quads;
            }
        }
        let tests = self.count_tests(quads, hidden);
        self.server.work(self.config.blocks_per_cycle.time_for(tests));
        self.counters[draw].blocks_tested += u64::from(tests);
        hidden
    }

    /// The blocks that a walk from the coarsest level tests. It stops at a block that is all hidden.
    #[inline(always)]
    fn count_tests(&self, quads: u64, hidden: u64) -> u32 {
        let (mut open, mut tests) = (quads, 0);
        for level in (1..self.config.levels.get()).rev() {
            let size = (self.config.block_quads() << (2 * level)).min(TILE_QUADS);
            tests += occupied_groups(open, size as u32).count_ones();
            let survives = set_bits(occupied_groups(open & !hidden, size as u32));
            open &=
                survives.fold(0, |blocks, first| blocks | Groups::of(size as u32).bits_from(first));
        }
        tests + occupied_groups(open, self.config.block_quads() as u32).count_ones()
    }

    /// Removes some quads, and returns whether any are left.
    #[inline(always)]
    fn reject(&mut self, work: &mut TileQuads, hidden: u64, state: &DrawState) -> bool {
        let (fragments, left) =
            (state.invocations(&work.coverage), work.coverage.quads() & !hidden);
        let blocks = |quads: u64| {
            u64::from(occupied_groups(quads, self.config.block_quads() as u32).count_ones())
        };
        let counters = &mut self.counters[state.index];
        counters.fragments_culled_hiz += fragments;
        counters.quads_rejected += u64::from(hidden.count_ones());
        counters.blocks_rejected += blocks(work.coverage.quads()) - blocks(left);
        counters.tiles_rejected += u64::from(left == 0);
        if left != 0 {
            let kept = lanes_of_quads(left);
            work.coverage.update(|_, plane| plane & kept);
            counters.fragments_culled_hiz -= state.invocations(&work.coverage);
        }
        left != 0
    }

    /// Drops the bounds that the work's writes may pass, and lets a forward rule tighten the others.
    #[inline(always)]
    fn note_write(&mut self, now: Cycle, work: &TileQuads, state: &DrawState, samples: usize) {
        let (index, is_forward) =
            (work.tile.index as usize, !matches!(self.config.update, Update::Feedback(_)));
        for (side, bounds) in Side::BOTH
            .into_iter()
            .zip(&mut self.bounds)
            .filter(|(_, bounds)| !bounds.tiles.is_empty())
        {
            if state.plan.tests.moves_away_from(side) {
                if std::mem::replace(&mut bounds.status[index], Status::Invalid) != Status::Invalid
                {
                    self.counters[state.index].invalidations += 1;
                    bounds.tiles[index] = [f32::INFINITY; _];
                    bounds.forward.invalidate(work.tile);
                }
            } else if is_forward && state.plan.certain_side(state.draw, samples) == Some(side) {
                bounds.status[index] = Status::Valid;
                bounds.forward.catch_up(now, &mut bounds.tiles, &self.config);
                bounds.forward.add(now + Cycle::from(self.config.update_delay_cycles.get()), work);
            }
        }
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        if self.config.enabled {
            self.counters.report(stats);
            self.server.report(Self::NAME, end, stats);
        }
    }
}
