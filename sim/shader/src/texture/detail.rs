//! From a pixel's footprint to mip levels and anisotropic probes.

use super::wrap::{FRACTION_BITS, FRACTION_ONE};
use crate::vector::{
    Floats, Ints, Mask, Words, at_least, at_most, clamp, round_small, shuffle_quads,
};
use fearless_simd::prelude::*;
use fragsim_trace::{Filter, Sampler};

pub(super) const MOST_PROBES: u32 = 16;

/// No level of detail beyond this makes a difference.
const LOD_LIMIT: f32 = 64.0;

/// A ratio within this of a threshold has not crossed it. Rounding in the derivatives would
/// otherwise add probes to footprints that are exactly square, or exactly twice as long as wide.
const RATIO_MARGIN: f32 = 1.0 + 1.0 / 256.0;

/// The coordinates' derivatives along x and along y.
pub(super) type Gradients<S> = [[Floats<S>; 3]; 2];

/// The ellipse that a pixel covers in the texture.
pub(super) struct Ellipse<S: Simd> {
    /// In texels of level 0.
    pub length: Floats<S>,
    /// Length over width, from 1 to the sampler's limit.
    pub ratio: Floats<S>,
    /// The long axis, in texture coordinates.
    pub axis: [Floats<S>; 3],
}

/// The level of detail of an isotropic fetch, before bias and clamping.
#[inline(always)]
pub(super) fn isotropic_lod<S: Simd>(
    gradients: &Gradients<S>,
    size: [u32; 3],
    axes: usize,
) -> Floats<S> {
    let [x, y] = gradients;
    log2(at_least(dot(x, x, size, axes), dot(y, y, size, axes))) * 0.5
}

impl<S: Simd> Ellipse<S> {
    /// Finds the true axes, which need not be the screen's: an H100 takes as many probes however
    /// the footprint is turned on the screen.
    #[inline(always)]
    pub fn new(gradients: &Gradients<S>, size: [u32; 3], axes: usize, sampler: &Sampler) -> Self {
        let [x, y] = gradients;
        let (xx, yy, xy) = (dot(x, x, size, axes), dot(y, y, size, axes), dot(x, y, size, axes));
        // The squares of the axes are the eigenvalues of the matrix of those products.
        let (mean, lean) = ((xx + yy) * 0.5, (xx - yy) * 0.5);
        let spread = (lean * lean + xy * xy).sqrt();
        let length = at_least(mean + spread, 0.0).sqrt();
        // Probes closer than a texel would add nothing.
        let width = at_least(mean - spread, 1.0).sqrt();
        let ratio = clamp(length / width, 1.0, most_probes(sampler));

        let (near_x, main) = (lean.simd_gt(0.0), spread + lean.abs());
        let scale = (main * main + xy * xy).sqrt().recip();
        let (of_x, of_y) = (near_x.select(main, xy) * scale, near_x.select(xy, main) * scale);
        let mut axis = [Floats::splat(xx.simd, 0.0); 3];
        for (index, component) in axis[..axes].iter_mut().enumerate() {
            *component =
                ratio.simd_gt(RATIO_MARGIN).select(x[index] * of_x + y[index] * of_y, *component);
        }
        Self { length, ratio, axis }
    }

    /// The level of detail of each probe, before bias and clamping.
    #[inline(always)]
    pub fn lod(&self) -> Floats<S> {
        log2(self.length / self.ratio)
    }

    /// The ratio on the coarser level of a trilinear fetch, where a texel is wider than the ellipse.
    #[inline(always)]
    pub fn ratio_on(&self, level: Words<S>) -> Floats<S> {
        let per_texel = Floats::from_bits(Words::splat(level.simd, 1f32.to_bits()) - (level << 23));
        at_least(at_most(self.length * per_texel, self.ratio), 1.0)
    }

