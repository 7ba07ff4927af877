//! Exponentials, logarithms and sines, as series over a reduced range.

use crate::vector::{Floats, Ints, Mask, NAN_BITS, ROUNDER, Words, clamp};
use fearless_simd::prelude::*;
use std::f64::consts::{LN_2, PI};

/// `scaleⁿ / n!` for each n from 0.
const fn taylor_terms<const N: usize>(scale: f64) -> [f32; N] {
    let (mut terms, mut term, mut n) = ([0.0; N], 1.0, 0);
    while n < N {
        terms[n] = term as f32;
        n += 1;
        term *= scale / n as f64;
    }
    terms
}

/// Horner's rule, highest power first.
macro_rules! polynomial {
    ($x:expr; $first:expr $(, $next:expr)+) => {
        Floats::splat($x.simd, $first)$(.mul_add_precise($x, $next))+
    };
}

#[inline(always)]
fn nan_unless<S: Simd>(valid: Mask<S>, value: Floats<S>) -> Words<S> {
    valid.select(value.to_bits(), Words::splat(value.simd, NAN_BITS))
}

#[inline(always)]
pub(super) fn exp2<S: Simd>(x: Floats<S>) -> Words<S> {
    const T: [f32; 8] = taylor_terms(LN_2);
    let bounded = clamp(x, -126.0, 128.0);
    let whole = bounded + ROUNDER;
    let fraction = bounded - (whole - ROUNDER);
    let power = polynomial!(fraction; T[7], T[6], T[5], T[4], T[3], T[2], T[1], T[0]);
    let scaled = Floats::from_bits(power.to_bits() + (whole.to_bits() << 23));
    nan_unless(x.simd_eq(x), x.simd_lt(-126.0).select(Floats::splat(x.simd, 0.0), scaled))
}

/// A denormal counts as zero.
#[inline(always)]
pub(super) fn log2<S: Simd>(x: Floats<S>) -> Words<S> {
    const K: f32 = (2.0 / LN_2) as f32;
    // x = 2^exponent × mantissa, with the mantissa between √½ and √2.
    let bits: Ints<S> = x.bitcast();
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa: Floats<S> = (bits - (exponent << 23)).bitcast();
    // ln m = 2 artanh((m − 1) / (m + 1)).
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    let series = polynomial!(square; K / 9.0, K / 7.0, K / 5.0, K / 3.0, K);
    let finite = series.mul_add_precise(ratio, exponent.to_float::<Floats<S>>());
    let positive = x.simd_eq(f32::INFINITY).select(x, finite);
    let at_zero = Floats::splat(x.simd, f32::NEG_INFINITY);
    nan_unless(
        x.simd_gt(-f32::MIN_POSITIVE),
        x.simd_lt(f32::MIN_POSITIVE).select(at_zero, positive),
    )
}

#[inline(always)]
pub(super) fn sin<S: Simd>(x: Floats<S>) -> Words<S> {
    let rounded = x.mul_add_precise(std::f32::consts::FRAC_1_PI, ROUNDER);
    let sine = reduced_sine(x, rounded - ROUNDER, rounded.to_bits());
    // The series loses the sign of zero.
    x.simd_eq(0.0).select(x.to_bits(), sine)
}

#[inline(always)]
pub(super) fn cos<S: Simd>(x: Floats<S>) -> Words<S> {
    // cos x = (−1)ⁿ sin(x − (n − ½)π).
    let rounded = x.mul_add_precise(std::f32::consts::FRAC_1_PI, 0.5) + ROUNDER;
    reduced_sine(x, rounded - ROUNDER - 0.5, rounded.to_bits())
}

/// `sin(x − half_turns × π)`, negated where `flip` is odd. Beyond about four million, where floats
/// are half a radian apart, the result is only some value in −1..=1.
#[inline(always)]
fn reduced_sine<S: Simd>(x: Floats<S>, half_turns: Floats<S>, flip: Words<S>) -> Words<S> {
    const T: [f32; 14] = taylor_terms(1.0);
    const PI_HIGH: f32 = PI as f32;
    const PI_MIDDLE: f32 = (PI - PI_HIGH as f64) as f32;
    const PI_LOW: f32 = (PI - PI_HIGH as f64 - PI_MIDDLE as f64) as f32;
    let angle = half_turns.mul_add_precise(-PI_HIGH, x);
    let angle = half_turns.mul_add_precise(-PI_MIDDLE, angle);
    let angle = clamp(half_turns.mul_add_precise(-PI_LOW, angle), -2.0, 2.0);
    let square = angle * angle;
    let series = polynomial!(square; T[13], -T[11], T[9], -T[7], T[5], -T[3]);
    let sine = clamp((series * square).mul_add_precise(angle, angle), -1.0, 1.0);
    // Shaders count on an exact 1 at the peak, which the series misses by a rounding.
    let at_peak = (angle.abs() - std::f32::consts::FRAC_PI_2).abs().simd_lt(1.0 / 4096.0);
    let sine = at_peak.select(Floats::splat(x.simd, 1.0).copysign(angle), sine);
    nan_unless(x.is_finite(), Floats::from_bits(sine.to_bits() ^ flip << 31))
}
