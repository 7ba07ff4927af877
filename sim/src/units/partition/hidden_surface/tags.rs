//! For each sample, the last opaque work that covered it.

use crate::engine::set_bits;
use crate::work::TileQuads;
use crate::work::screen::{
    ByTile, TILE_LANES, bits_at, lanes_of_quads, occupied_groups, quad_bits, store_at, vector_at,
};
use fearless_simd::{mask32x16, prelude::*, u32x16};
use fragsim_shader::{LaneMask, VECTOR_LANES};

/// One sample of each lane of a tile.
#[derive(Clone)]
#[repr(align(64))]
struct Serials([u32; TILE_LANES]);

pub struct Tags {
    /// Whether only whole quads hide others, and are hidden.
    by_quad: bool,
    /// By tile, then by sample.
    serials: ByTile<Serials>,
}

impl Tags {
    pub fn new(by_quad: bool) -> Self {
        Self { by_quad, serials: ByTile::new(Serials([0; _])) }
    }

    pub fn clear(&mut self) {
        self.serials.clear();
    }

    #[inline(always)]
    fn plane(&mut self, work: &TileQuads, sample: usize) -> &mut [u32] {
        &mut self.serials.at(work.tile_slot * work.coverage.planes().len() as u32 + sample as u32).0
    }

    /// Notes that work number `serial` replaces all that it covers.
    #[inline(always)]
    pub fn cover<S: Simd>(&mut self, simd: S, work: &TileQuads, serial: u32) {
        let allowed = if self.by_quad {
            !(!work.coverage.whole_pixels()).whole_quads()
        } else {
            LaneMask::ALL
        };
        for (sample, &plane) in work.coverage.planes().iter().enumerate() {
            let serials = self.plane(work, sample);
            for lane in vectors(work) {
                let lanes = mask32x16::from_bitmask(simd, bits_at(&(plane & allowed), lane).into());
                let tags =
                    lanes.select(u32x16::splat(simd, serial), vector_at(simd, serials, lane));
                store_at(tags, serials, lane);
            }
        }
    }

    /// Takes from work number `serial` the samples that later work replaces.
    #[inline(always)]
    pub fn remove_hidden<S: Simd>(&mut self, simd: S, work: &mut TileQuads, serial: u32) {
        let mut visible = work.coverage.clone();
        visible.update(
            #[inline(always)]
            |sample, plane| {
                let (serials, mut hidden) = (self.plane(work, sample), LaneMask::NONE);
                for lane in vectors(work) {
                    let tags: u32x16<S> = vector_at(simd, serials, lane);
                    hidden.add_group(
                        lane / VECTOR_LANES,
                        VECTOR_LANES,
                        tags.simd_gt(serial).to_bitmask().into(),
                    );
                }
                plane & !hidden
            },
        );
        if self.by_quad {
            let kept = lanes_of_quads(quad_bits(visible.pixels()));
            work.coverage.update(|_, plane| plane & kept);
        } else {
            work.coverage = visible;
        }
    }
}

/// The first lane of each host vector that the work touches.
#[inline(always)]
fn vectors(work: &TileQuads) -> impl Iterator<Item = usize> + use<> {
    set_bits(occupied_groups(work.coverage.quads(), 4)).map(|quad| 4 * quad)
}
