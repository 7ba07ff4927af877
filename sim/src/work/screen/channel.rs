//! Between the stored bits of one colour channel and a shader's values, 16 samples at a time.

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};
use fragsim_shader::decode_field;
use fragsim_trace::{Field, Numeric};

/// Adding this to a float within ±2²² leaves it, rounded to even, in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;

const MANTISSA_BITS: u32 = 23;

/// Half floats and packed floats have 5 bits of exponent. This is how far their bias is from 127.
const SMALL_REBIAS: u32 = 112 << MANTISSA_BITS;
const SMALLEST_SMALL_NORMAL: f32 = 1.0 / 16384.0;

/// One channel of a format, with its place counted within a word.
#[derive(Clone, Copy)]
pub struct Channel {
    pub field: Field,
    pub numeric: Numeric,
}

impl Channel {
    /// Its bits in the word.
    #[inline(always)]
    pub fn mask(self) -> u32 {
        self.field.most() << self.field.shift
    }

    #[inline(always)]
    pub fn decode<S: Simd>(self, word: u32x16<S>) -> f32x16<S> {
        // Blending rounds away what a division would gain.
        let share =
            decode_field(word, self.field, Numeric::Uscaled) * (1.0 / self.field.most() as f32);
        match self.numeric {
            Numeric::Unorm => share,
            Numeric::Srgb => from_srgb(share),
            numeric => decode_field(word, self.field, numeric),
        }
    }

    /// The bits of the word, with zeros around them. A value out of range is clamped.
    #[inline(always)]
    pub fn encode<S: Simd>(self, value: f32x16<S>) -> u32x16<S> {
        let (Field { shift, bits }, most) = (self.field, self.field.most());
        let most_signed = (most / 2).cast_signed();
        let stored: u32x16<S> = match self.numeric {
            Numeric::Unorm => (saturate(value) * most as f32 + ROUNDER).bitcast(),
            Numeric::Srgb => (to_srgb(saturate(value)) * most as f32 + ROUNDER).bitcast(),
            Numeric::Snorm => (saturate_signed(value) * most_signed as f32 + ROUNDER).bitcast(),
            Numeric::Float if bits == 16 => to_half(value),
            Numeric::Float => value.bitcast(),
            Numeric::Ufloat => to_packed_float(value, bits - 5),
            Numeric::Uscaled | Numeric::Sscaled => {
                unreachable!("the frame's check refuses a scaled attachment")
            }
            Numeric::Uint => value.to_bits().min(most),
            Numeric::Sint => {
                value.bitcast::<i32x16<S>>().max(-most_signed - 1).min(most_signed).bitcast()
            }
        };
        (stored & most) << shift
    }
}

/// Clamps to 0..=1, with NaN as 0.
#[inline(always)]
pub fn saturate<S: Simd>(value: f32x16<S>) -> f32x16<S> {
    value.simd_gt(0.0).select(value.min(1.0), f32x16::splat(value.simd, 0.0))
}

/// Clamps to −1..=1, with NaN as 0.
#[inline(always)]
pub fn saturate_signed<S: Simd>(value: f32x16<S>) -> f32x16<S> {
    saturate(value.abs()).copysign(value)
}

/// A fixed power of values from 2⁻¹⁵ to just under 2, to 2 parts in a million.
struct Power {
    /// The power of 1 + t as a polynomial, for t from 0 to 1.
    terms: [f32; 6],
    /// The power of ½.
    of_half: f32,
}

impl Power {
    #[inline(always)]
    fn of<S: Simd>(&self, value: f32x16<S>) -> f32x16<S> {
        let one = 1f32.to_bits();
        let t = f32x16::from_bits(value.to_bits() & ((1 << MANTISSA_BITS) - 1) | one) - 1.0;
        let [a, b, c, d, e, f] = self.terms;
        let mut power = ((((t * f + e) * t + d) * t + c) * t + b) * t + a;
        // The exponent field counts down from 127, so each clear bit stands for some halvings.
        let mut factor = self.of_half;
        for bit in 0..4 {
            let halves = (value.to_bits() & (1 << (MANTISSA_BITS + bit))).simd_eq(0);
            (power, factor) = (halves.select(power * factor, power), factor * factor);
        }
        power
    }
}

#[inline(always)]
fn to_srgb<S: Simd>(linear: f32x16<S>) -> f32x16<S> {
    const FIVE_TWELFTHS: Power = Power {
        terms: [1.000_001_8, 0.416_538_1, -0.119_946_6, 0.056_614_27, -0.023_510_15, 0.005_143_488],
        of_half: 0.749_153_55,
    };
    linear.simd_le(0.003_130_8).select(linear * 12.92, FIVE_TWELFTHS.of(linear) * 1.055 - 0.055)
}

