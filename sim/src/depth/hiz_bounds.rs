//! What Hi-Z knows of the depth buffer: for each quad, a bound that nothing stored there is behind.

use super::DepthUnit;
use crate::engine::Within;
use crate::screen::{Side, TILE_LANES, Tile};
use fearless_simd::{f32x16, prelude::*};
use serde::{Deserialize, Serialize};

/// The quads of a tile.
pub const TILE_QUADS: usize = TILE_LANES / 4;

/// A small float that holds a bound's distance from the far plane, rounded towards that plane.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Precision {
    /// Bits of the fraction.
    pub mantissa_bits: Within<1, 20>,
    /// Bits of the exponent. With none, the steps are even.
    pub exponent_bits: Within<0, 4>,
}

impl Precision {
    /// The next value that it can hold beyond `bound`, on a side whose far plane is at `end`.
    fn round(self, bound: f32, end: f64) -> f32 {
        let distance = end - f64::from(bound);
        let least_exponent = -(1 << self.exponent_bits.get());
        let exponent = ((distance.to_bits() >> 52 & 0x7ff) as i64 - 1023).clamp(least_exponent, -1);
        let step =
            f64::from_bits(((exponent - i64::from(self.mantissa_bits.get()) + 1023) as u64) << 52);
        bound.max((end - ((distance / step).ceil() - 1.0) * step) as f32)
    }
}

/// How bounds are stored.
#[derive(Clone, Copy)]
pub struct Layout {
    pub block_quads: usize,
    pub masked: bool,
    pub precision: Option<Precision>,
}

/// The bounds for tests that look one way. They are negated for [`Side::Greater`], so that greater
/// always means hidden.
pub struct Bounds {
    side: Side,
    layout: Layout,
    tiles: usize,
    /// By tile; empty until first used.
    bounds: Vec<[f32; TILE_QUADS]>,
}

impl Bounds {
    pub fn new(side: Side, layout: Layout, tiles: usize) -> Self {
        Self { side, layout, tiles, bounds: Vec::new() }
    }

    /// Which of `quads` are hidden. `nearest` holds, for each quarter of the tile that they touch,
    /// the nearest that each quad's incoming depth can be. `ties_fail` if equal depth is hidden.
    #[inline(always)]
    pub fn hidden<S: Simd>(
        &mut self,
        tile: Tile,
        quads: u64,
        nearest: &[f32x16<S>; 4],
        ties_fail: bool,
        unit: &mut DepthUnit,
    ) -> u64 {
        let simd = nearest[0].simd;
        if self.bounds.is_empty() {
            self.bounds = vec![[0.0; _]; self.tiles];
        }
        let bounds = &mut self.bounds[tile.index as usize];
        if unit.has_changed(tile, self.side) {
            // What the buffer itself does not hide, no bound does, and the host is spared the update.
            let mut hidden = 0;
            for quarter in quarters(quads) {
                let farthest = unit.buffer.farthest_by_quad(simd, tile, quarter, self.side);
                hidden |= nearest[quarter].simd_ge(farthest).to_bitmask() << (16 * quarter);
            }
            if hidden & quads == 0 {
                return 0;
            }
            for (quarter, bounds) in bounds.as_chunks_mut::<16>().0.iter_mut().enumerate() {
                *bounds = unit.buffer.farthest_by_quad(simd, tile, quarter, self.side).to_array();
            }
            bounds
                .chunks_mut(self.layout.block_quads)
                .for_each(|block| self.layout.compress(block, self.side));
            unit.mark_seen(tile, self.side);
        }
        let mut hidden = 0;
        for quarter in quarters(quads) {
            let bound = f32x16::from_slice(simd, &bounds[16 * quarter..][..16]);
            let behind = if ties_fail {
                nearest[quarter].simd_ge(bound)
            } else {
                nearest[quarter].simd_gt(bound)
            };
            hidden |= behind.to_bitmask() << (16 * quarter);
        }
        hidden & quads
    }
}

/// The 8×8 quarters of a tile that hold any of `quads`.
#[inline(always)]
pub fn quarters(quads: u64) -> impl Iterator<Item = usize> {
    (0..4).filter(move |quarter| (quads >> (16 * quarter)) as u16 != 0)
}

impl Layout {
    /// Replaces the farthest depth of each quad of a block with what the block can store for it.
    #[inline(always)]
    fn compress(self, block: &mut [f32], side: Side) {
        let end = if side == Side::Less { 1.0 } else { 0.0 };
        let round =
            |bound: f32| self.precision.map_or(bound, |precision| precision.round(bound, end));
        let farthest_before = |limit: f32| {
            block
                .iter()
                .filter(|&&depth| depth < limit)
                .fold(f32::NEG_INFINITY, |far, &depth| far.max(depth))
        };
        // The mask sets apart the quads in which something is still at the far plane.
        let split = if self.masked { end as f32 } else { f32::INFINITY };
        let far = round(farthest_before(split));
        block
            .iter_mut()
            .for_each(|depth| *depth = if *depth < split { far } else { round(*depth) });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twelve_bits_step_more_finely_near_the_far_plane() {
        let precision = Precision { mantissa_bits: Within::new(10), exponent_bits: Within::new(2) };
        assert_eq!(precision.round(0.25, 1.0), 0.25 + 1.0 / 2048.0);
        assert_eq!(precision.round(0.96875, 1.0), 0.96875 + 1.0 / 16384.0);
        assert_eq!(precision.round(-0.75, 0.0), -0.75 + 1.0 / 2048.0);
    }
}
