//! Tracks, for each tile, the depth and stencil tests that are still to come.

use crate::engine::{Cycle, Payload, Waker};
use crate::work::in_flight::Span;
use crate::work::screen::{ByTile, Side, quad_bits};
use crate::work::{DrawState, Tests, TileQuads, When};
use fragsim_trace::Compare;
use std::collections::VecDeque;

/// Which draws have stencil writes on their way.
#[derive(Clone, Copy, Default, PartialEq)]
enum StencilWriters {
    #[default]
    None,
    One(usize),
    Several,
}

/// The work of one tile that lies between the early test and the late one, which will test it.
#[derive(Clone, Copy, Default)]
struct Pending {
    /// How many quads, each sample's apart under per-sample shading.
    count: u32,
    /// Where in the tile any of them lay, since there last were none.
    quads: u64,
    /// By [`Side`]: whether their writes may let more pass on that side.
    moves: [bool; 2],
    stencil: StencilWriters,
    is_awaited: bool,
}

#[derive(Default)]
pub struct Hazards {
    pending: ByTile<Pending>,
    /// By [`Side`]: messages between Hi-Z and the early test whose writes may let more pass on it.
    moving: ByTile<[u32; 2]>,
    /// The sides on which Hi-Z keeps bounds, and so counts those messages.
    pub watched_sides: [bool; 2],
    /// The tiles that the early test waited for, and whose late tests have all finished.
    pub cleared_tiles: VecDeque<u32>,
    /// Ends of draws that have left the early stage and not yet the late one.
    pub draws_in_flight: u32,
    /// Whether the early test waits for all of those.
    pub awaits_drain: bool,
    /// Wakes the early test.
    pub early_depth: Option<Waker>,
}

impl Hazards {
    pub fn begin_pass(&mut self) {
        self.pending.clear();
        self.moving.clear();
    }

    /// Some work has left Hi-Z or, with a `change` of −1, the early test.
    #[inline(always)]
    pub fn count_moving(&mut self, tile: u32, tests: &Tests, change: i32) {
        for side in Side::BOTH {
            if self.watched_sides[side as usize] && tests.moves_away_from(side) {
                let count = &mut self.moving.at(tile)[side as usize];
                *count = count.saturating_add_signed(change);
            }
        }
    }

    /// Whether no write on its way can move a tile's depth past what the buffer shows on one side.
    #[inline(always)]
    pub fn is_settled(&mut self, tile: u32, side: Side) -> bool {
        self.moving.at(tile)[side as usize] == 0 && !self.pending.at(tile).moves[side as usize]
    }

    /// Whether an early test of some work must wait for late tests of its pixels. If so, the tile
    /// joins `cleared_tiles` once they have finished.
    #[inline(always)]
    pub fn must_wait(&mut self, work: &TileQuads, state: &DrawState) -> bool {
        let (pending, plan) = (self.pending.at(work.tile_slot), &state.plan);
        if pending.quads & work.coverage.quads() == 0 || plan.placement.reject != When::Early {
            return false;
        }
        // What passes is tested again if the draw tests late, so then only writes that could undo
        // a rejection matter. Those of its own draw cannot.
        let must_wait = !plan.placement.tests_late()
            || plan.tests.depth.is_some_and(|depth| match Side::of(depth.test) {
                Some(side) => pending.moves[side as usize],
                None => {
                    !matches!(depth.test, Compare::Never | Compare::Always)
                        && pending.moves != [false; 2]
                }
            })
            || plan.tests.stencil.is_some()
                && ![StencilWriters::None, StencilWriters::One(state.number)]
                    .contains(&pending.stencil);
        pending.is_awaited |= must_wait;
        must_wait
    }

    /// Some work has left the early stage, to be tested late.
    #[inline(always)]
    pub fn add_late(&mut self, work: &TileQuads, state: &DrawState) {
        let (pending, tests) = (self.pending.at(work.tile_slot), &state.plan.tests);
        pending.quads |= work.coverage.quads();
        pending.count += match state.plan.per_sample {
            true => work.coverage.planes().iter().map(|plane| quad_bits(plane).count_ones()).sum(),
            false => work.size(),
        };
        for side in Side::BOTH {
            pending.moves[side as usize] |= tests.moves_away_from(side);
        }
        if tests.writes_stencil() && pending.stencil != StencilWriters::One(state.number) {
            pending.stencil = match pending.stencil {
                StencilWriters::None => StencilWriters::One(state.number),
                _ => StencilWriters::Several,
            };
        }
    }

    /// The late stage has tested a span.
    #[inline(always)]
    pub fn finish_late(&mut self, now: Cycle, span: &Span) {
        let pending = self.pending.at(span.tile);
        pending.count -= span.count();
        if pending.count == 0 && std::mem::take(pending).is_awaited {
            self.cleared_tiles.push_back(span.tile);
            self.wake_early_depth(now);
        }
    }

    /// The end of a draw has reached the late stage.
    pub fn finish_draw(&mut self, now: Cycle) {
        self.draws_in_flight -= 1;
        if self.draws_in_flight == 0 && std::mem::take(&mut self.awaits_drain) {
            self.wake_early_depth(now);
        }
    }

    fn wake_early_depth(&self, now: Cycle) {
        self.early_depth.iter().for_each(|waker| waker.wake_at(now + 1));
    }
}
