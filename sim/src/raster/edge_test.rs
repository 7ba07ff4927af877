//! Tests a tile's samples against a triangle's edges, exactly.

use crate::geometry::{Edge, PixelBounds, Primitive, SUBPIXEL_BITS};
use crate::screen::{Coverage, TILE_SIDE, Tile, lane_at, lane_position, sample_positions};
use fearless_simd::{i32x16, prelude::*};
use fragsim_shader::{LaneMask, VECTOR_LANES};

const LAST: i32 = TILE_SIDE as i32 - 1;

/// The samples that a primitive covers in a tile within its bounds, of those that `sample_mask` allows.
#[inline(always)]
pub fn cover<S: Simd>(
    simd: S,
    primitive: &Primitive,
    tile: Tile,
    samples: usize,
    sample_mask: u32,
) -> Coverage {
    let corner = tile.corner.map(i32::from);
    let (PixelBounds { first, last }, in_bounds) =
        (primitive.bounds.within(tile), primitive.bounds.lanes_in(tile));
    let mut coverage = Coverage::none(samples);
    coverage.update(
        #[inline(always)]
        |sample, _| {
            if sample_mask >> sample & 1 == 0 {
                return LaneMask::NONE;
            }
            let offset = if primitive.covers_whole_pixels {
                [8; 2]
            } else {
                sample_positions(samples)[sample]
            };
            let point = [0, 1].map(|axis| {
                (corner[axis] << SUBPIXEL_BITS) + (i32::from(offset[axis]) << (SUBPIXEL_BITS - 4))
            });
            let covered = in_bounds & inside(simd, &primitive.edges, point, first, last);
            match primitive.fourth_edge {
                Some(edge) => covered & inside(simd, &[edge; 3], point, first, last),
                None => covered,
            }
        },
    );
    coverage
}

/// The lanes whose sample is inside all edges, right for the pixels from `first` to `last`. `point`
/// is lane 0's sample.
#[inline(always)]
fn inside<S: Simd>(
    simd: S,
    edges: &[Edge; 3],
    point: [i32; 2],
    first: [i32; 2],
    last: [i32; 2],
) -> LaneMask {
    // Samples lie whole pixels apart, so the low bits never change a sign. An edge changes by less
    // than the clamp across a tile.
    let at_corner = edges
        .each_ref()
        .map(|edge| (edge.at(point) >> SUBPIXEL_BITS).clamp(-1 << 30, 1 << 30) as i32);
    let least = |edge: usize| {
        at_corner[edge] + LAST * (edges[edge].step[0].min(0) + edges[edge].step[1].min(0))
    };
    if least(0) | least(1) | least(2) >= 0 {
        return LaneMask::ALL;
    }
    let x = i32x16::from_fn(simd, |lane| lane_position(lane)[0] as i32);
    let y = i32x16::from_fn(simd, |lane| lane_position(lane)[1] as i32);
    let mut in_block = [x; 3];
    for (values, (edge, at_corner)) in in_block.iter_mut().zip(edges.iter().zip(at_corner)) {
        *values = x * edge.step[0] + y * edge.step[1] + at_corner;
    }
    let mut mask = LaneMask::NONE;
    for block_y in first[1] / 4..last[1] / 4 + 1 {
        for block_x in first[0] / 4..last[0] / 4 + 1 {
            let shift =
                edges.each_ref().map(|edge| 4 * (block_x * edge.step[0] + block_y * edge.step[1]));
            let signs =
                (in_block[0] + shift[0]) | (in_block[1] + shift[1]) | (in_block[2] + shift[2]);
            let vector = lane_at(4 * block_x as u32, 4 * block_y as u32) / VECTOR_LANES;
            mask.0[vector / 4] |= signs.simd_ge(0).to_bitmask() << (vector % 4 * VECTOR_LANES);
        }
    }
    mask
}
