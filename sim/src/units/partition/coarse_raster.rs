//! The coarse rasterizer, which walks the tiles that a triangle touches.
//!
//! The host finds each tile's exact coverage here, so that fragments count even where Hi-Z rejects
//! them. The fine rasterizer is charged the time for it.

use crate::engine::{Cycle, Link, LinkConfig, Payload, Rate, Server, Waker, prefetch};
use crate::gpu::Shared;
use crate::stats::{PerDraw, Stats, declare_counters};
use crate::work::geometry::{Placed, PrimitiveRef, cover};
use crate::work::screen::{PixelBounds, TILE_SIDE, Tile};
use crate::work::{Message, TileMessage, TileQuads};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::LaneMask;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The coarse rasterizer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CoarseRasterConfig {
    /// Pairs of a triangle and a 16×16 tile that it touches, visited in one cycle.
    pub tiles_per_cycle: Rate,
    /// The link to Hi-Z.
    pub output: LinkConfig,
}

declare_counters! {
    pub struct CoarseRasterCounters {
        "" {
            /// Pairs of a pixel and a primitive with a covered sample, before any depth or stencil
            /// test. It is exact, also where Hi-Z rejects them.
            fragments_rasterized: u64 = "fragments",
            /// Pixels that any primitive of the pass covered, each counted for the first draw that did.
            pixels_touched: u64 = "pixels",
            /// Rasterized fragments of draws that need their shader. From here on a fragment is
            /// one invocation, so a sample under per-sample shading.
            fragments_to_shade: u64 = "fragments",
        }
        "coarse_raster." {
            /// Pairs of a triangle and a tile that it touches.
            tiles: u64 = "tiles",
            /// Those in which it covers no sample.
            tiles_empty: u64 = "tiles",
        }
    }
}

/// The walk over one triangle's tiles, in rows.
struct Walk {
    primitive: PrimitiveRef,
    arrival: Cycle,
    columns: Range<u32>,
    /// The rows still to do.
    rows: Range<u32>,
    column: u32,
    /// Whether the triangle has touched a tile of this row yet.
    entered_row: bool,
}

impl Walk {
    #[inline(always)]
    fn new(Placed { primitive, window }: Placed, arrival: Cycle) -> Self {
        let [columns, rows] = primitive.bounds.intersect(window).cells([TILE_SIDE; 2]);
        Self { primitive, arrival, column: columns.start, columns, rows, entered_row: false }
    }

    #[inline(always)]
    fn next_tile(&mut self, shared: &Shared) -> Option<Tile> {
        while !self.rows.is_empty() {
            let tile = shared.grid.tile(self.column, self.rows.start);
            let touches =
                self.primitive.is_small || self.primitive.may_touch(PixelBounds::of(tile));
            // A triangle is convex, so a row that it has left holds no more of it.
            if self.column + 1 == self.columns.end || self.entered_row && !touches {
                (self.column, self.entered_row) = (self.columns.start, false);
                self.rows.start += 1;
            } else {
                (self.column, self.entered_row) = (self.column + 1, touches);
            }
            if touches {
                return Some(tile);
            }
        }
        None
    }
}

pub struct CoarseRaster {
    config: CoarseRasterConfig,
    server: Server,
    counters: PerDraw<CoarseRasterCounters>,
    walk: Option<Walk>,
    /// The walk's next tile, which waits for room, with its quads if it has any.
    found: Option<Option<Box<TileQuads>>>,
    /// By tile.
    touched: Vec<LaneMask>,
}

impl CoarseRaster {
    pub const NAME: &str = "coarse_raster";

    pub fn new(config: &CoarseRasterConfig, waker: Waker, shared: &Shared) -> Self {
        let draws = shared.draws.len();
        Self {
            config: config.clone(),
            server: Server::new(waker, draws),
            counters: PerDraw::new(draws),
            walk: None,
            found: None,
            touched: vec![LaneMask::NONE; shared.grid.tiles()],
        }
    }

    #[simd]
    pub fn tick<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        input: &mut Link<Message<Placed>>,
        output: &mut Link<TileMessage>,
        shared: &Shared,
    ) {
        loop {
            let Some(walk) = &mut self.walk else {
                if self.server.peek_into(now, input, output).is_none() {
                    return;
                }
                if let Some(Message::Work(placed)) = input.behind(2) {
                    placed.primitive.prefetch_for_raster();
                }
                match input.pop(now) {
                    (arrival, Message::Work(placed)) => {
                        self.walk = Some(Walk::new(placed, arrival))
                    }
                    (arrival, Message::Token(token)) => {
                        self.server.pass_on(now, arrival, output, token)
                    }
                }
                continue;
            };
            let state = &shared.draws[walk.primitive.draw];
            let Some(found) = &self.found else {
                match walk.next_tile(shared) {
                    None => self.walk = None,
                    Some(tile) => {
                        prefetch(&self.touched[tile.index as usize]);
                        let sample_mask = state.draw.multisample.sample_mask;
                        let coverage =
                            cover(simd, &walk.primitive, tile, shared.grid.samples, sample_mask);
                        self.found = Some((coverage.quads() != 0).then(|| {
                            Box::new(TileQuads {
                                primitive: walk.primitive.clone(),
                                tile,
                                rasterized: coverage.clone(),
                                coverage,
                                is_sure_to_pass: false,
                                merged: None,
                            })
                        }));
                    }
                }
                continue;
            };
            let quads = found.as_ref().map_or(0, Payload::size);
            if !self.server.can_send(now, output, quads) {
                return;
            }
            self.server.begin(now, walk.arrival, state.index);
            self.server.work(self.config.tiles_per_cycle.time_for(1));
            let counters = &mut self.counters[state.index];
            counters.tiles += 1;
            let Some(found) = self.found.take().flatten() else {
                counters.tiles_empty += 1;
                continue;
            };
            let (touched, pixels) =
                (&mut self.touched[found.tile.index as usize], *found.coverage.pixels());
            counters.pixels_touched += u64::from((pixels & !*touched).count());
            *touched = *touched | pixels;
            counters.fragments_rasterized += u64::from(pixels.count());
            counters.fragments_to_shade += state.invocations(&found.coverage);
            if let Some(probes) = shared.probes {
                probes.rasterized(now, &found);
            }
            self.server.send(output, Message::Work(found));
        }
    }

    /// The share of the pass that the walk has done, taking draws and their triangles as equal.
    pub fn share_done(&self, shared: &Shared) -> f64 {
        let Some(Walk { primitive, rows, .. }) = &self.walk else { return 0.0 };
        let of_triangle =
            1.0 - rows.len() as f64 / primitive.bounds.cells([TILE_SIDE; 2])[1].len() as f64;
        let of_draw = (primitive.submitted as f64 + of_triangle)
            / shared.draws[primitive.draw].draw.geometry.primitives() as f64;
        (primitive.draw as f64 + of_draw) / shared.draws.len() as f64
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.counters.report(stats);
        self.server.report(Self::NAME, end, stats);
    }
}
