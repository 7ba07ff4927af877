//! How the screen is cut into bins.

use crate::work::screen::{PixelBounds, TILE_SIDE};

#[derive(Clone, Copy)]
pub struct BinLayout {
    /// Of one bin, in pixels.
    pub size: [u32; 2],
    /// The columns and rows of bins. Bins are numbered along the rows.
    pub counts: [u32; 2],
}

impl BinLayout {
    /// Bins of at most `size` pixels. They are halved, down to one tile, until one holds at most
    /// `most_pixels`.
    pub fn new(screen: [u32; 2], size: [u32; 2], most_pixels: u32) -> Self {
        let mut tiles = size.map(|side| side / TILE_SIDE);
        while tiles[0] * tiles[1] > (most_pixels / (TILE_SIDE * TILE_SIDE)).max(1) {
            let longer = usize::from(tiles[1] >= tiles[0]);
            tiles[longer] = tiles[longer].div_ceil(2);
        }
        let size = tiles.map(|tiles| tiles * TILE_SIDE);
        Self { size, counts: [0, 1].map(|axis| screen[axis].div_ceil(size[axis])) }
    }

    pub fn bins(&self) -> usize {
        (self.counts[0] * self.counts[1]) as usize
    }

    /// A bin's column and row.
    pub fn cell(&self, bin: u32) -> [u32; 2] {
        [bin % self.counts[0], bin / self.counts[0]]
    }

    /// The pixels of a bin, with any that hang over the screen's edge.
    pub fn window(&self, bin: u32) -> PixelBounds {
        let [column, row] = self.cell(bin);
        let first = [column * self.size[0], row * self.size[1]];
        PixelBounds {
            first: first.map(|at| at as i32),
            last: [0, 1].map(|axis| (first[axis] + self.size[axis] - 1) as i32),
        }
    }

    /// The bins that hold any of some pixels.
    pub fn bins_of(&self, bounds: PixelBounds) -> impl Iterator<Item = u32> {
        let [columns, rows] = bounds.cells(self.size);
        rows.flat_map(move |row| columns.clone().map(move |column| row * self.counts[0] + column))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_shrink_to_fit_tile_memory() {
        let size = |most_pixels| BinLayout::new([64, 64], [32, 32], most_pixels).size;
        assert_eq!([1024, 1000, 10].map(size), [[32, 32], [32, 16], [16, 16]]);
    }
}
