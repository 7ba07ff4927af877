//! Bounds that are recomputed from the depth buffer.

use super::{ByQuad, FeedbackConfig, HiZConfig, quarters};
use crate::work::screen::{DepthBuffer, Side, Tile, vector_at};
use fearless_simd::{f32x16, prelude::*};

/// Whether the buffer itself hides any of `quads`. If not, no bound on it does.
#[inline(always)]
pub fn buffer_hides_any<S: Simd>(
    simd: S,
    buffer: &DepthBuffer,
    tile: Tile,
    side: Side,
    quads: u64,
    nearest: &ByQuad,
) -> bool {
    let mut hidden = 0;
    for quarter in quarters(quads) {
        let nearest: f32x16<S> = vector_at(simd, nearest, 16 * quarter);
        hidden |= nearest.simd_ge(buffer.farthest_by_quad(simd, tile, quarter, side)).to_bitmask()
            << (16 * quarter);
    }
    hidden & quads != 0
}

/// The greatest of a tile's depths times the side's sign.
#[inline(always)]
pub fn farthest<S: Simd>(simd: S, buffer: &DepthBuffer, tile: Tile, side: Side) -> f32 {
    let mut farthest = f32x16::splat(simd, f32::NEG_INFINITY);
    for quarter in quarters(u64::MAX) {
        farthest = farthest.max(buffer.farthest_by_quad(simd, tile, quarter, side));
    }
    farthest.to_array().into_iter().fold(f32::NEG_INFINITY, f32::max)
}

/// A tile's bounds, as the buffer stands.
#[inline(always)]
pub fn recompute<S: Simd>(
    simd: S,
    buffer: &DepthBuffer,
    tile: Tile,
    side: Side,
    config: &HiZConfig,
    feedback: FeedbackConfig,
) -> ByQuad {
    let mut bounds = [0.0; _];
    for (quarter, bounds) in bounds.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        *bounds = buffer.farthest_by_quad(simd, tile, quarter, side).to_array();
    }
    let apart = if feedback.masks_far_plane { side.far_plane() } else { f32::INFINITY };
    for block in bounds.chunks_mut(config.block_quads()) {
        let farthest = block
            .iter()
            .filter(|&&depth| depth < apart)
            .fold(f32::NEG_INFINITY, |far, &depth| far.max(depth));
        let bound = config.round(farthest, side);
        block.iter_mut().for_each(|depth| {
            *depth = if *depth < apart { bound } else { config.round(*depth, side) }
        });
    }
    bounds
}
