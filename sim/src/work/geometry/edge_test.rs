//! Tests a tile's samples against a triangle's edges, exactly.

use super::{Edge, Primitive, SUBPIXEL_BITS};
use crate::work::screen::{Coverage, TILE_SIDE, Tile, lane_position, sample_positions};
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
    if primitive.is_small {
        return Coverage::from_fn(1, |_| primitive.lanes);
    }
    let corner = tile.corner.map(i32::from);
    let in_bounds = primitive.bounds.lanes_in(tile);
    Coverage::from_fn(
        samples,
        #[inline(always)]
        |sample| {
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
            let covered = inside(simd, &primitive.edges, point, in_bounds);
            match primitive.fourth_edge {
                Some(edge) => inside(simd, &[edge], point, covered),
                None => covered,
            }
        },
    )
}

/// Those of some `lanes` whose sample is inside all edges. `point` is lane 0's sample.
#[inline(always)]
pub fn inside<S: Simd, const EDGES: usize>(
    simd: S,
    edges: &[Edge; EDGES],
    point: [i32; 2],
    mut lanes: LaneMask,
) -> LaneMask {
    let x = i32x16::from_fn(simd, |lane| lane_position(lane)[0] as i32);
    let y = i32x16::from_fn(simd, |lane| lane_position(lane)[1] as i32);
    let (mut in_first_vector, mut least_signs) = ([x; EDGES], 0);
    for (values, edge) in in_first_vector.iter_mut().zip(edges) {
        // Samples lie whole pixels apart, so the low bits never change a sign. An edge changes by
        // less than the clamp across a tile.
        let at_corner = (edge.at(point) >> SUBPIXEL_BITS).clamp(-1 << 30, 1 << 30) as i32;
        least_signs |= at_corner + LAST * (edge.step[0].min(0) + edge.step[1].min(0));
        *values = x * edge.step[0] + y * edge.step[1] + at_corner;
    }
    if least_signs >= 0 {
        return lanes;
    }
    for (word, bits) in lanes.0.iter_mut().enumerate() {
        if *bits == 0 {
            continue;
        }
        let mut outside = 0;
        for first in (0..64).step_by(VECTOR_LANES) {
            let [x, y] = lane_position(64 * word + first);
            let mut signs = i32x16::splat(simd, 0);
            for (&values, edge) in in_first_vector.iter().zip(edges) {
                signs |= values + (x as i32 * edge.step[0] + y as i32 * edge.step[1]);
            }
            outside |= signs.simd_lt(0).to_bitmask() << first;
        }
        *bits &= !outside;
    }
    lanes
}
