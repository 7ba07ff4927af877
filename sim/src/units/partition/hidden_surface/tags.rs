//! For each sample, the last opaque work that covered it.

use crate::work::TileQuads;
use crate::work::screen::{
    Aligned, Grid, bits_at, lanes_of_quads, occupied_groups, quad_bits, set_bits, store_at,
    vector_at,
};
use fearless_simd::{mask32x16, prelude::*, u32x16};
use fragsim_shader::{LaneMask, VECTOR_LANES};

pub struct Tags {
    grid: Grid,
    /// Whether only whole quads hide others, and are hidden.
    by_quad: bool,
    serials: Aligned<u32>,
}

impl Tags {
    pub fn new(grid: Grid, by_quad: bool) -> Self {
        Self { grid, by_quad, serials: Aligned::filled(0, grid.buffer_length()) }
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
            for lane in vectors(work) {
                let index = self.grid.plane(work.tile, sample) + lane;
                let lanes = mask32x16::from_bitmask(simd, bits_at(&(plane & allowed), lane).into());
                let tags = lanes
                    .select(u32x16::splat(simd, serial), vector_at(simd, &self.serials, index));
                store_at(tags, &mut self.serials, index);
            }
        }
    }

    /// Takes from work number `serial` the samples that later work replaces.
    #[inline(always)]
    pub fn remove_hidden<S: Simd>(&self, simd: S, work: &mut TileQuads, serial: u32) {
        let mut visible = work.coverage.clone();
        visible.update(
            #[inline(always)]
            |sample, plane| {
                let mut hidden = LaneMask::NONE;
                for lane in vectors(work) {
                    let tags: u32x16<S> =
                        vector_at(simd, &self.serials, self.grid.plane(work.tile, sample) + lane);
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
