//! Rectangles of pixels.

use super::{TILE_LANES, TILE_SIDE, Tile, lane_position};
use fragsim_shader::LaneMask;
use fragsim_trace::Region;
use std::ops::Range;

/// For x, then y: the lanes whose coordinate is below each number.
static LANES_BELOW: [[LaneMask; TILE_SIDE as usize + 1]; 2] = {
    let mut masks = [[LaneMask::NONE; _]; 2];
    let mut entry = 0;
    while entry < 2 * TILE_LANES {
        let (axis, lane) = (entry / TILE_LANES, entry % TILE_LANES);
        let mut limit = lane_position(lane)[axis] as usize + 1;
        while limit <= TILE_SIDE as usize {
            masks[axis][limit].0[lane / 64] |= 1 << (lane % 64);
            limit += 1;
        }
        entry += 1;
    }
    masks
};

/// A rectangle of pixels, by its first and last column and row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelBounds {
    /// The least x and y.
    pub first: [i32; 2],
    /// The greatest x and y.
    pub last: [i32; 2],
}

impl PixelBounds {
    /// The pixels in both.
    #[inline(always)]
    pub fn intersect(self, other: Self) -> Self {
        Self {
            first: [0, 1].map(|axis| self.first[axis].max(other.first[axis])),
            last: [0, 1].map(|axis| self.last[axis].min(other.last[axis])),
        }
    }

    /// Whether it holds no pixel.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.first[0] > self.last[0] || self.first[1] > self.last[1]
    }

    /// The columns and the rows that it touches in a grid of cells of `size`. It lies on the screen.
    #[inline(always)]
    pub fn cells(self, size: [u32; 2]) -> [Range<u32>; 2] {
        [0, 1].map(|axis| {
            self.first[axis] as u32 / size[axis]..self.last[axis] as u32 / size[axis] + 1
        })
    }

    /// The pixels of a tile.
    #[inline(always)]
    pub fn of(tile: Tile) -> Self {
        let first = tile.corner.map(i32::from);
        Self { first, last: first.map(|at| at + TILE_SIDE as i32 - 1) }
    }

    /// The columns and rows of a region.
    pub fn of_region(Region { corner, size, .. }: Region) -> Self {
        let last = [0, 1].map(|axis| (corner[axis] + size[axis] - 1) as i32);
        Self { first: [corner[0] as i32, corner[1] as i32], last }
    }

    /// The part of it in a tile that it touches, counted from the tile's corner.
    #[inline(always)]
    pub fn within(self, tile: Tile) -> Self {
        let part = self.intersect(Self::of(tile));
        let moved = |pixel: [i32; 2]| [0, 1].map(|axis| pixel[axis] - i32::from(tile.corner[axis]));
        Self { first: moved(part.first), last: moved(part.last) }
    }

    /// The lanes that it holds of a tile that it touches.
    #[inline(always)]
    pub fn lanes_in(self, tile: Tile) -> LaneMask {
        let Self { first, last } = self.within(tile);
        let between = |axis: usize| {
            LANES_BELOW[axis][last[axis] as usize + 1] & !LANES_BELOW[axis][first[axis] as usize]
        };
        between(0) & between(1)
    }
}