#[inline(always)]
fn from_srgb<S: Simd>(curved: f32x16<S>) -> f32x16<S> {
    const TWELVE_FIFTHS: Power = Power {
        terms: [1.000_000_7, 2.399_951, 1.680_589_6, 0.221_313_93, -0.027_715_55, 0.003_892_455],
        of_half: 0.189_464_57,
    };
    let steep = TWELVE_FIFTHS.of((curved + 0.055) * (1.0 / 1.055));
    curved.simd_le(0.04045).select(curved * (1.0 / 12.92), steep)
}

/// The nearest half float.
#[inline(always)]
fn to_half<S: Simd>(value: f32x16<S>) -> u32x16<S> {
    let (size, bits) = (value.abs(), value.abs().to_bits());
    let normal = ((bits - SMALL_REBIAS + 0xfff + ((bits >> 13) & 1)) >> 13).min(0x7c00);
    // Floats just above one half are spaced as half precision's subnormals are.
    let subnormal = (size + 0.5).to_bits() - 0.5f32.to_bits();
    let rounded = size.simd_ge(SMALLEST_SMALL_NORMAL).select(normal, subnormal);
    let signed = rounded | (value.to_bits() >> 16) & 0x8000;
    value.is_nan().select(u32x16::splat(value.simd, 0x7fff), signed)
}

/// A float with no sign, rounded towards zero as GPUs do it.
#[inline(always)]
fn to_packed_float<S: Simd>(value: f32x16<S>, mantissa_bits: u32) -> u32x16<S> {
    let (simd, infinity) = (value.simd, 31 << mantissa_bits);
    let size = value.simd_gt(0.0).select(value, f32x16::splat(simd, 0.0));
    let normal = (size.to_bits() - SMALL_REBIAS) >> (MANTISSA_BITS - mantissa_bits);
    let steps = size.min(1.0) * ((1 << mantissa_bits) as f32 / SMALLEST_SMALL_NORMAL);
    let subnormal: u32x16<S> = steps.to_int::<i32x16<S>>().bitcast();
    let finite = size.simd_ge(SMALLEST_SMALL_NORMAL).select(normal.min(infinity - 1), subnormal);
    let number = size.simd_eq(f32::INFINITY).select(u32x16::splat(simd, infinity), finite);
    value.is_nan().select(u32x16::splat(simd, u32::MAX), number)
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};
    use fragsim_trace::srgb;

    fn channel(numeric: Numeric, bits: u32) -> Channel {
        Channel { field: Field { shift: 0, bits }, numeric }
    }

    fn encode(channel: Channel, value: f32) -> u32 {
        dispatch!(Level::new(), simd => channel.encode(f32x16::splat(simd, value))[0])
    }

    fn decode(channel: Channel, stored: u32) -> f32 {
        dispatch!(Level::new(), simd => channel.decode(u32x16::splat(simd, stored))[0])
    }

    #[test]
    fn half_floats_agree_with_the_half_crate() {
        let half = channel(Numeric::Float, 16);
        for bits in (0..=u32::MAX).step_by(0x1000 * 7).chain((0..=u32::MAX).step_by(99_991)) {
            let value = f32::from_bits(bits);
            let ours = decode(half, encode(half, value));
            let expected = half::f16::from_f32(value).to_f32();
            assert!(
                ours.to_bits() == expected.to_bits() || ours.is_nan() && expected.is_nan(),
                "{value}"
            );
        }
    }

    #[test]
    fn the_srgb_curve_is_right_to_a_hundredth_of_a_step() {
        let curved = channel(Numeric::Srgb, 8);
        for (byte, &linear) in (0..).zip(&*srgb::TO_LINEAR) {
            assert!((decode(curved, byte) - linear).abs() <= 1e-5 * linear, "{byte}");
            assert_eq!(encode(curved, decode(curved, byte)), byte);
        }
        for (byte, &threshold) in (0..).zip(&*srgb::THRESHOLDS) {
            let around = [0.99998, 1.00002].map(|scale| encode(curved, threshold * scale));
            assert_eq!(around, [byte, byte + 1]);
        }
    }

    #[test]
    fn packed_floats_round_down_and_keep_their_special_values() {
        let packed = channel(Numeric::Ufloat, 11);
        for stored in 0..31 << 6 {
            let [low, high] = [stored, stored + 1].map(|stored| decode(packed, stored));
            assert_eq!([low, high.next_down()].map(|value| encode(packed, value)), [stored; 2]);
        }
        let special = [-1.0, 1.0, f32::INFINITY, f32::NAN].map(|value| encode(packed, value));
        assert_eq!(special, [0, 15 << 6, 31 << 6, 0x7ff]);
    }
}
