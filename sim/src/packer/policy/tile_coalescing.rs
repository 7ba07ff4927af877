//! Quads wait for others of their tile, as in NVIDIA's GPUs.

use super::{Closing, Packing, Setting, Warps};
use crate::engine::{Count, Cycle, Within};
use crate::geometry::Primitive;
use crate::message::Span;
use crate::stats::{Counter, CounterSet, PerDraw, Stats, declare_counters};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// Collects quads by 16×16 tile. A warp holds quads of one tile.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TileCoalescing {
    /// Tiles that collect at once. One more closes the one that opened first.
    pub open_tiles: Within<1, 4096>,
    /// Quads that a tile holds. A primitive whose quads do not fit closes it.
    pub tile_quads: Count,
    /// Scalars that a core holds for a tile's triangles at once: the varyings and one more for each.
    /// The triangles past them start a new warp. `None` is no limit.
    pub attribute_words: Option<Count>,
    /// A tile closes once this many more triangles have left setup. `None` is never.
    pub max_age_triangles: Option<Count>,
    /// Every tile closes each time that a draw has submitted this many more triangles. `None` is never.
    pub flush_triangles: Option<Count>,
}

impl Default for TileCoalescing {
    fn default() -> Self {
        Self {
            open_tiles: Within::new(32),
            tile_quads: Count::new(128),
            attribute_words: None,
            max_age_triangles: None,
            flush_triangles: None,
        }
    }
}

declare_counters! {
    struct Counters {
        "packer." {
            /// Tiles that `TileCoalescing` opened.
            tiles_opened: u64 = "tiles",
        }
    }
}

impl TileCoalescing {
    pub(super) const COUNTERS: &[Counter] = Counters::COUNTERS;

    pub(super) fn build(&self, setting: Setting) -> impl Packing + use<> {
        Bins {
            config: self.clone(),
            open: VecDeque::new(),
            is_open: vec![false; setting.tiles],
            spare: Vec::new(),
            next_flush: 0,
            counters: PerDraw::new(setting.draws),
        }
    }
}

struct Bin {
    tile: usize,
    since: Cycle,
    /// The sequence number of its first primitive.
    opened_by: u64,
    quads: u32,
    spans: Vec<Span>,
}

struct Bins {
    config: TileCoalescing,
    /// In the order in which they opened.
    open: VecDeque<Bin>,
    /// By tile.
    is_open: Vec<bool>,
    spare: Vec<Vec<Span>>,
    /// The count of submitted triangles at which every tile next closes.
    next_flush: u64,
    counters: PerDraw<Counters>,
}

impl Bins {
    fn close(&mut self, at: usize, why: Closing, warps: &mut Warps) {
        let Some(mut bin) = self.open.remove(at) else { return };
        self.is_open[bin.tile] = false;
        let most = self
            .config
            .attribute_words
            .map_or(usize::MAX, |words| (words.get() / (warps.varyings() + 1)).max(1) as usize);
        while bin.spans.len() > most {
            let spans: usize =
                bin.spans.chunk_by(Span::continues).take(most).map(<[Span]>::len).sum();
            if spans == bin.spans.len() {
                break;
            }
            let mut run = self.spare.pop().unwrap_or_default();
            run.extend(bin.spans.drain(..spans));
            warps.close(&mut run, Closing::PrimitiveLimit);
            self.spare.push(run);
        }
        warps.close(&mut bin.spans, why);
        self.spare.push(bin.spans);
    }

    /// Closes the tiles that are too old by the time that `primitive` comes.
    fn close_expired(&mut self, primitive: &Primitive, warps: &mut Warps) {
        let mut flushes = false;
        if let Some(period) = self.config.flush_triangles.map(|period| u64::from(period.get()))
            && !(self.next_flush.saturating_sub(period)..self.next_flush)
                .contains(&primitive.submitted)
        {
            (self.next_flush, flushes) = ((primitive.submitted + 1).next_multiple_of(period), true);
        }
        let max_age = self.config.max_age_triangles.map_or(u64::MAX, |age| age.get().into());
        while self
            .open
            .front()
            .is_some_and(|bin| flushes || primitive.sequence.abs_diff(bin.opened_by) >= max_age)
        {
            self.close(0, Closing::Timeout, warps);
        }
    }

    fn find(&self, tile: usize) -> Option<usize> {
        self.is_open[tile].then(|| self.open.iter().rposition(|bin| bin.tile == tile)).flatten()
    }
}

impl Packing for Bins {
    fn accept(&mut self, now: Cycle, spans: &mut Vec<Span>, warps: &mut Warps) {
        let (tile, capacity) = (spans[0].tile.index as usize, self.config.tile_quads.get());
        let quads: u32 = spans.iter().map(|span| u32::from(span.quads)).sum();
        let sequence = spans[0].primitive.sequence;
        self.close_expired(&spans[0].primitive, warps);
        let mut found = self.find(tile);
        if let Some(at) = found.take_if(|at| self.open[*at].quads + quads > capacity) {
            self.close(at, Closing::NoRoom, warps);
        }
        let at = found.unwrap_or_else(|| {
            if self.open.len() == self.config.open_tiles.get() as usize {
                self.close(0, Closing::Evicted, warps);
            }
            self.counters[spans[0].primitive.draw].tiles_opened += 1;
            self.is_open[tile] = true;
            self.open.push_back(Bin {
                tile,
                since: now,
                opened_by: sequence,
                quads: 0,
                spans: self.spare.pop().unwrap_or_default(),
            });
            self.open.len() - 1
        });
        let bin = &mut self.open[at];
        bin.quads += quads;
        bin.spans.append(spans);
        if bin.quads >= capacity {
            self.close(at, Closing::NoRoom, warps);
        }
    }

    fn oldest_arrival(&self) -> Option<Cycle> {
        self.open.front().map(|bin| bin.since)
    }

    fn close_oldest(&mut self, why: Closing, warps: &mut Warps) {
        self.close(0, why, warps);
    }

    fn report(&self, stats: &mut [Stats]) {
        self.counters.report(stats);
    }
}
