//! Which written fragments last to the end of their pass.

use crate::message::Span;
use crate::screen::{Grid, TILE_LANES};
use crate::stats::{PerDraw, Stats, declare_counters};

declare_counters! {
    pub struct VisibilityCounters {
        "" {
            /// Shaded fragments that passed, but all of whose samples later opaque fragments of
            /// the pass replaced.
            fragments_overwritten: u64 = "fragments",
            /// Shaded fragments that passed and were not overwritten.
            fragments_visible: u64 = "fragments",
        }
    }
}

/// A log of all that the ROP wrote. Read backwards, it shows what was hidden.
pub struct Visibility {
    grid: Grid,
    /// For each span, its first quad, counted through all tiles.
    quads: Vec<u32>,
    /// For each span, the lanes of each sample.
    coverage: Vec<u16>,
    /// Each draw that ended, with the length of the log then and whether it was opaque.
    draws: Vec<(usize, usize, bool)>,
}

impl Visibility {
    pub fn new(grid: Grid) -> Self {
        Self { grid, quads: Vec::new(), coverage: Vec::new(), draws: Vec::new() }
    }

    #[inline(always)]
    pub fn log(&mut self, span: &Span) {
        self.quads.push(span.tile.index * (TILE_LANES / 4) as u32 + u32::from(span.first_lane / 4));
        match self.grid.samples {
            1 => self.coverage.push(span.live),
            samples => self.coverage.extend_from_slice(&span.coverage[..samples]),
        }
    }

    /// Gives the spans since the last call to a draw. An opaque draw replaces every colour.
    pub fn end_draw(&mut self, draw: usize, is_opaque: bool) {
        self.draws.push((draw, self.quads.len(), is_opaque));
    }

    #[inline(always)]
    pub fn report(&self, stats: &mut [Stats]) {
        let mut counters = PerDraw::<VisibilityCounters>::new(stats.len());
        let samples = self.grid.samples;
        // A bit for each lane, by word and then by sample. A span may straddle two words.
        let mut hidden = vec![0u64; (self.grid.tiles() * TILE_LANES / 64 + 1) * samples];
        for (index, &(draw, end, is_opaque)) in self.draws.iter().enumerate().rev() {
            let start = index.checked_sub(1).map_or(0, |before| self.draws[before].1);
            let coverage = self.coverage[start * samples..end * samples].chunks_exact(samples);
            for (&quad, planes) in self.quads[start..end].iter().zip(coverage).rev() {
                let (word, shift) = (quad as usize / 16 * samples, quad % 16 * 4);
                let (mut live, mut visible) = (0, 0);
                for (sample, &plane) in planes.iter().enumerate() {
                    let (low, high) = (word + sample, word + samples + sample);
                    let both = u128::from(hidden[high]) << 64 | u128::from(hidden[low]);
                    live |= plane;
                    visible |= plane & !((both >> shift) as u16);
                    if is_opaque {
                        let both = both | u128::from(plane) << shift;
                        (hidden[low], hidden[high]) = (both as u64, (both >> 64) as u64);
                    }
                }
                counters[draw].fragments_visible += u64::from(visible.count_ones());
                counters[draw].fragments_overwritten += u64::from((live & !visible).count_ones());
            }
        }
        counters.report(stats);
    }
}