    /// The probes that a level takes, and the share of the long axis from one to the next. As
    /// measured on an H100, an oblong footprint takes the level's ratio rounded up to an even number.
    #[inline(always)]
    pub fn probes(&self, ratio: Floats<S>, sampler: &Sampler) -> (Floats<S>, Floats<S>) {
        let one = Floats::splat(ratio.simd, 1.0);
        let even = at_most((ratio * (0.5 / RATIO_MARGIN)).ceil() * 2.0, most_probes(sampler));
        // Each probe is as wide as the axis over the ratio, and together they just span it.
        let spacing = (ratio - 1.0) / (ratio * (even - 1.0));
        (self.ratio.simd_gt(RATIO_MARGIN).select(even, one), spacing)
    }
}

#[inline]
fn most_probes(sampler: &Sampler) -> f32 {
    sampler.anisotropy.min(MOST_PROBES) as f32
}

/// The level to read, with [`FRACTION_BITS`] of the way to the next, and where it is magnified.
#[inline(always)]
pub(super) fn choose_level<S: Simd>(
    lod: Floats<S>,
    sampler: &Sampler,
    levels: u32,
) -> (Words<S>, Mask<S>) {
    // Unlike `clamp`, these ignore a NaN.
    let [low, high] = sampler.lod_range;
    let (low, high) = (0f32.max(low), 0f32.max(LOD_LIMIT.min(high)));
    let fixed = round_small(clamp(lod, low, high) * FRACTION_ONE as f32);
    let level = fixed.min((levels as i32 - 1) << FRACTION_BITS);
    let level = match sampler.mip {
        Filter::Linear => {
            // An H100 reads one level when it is within about 0.005 of it.
            let whole = (level + 1) & -FRACTION_ONE;
            (level - whole).simd_le(1).select(whole, level)
        }
        Filter::Nearest => (level + (FRACTION_ONE / 2 - 1)) & -FRACTION_ONE,
    };
    (level.cast_unsigned(), fixed.simd_eq(0))
}

/// A level of detail in fixed point, before the sampler's limits and rounding.
#[inline(always)]
pub(super) fn fixed_lod<S: Simd>(lod: Floats<S>) -> Words<S> {
    round_small(clamp(lod, -LOD_LIMIT, LOD_LIMIT) * FRACTION_ONE as f32).cast_unsigned()
}

/// For each lane, the passes of its quad. As measured on an H100, a quad is filtered once for each
/// level of detail among its lanes. Inactive lanes come with no passes.
#[inline(always)]
pub(super) fn passes_of_quad<S: Simd>(passes: Words<S>, detail: Words<S>) -> Words<S> {
    let (lane, none) = (Words::from_fn(passes.simd, |lane| lane as u32 % 4), passes & 0);
    let mut own = passes;
    for earlier in 0..3 {
        let shares = shuffle_quads(detail, [earlier; 4]).simd_eq(detail)
            & shuffle_quads(passes, [earlier; 4]).simd_ge(passes)
            & lane.simd_gt(earlier as u32);
        own = shares.select(none, own);
    }
    let pairs = own + shuffle_quads(own, [1, 0, 3, 2]);
    pairs + shuffle_quads(pairs, [2, 3, 0, 1])
}

/// The product of two gradients, in texels.
#[inline(always)]
fn dot<S: Simd>(a: &[Floats<S>; 3], b: &[Floats<S>; 3], size: [u32; 3], axes: usize) -> Floats<S> {
    let [x, y, z] = size.map(|side| side as f32);
    let flat = a[0] * x * (b[0] * x) + a[1] * y * (b[1] * y);
    if axes < 3 { flat } else { flat + a[2] * z * (b[2] * z) }
}

/// Within 0.0002, exact for a power of two, and finite for any value.
#[inline(always)]
fn log2<S: Simd>(value: Floats<S>) -> Floats<S> {
    let bits: Ints<S> = clamp(value, f32::MIN_POSITIVE, f32::MAX).bitcast();
    let exponent: Floats<S> = ((bits >> 23) - 127).to_float();
    let rest = (bits & 0x007f_ffff | 0x3f80_0000).bitcast::<Floats<S>>() - 1.0;
    // A fitted quadratic corrects the straight line between two powers.
    let bow = (rest * 0.0808 - 0.2367) * rest + 0.4381;
    exponent + rest + (rest - rest * rest) * bow
}
