//! The pixels of each draw, as runs along the rows.

use crate::work::screen::{Grid, TILE_SIDE, Tile, lane_at};
use fragsim_shader::LaneMask;

/// Runs of pixels, each a first index and a length.
#[derive(Clone, Default)]
struct Runs {
    runs: Vec<[u32; 2]>,
    /// How many there were when they were last joined.
    joined: usize,
}

impl Runs {
    fn push(&mut self, [first, length]: [u32; 2]) {
        match self.runs.last_mut() {
            Some(last) if last[0] + last[1] == first => last[1] += length,
            _ => self.runs.push([first, length]),
        }
    }

    /// Sorts them, and joins those that touch.
    fn join(&mut self) {
        self.runs.sort();
        self.runs.dedup_by(|next, run| {
            let touches = next[0] <= run[0] + run[1];
            if touches {
                run[1] = run[1].max(next[0] + next[1] - run[0]);
            }
            touches
        });
        self.joined = self.runs.len();
    }
}

/// Gathers one draw's pixels by tile, and turns them into runs when another draw comes.
pub struct Outlines {
    grid: Grid,
    draw: usize,
    /// By tile.
    lanes: Vec<Option<LaneMask>>,
    touched: Vec<Tile>,
    /// By draw.
    runs: Vec<Runs>,
}

impl Outlines {
    pub fn new(grid: Grid, draws: usize) -> Self {
        let (lanes, runs) = (vec![None; grid.tiles()], vec![Runs::default(); draws]);
        Self { grid, draw: 0, lanes, touched: Vec::new(), runs }
    }

    /// Where a draw's pixels in a tile are to be marked.
    #[inline]
    pub fn lanes_of(&mut self, draw: usize, tile: Tile) -> &mut LaneMask {
        if draw != self.draw {
            self.flush();
            self.draw = draw;
        }
        self.lanes[tile.index as usize].get_or_insert_with(|| {
            self.touched.push(tile);
            LaneMask::NONE
        })
    }

    fn flush(&mut self) {
        let Some(runs) = self.runs.get_mut(self.draw) else { return };
        self.touched.sort_by_key(|tile| tile.index);
        for band in self.touched.chunk_by(|a, b| a.corner[1] == b.corner[1]) {
            for (y, tile) in (0..TILE_SIDE).flat_map(|y| band.iter().map(move |tile| (y, tile))) {
                let [left, top] = tile.corner.map(u32::from);
                let mut row = row_of(&self.lanes[tile.index as usize].unwrap_or_default(), y);
                while row != 0 {
                    let x = row.trailing_zeros();
                    let length = (row >> x).trailing_ones();
                    runs.push([(top + y) * self.grid.size[0] + left + x, length]);
                    row &= u32::MAX << (x + length);
                }
            }
        }
        self.touched.drain(..).for_each(|tile| self.lanes[tile.index as usize] = None);
        // Under binning, a draw comes back for each bin.
        if runs.runs.len() > 2 * runs.joined {
            runs.join();
        }
    }

    /// By draw, each in order.
    pub fn into_runs(mut self) -> Vec<Vec<[u32; 2]>> {
        self.flush();
        let finish = |mut runs: Runs| {
            runs.join();
            runs.runs.shrink_to_fit();
            runs.runs
        };
        self.runs.into_iter().map(finish).collect()
    }
}

/// One row of a tile's lanes, with bit x for column x.
#[inline]
fn row_of(lanes: &LaneMask, y: u32) -> u32 {
    (0..TILE_SIDE / 2).fold(0, |row, pair| {
        let lane = lane_at(2 * pair, y);
        row | ((lanes.0[lane / 64] >> (lane % 64) & 3) as u32) << (2 * pair)
    })
}
