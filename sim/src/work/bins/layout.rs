//! How the screen is cut into bins, and the order in which they are drawn.

use crate::work::screen::{PixelBounds, TILE_SIDE};
use serde::{Deserialize, Serialize};

/// The order in which bins are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Traversal {
    /// Row by row, each from the left.
    Rows,
    /// Row by row, every other one from the right.
    Serpentine,
    /// Along a Z curve, which keeps neighbours close in time.
    Morton,
}

pub struct Layout {
    /// Of one bin, in pixels.
    size: [u32; 2],
    columns: u32,
    /// Every bin's number, in drawing order.
    pub order: Vec<u32>,
}

impl Layout {
    /// Bins of at most `size` pixels. They are halved, down to one tile, until one holds at most
    /// `most_pixels`.
    pub fn new(screen: [u32; 2], size: [u32; 2], most_pixels: u32, traversal: Traversal) -> Self {
        let mut tiles = size.map(|side| side / TILE_SIDE);
        while tiles[0] * tiles[1] > (most_pixels / (TILE_SIDE * TILE_SIDE)).max(1) {
            let longer = usize::from(tiles[1] >= tiles[0]);
            tiles[longer] = tiles[longer].div_ceil(2);
        }
        let size = tiles.map(|tiles| tiles * TILE_SIDE);
        let [columns, rows] = [0, 1].map(|axis| screen[axis].div_ceil(size[axis]));
        let mut order: Vec<_> = (0..columns * rows).collect();
        let spread =
            |value: u32| (0..16).fold(0, |bits, bit| bits | (value >> bit & 1) << (2 * bit));
        order.sort_by_cached_key(|&bin| match (traversal, bin % columns, bin / columns) {
            (Traversal::Serpentine, column, row) if row % 2 == 1 => {
                row * columns + columns - 1 - column
            }
            (Traversal::Morton, column, row) => spread(column) | spread(row) << 1,
            _ => bin,
        });
        Self { size, columns, order }
    }

    /// The pixels of a bin, with any that hang over the screen's edge.
    pub fn window(&self, bin: u32) -> PixelBounds {
        let first = [bin % self.columns * self.size[0], bin / self.columns * self.size[1]];
        PixelBounds {
            first: first.map(|at| at as i32),
            last: [0, 1].map(|axis| (first[axis] + self.size[axis] - 1) as i32),
        }
    }

    /// The bins that hold any of some pixels.
    pub fn bins_of(&self, bounds: PixelBounds) -> impl Iterator<Item = u32> {
        let [columns, rows] = bounds.cells(self.size);
        rows.flat_map(move |row| columns.clone().map(move |column| row * self.columns + column))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_traversal_has_its_order() {
        let order = |traversal| Layout::new([64, 32], [16, 16], 256, traversal).order;
        assert_eq!(order(Traversal::Rows), [0, 1, 2, 3, 4, 5, 6, 7]);
        assert_eq!(order(Traversal::Serpentine), [0, 1, 2, 3, 7, 6, 5, 4]);
        assert_eq!(order(Traversal::Morton), [0, 1, 4, 5, 2, 3, 6, 7]);
    }

    #[test]
    fn bins_shrink_to_fit_tile_memory() {
        let size = |most_pixels| Layout::new([64, 64], [32, 32], most_pixels, Traversal::Rows).size;
        assert_eq!([1024, 1000, 10].map(size), [[32, 32], [32, 16], [16, 16]]);
    }
}
