//! From a pixel's footprint to mip levels and anisotropic probes.

use super::wrap::{FRACTION_BITS, FRACTION_ONE};
use crate::vector::{Floats, Ints, Mask, Words, at_least, at_most, clamp};
use fearless_simd::prelude::*;
use fragsim_trace::{Filter, Sampler};

const MOST_PROBES: u32 = 16;

/// No level of detail beyond this makes a difference.
const LOD_LIMIT: f32 = 64.0;

/// What a footprint asks of the filter.
pub(super) struct Detail<S: Simd> {
    /// Before bias and clamping.
    pub lod: Floats<S>,
    pub probes: Floats<S>,
    /// From one probe to the next, in texture coordinates.
    pub probe_step: [Floats<S>; 3],
}

/// Measures a footprint. `gradients` are the coordinates' derivatives along x and along y, of which
/// the first `axes` count.
#[inline(always)]
pub(super) fn measure<S: Simd>(
    gradients: &[[Floats<S>; 3]; 2],
    size: [u32; 3],
    axes: usize,
    sampler: &Sampler,
) -> Detail<S> {
    let along_x = squared_length(&gradients[0], size, axes);
    let along_y = squared_length(&gradients[1], size, axes);
    let x_is_major = along_x.simd_gt(along_y);
    let major = clamp(x_is_major.select(along_x, along_y), f32::MIN_POSITIVE, f32::MAX);
    let zero = Floats::splat(major.simd, 0.0);
    if sampler.anisotropy <= 1 {
        return Detail { lod: log2(major) * 0.5, probes: zero + 1.0, probe_step: [zero; 3] };
    }
    // Probes closer than a texel would add nothing.
    let minor = at_least(x_is_major.select(along_y, along_x), 1.0);
    let ratio = clamp((major / minor).sqrt(), 1.0, sampler.anisotropy.min(MOST_PROBES) as f32);
    let probes = probe_count(ratio);
    // Each probe is as wide as the major axis over the ratio, and together they just span it.
    let spacing = (ratio - 1.0) / (ratio * at_least(probes - 1.0, 1.0));
    let mut probe_step = [zero; 3];
    for (axis, step) in probe_step.iter_mut().enumerate() {
        let direction = x_is_major.select(gradients[0][axis], gradients[1][axis]);
        *step = probes.simd_gt(1.0).select(direction * spacing, zero);
    }
    Detail { lod: log2(major / (ratio * ratio)) * 0.5, probes, probe_step }
}

/// The probes for a footprint whose length is `ratio` times its width, from 1 to the sampler's limit.
#[inline(always)]
fn probe_count<S: Simd>(ratio: Floats<S>) -> Floats<S> {
    // Without the margin, rounding in the derivatives would add a probe at each whole ratio.
    (ratio - 1.0 / 32.0).ceil()
}

/// The level to read, with [`FRACTION_BITS`] of the way to the next, and where it is magnified.
#[inline(always)]
pub(super) fn choose_level<S: Simd>(
    lod: Floats<S>,
    sampler: &Sampler,
    levels: u32,
) -> (Words<S>, Mask<S>) {
    let lod = at_most(at_least(lod, sampler.lod_range[0]), sampler.lod_range[1]);
    let fixed = (clamp(lod, 0.0, LOD_LIMIT) * FRACTION_ONE as f32).round_ties_even();
    let fixed: Ints<S> = fixed.to_int();
    let level = fixed.min((levels as i32 - 1) << FRACTION_BITS);
    let level = match sampler.mip {
        Filter::Linear => level,
        Filter::Nearest => (level + (FRACTION_ONE / 2 - 1)) & -FRACTION_ONE,
    };
    (level.cast_unsigned(), fixed.simd_eq(0))
}

#[inline(always)]
fn squared_length<S: Simd>(gradient: &[Floats<S>; 3], size: [u32; 3], axes: usize) -> Floats<S> {
    let (x, y) = (gradient[0] * size[0] as f32, gradient[1] * size[1] as f32);
    if axes < 3 {
        return x * x + y * y;
    }
    let z = gradient[2] * size[2] as f32;
    x * x + y * y + z * z
}

/// Within 0.0002 for a positive, normal number, and exact for a power of two.
#[inline(always)]
fn log2<S: Simd>(value: Floats<S>) -> Floats<S> {
    let bits: Ints<S> = value.bitcast();
    let exponent: Floats<S> = ((bits >> 23) - 127).to_float();
    let rest = (bits & 0x007f_ffff | 0x3f80_0000).bitcast::<Floats<S>>() - 1.0;
    // A fitted quadratic corrects the straight line between two powers.
    let bow = (rest * 0.0808 - 0.2367) * rest + 0.4381;
    exponent + rest + (rest - rest * rest) * bow
}
