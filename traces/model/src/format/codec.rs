//! Between stored bytes and the four words that a shader sees.
//!
//! Those words are floats here. For an integer format each float carries the integer's bits.

use super::{Aspect, Field, Format, Layout, Numeric, srgb};
use half::f16;

const ALPHA: usize = 3;

/// Of `E5B9G9R9`: where the shared exponent lies, and its bias together with the mantissa's width.
const SHARED_SHIFT: u32 = 27;
const SHARED_BIAS: i32 = 15 + 9;

fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

impl Field {
    /// The largest unsigned value.
    #[inline(always)]
    pub fn most(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    /// The bytes that hold it, which are at most four.
    #[inline(always)]
    fn bytes(self) -> std::ops::Range<usize> {
        self.shift as usize / 8..(self.shift + self.bits).div_ceil(8) as usize
    }

    #[inline(always)]
    fn read(self, texel: &[u8]) -> u32 {
        let word = match texel[self.bytes().start..].first_chunk() {
            Some(&word) => u32::from_le_bytes(word),
            None => texel[self.bytes()].iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)),
        };
        word >> (self.shift % 8) & self.most()
    }

    #[inline(always)]
    fn write(self, value: u32, texel: &mut [u8]) {
        let [value, mask] =
            [value, u32::MAX].map(|bits| ((bits & self.most()) << (self.shift % 8)).to_le_bytes());
        for ((byte, value), mask) in texel[self.bytes()].iter_mut().zip(value).zip(mask) {
            *byte = *byte & !mask | value;
        }
    }

    #[inline(always)]
    fn decode(self, numeric: Numeric, stored: u32) -> f32 {
        let signed = (stored << (32 - self.bits)).cast_signed() >> (32 - self.bits);
        match numeric {
            Numeric::Unorm => stored as f32 / self.most() as f32,
            Numeric::Snorm => (signed as f32 / (self.most() / 2) as f32).max(-1.0),
            Numeric::Uscaled => stored as f32,
            Numeric::Sscaled => signed as f32,
            Numeric::Uint => f32::from_bits(stored),
            Numeric::Sint => f32::from_bits(signed.cast_unsigned()),
            Numeric::Float if self.bits == 16 => f16::from_bits(stored as u16).to_f32(),
            Numeric::Float => f32::from_bits(stored),
            // These are half floats with no sign and a shorter mantissa.
            Numeric::Ufloat => f16::from_bits((stored << (15 - self.bits)) as u16).to_f32(),
            Numeric::Srgb => srgb::TO_LINEAR[stored as usize],
        }
    }

    #[inline(always)]
    fn encode(self, numeric: Numeric, value: f32) -> u32 {
        let (most, most_signed) = (self.most(), (self.most() / 2).cast_signed());
        let signed = |value: i32| value.clamp(-most_signed - 1, most_signed).cast_unsigned();
        match numeric {
            Numeric::Unorm => {
                // The sum leaves the number, rounded to even, in the low bits.
                let steps = if value > 0.0 { value.min(1.0) * most as f32 } else { 0.0 };
                (f64::from(steps) + (1u64 << 52) as f64).to_bits() as u32
            }
            Numeric::Snorm => {
                signed((value.clamp(-1.0, 1.0) * most_signed as f32).round_ties_even() as i32)
            }
            Numeric::Uscaled => (value as u32).min(most),
            Numeric::Sscaled => signed(value as i32),
            Numeric::Uint => value.to_bits().min(most),
            Numeric::Sint => signed(value.to_bits().cast_signed()),
            Numeric::Float if self.bits == 16 => f16::from_f32(value).to_bits().into(),
            Numeric::Float => value.to_bits(),
            Numeric::Ufloat if value.is_nan() => most,
            Numeric::Ufloat if value <= 0.0 => 0,
            Numeric::Ufloat => {
                let (dropped, infinity) = (15 - self.bits, 31 << (self.bits - 5));
                let half = u32::from(f16::from_f32(value).to_bits());
                let rounded = (half + (1 << (dropped - 1)) - 1 + (half >> dropped & 1)) >> dropped;
                rounded.min(infinity - u32::from(value.is_finite()))
            }
            Numeric::Srgb => srgb::from_linear(value).into(),
        }
    }
}

/// Runs some code with a format under a name, which is a constant for the usual formats, so that
/// the compiler can fold their fields away.
macro_rules! specialised {
    ($format:expr, $name:ident => $code:block) => {
        specialised!($format, $name => $code, RGBA8 RGBA8_SRGB BGRA8 BGRA8_SRGB RGBA16_FLOAT)
    };
    ($format:expr, $name:ident => $code:block, $($usual:ident)+) => {
        match $format {
            $(Format::$usual => {
                const $name: Format = Format::$usual;
                $code
            })+
            #[expect(non_snake_case, reason = "it stands in for a constant")]
            $name => $code,
        }
    };
}

impl Format {
    /// What the bits of one channel mean. Alpha is never on the sRGB curve.
    #[inline(always)]
    pub fn numeric_of(self, channel: usize) -> Numeric {
        if channel == ALPHA { self.without_srgb().numeric } else { self.numeric }
    }

    /// What a shader reads for the channels that the format lacks: (0, 0, 0, 1).
    #[inline]
    pub fn missing_channels(self) -> [f32; 4] {
        [0.0, 0.0, 0.0, if self.is_integer() { f32::from_bits(1) } else { 1.0 }]
    }

    /// Reads one uncompressed value of [`Self::bytes`] bytes. Depth reads as red. For an integer
    /// format, each float carries the integer's bits.
    #[inline(always)]
    pub fn decode(self, bytes: &[u8]) -> [f32; 4] {
        let channel = Self::decode_channel;
        [
            channel(self, 0, bytes),
            channel(self, 1, bytes),
            channel(self, 2, bytes),
            channel(self, 3, bytes),
        ]
    }

    /// One channel of what [`Self::decode`] gives.
    #[inline(always)]
    pub fn decode_channel(self, channel: usize, bytes: &[u8]) -> f32 {
        let Some(field) = self.layout.fields().get(channel).filter(|field| field.bits > 0) else {
            return self.missing_channels()[channel];
        };
        if self.layout == Layout::E5B9G9R9 {
            let exponent = Field { shift: SHARED_SHIFT, bits: 5 }.read(bytes);
            return field.read(bytes) as f32 * power_of_two(exponent.cast_signed() - SHARED_BIAS);
        }
        field.decode(self.numeric_of(channel), field.read(bytes))
    }

    /// Replaces `values` with those of a run of texels.
    pub fn decode_all(self, bytes: &[u8], values: &mut Vec<[f32; 4]>) {
        values.clear();
        specialised!(self, FORMAT => {
            values.extend(bytes.chunks_exact(FORMAT.bytes()).map(|texel| FORMAT.decode(texel)))
        })
    }

    /// Writes a run of texels, as far as both last.
    pub fn encode_all(self, values: &[[f32; 4]], bytes: &mut [u8]) {
        specialised!(self, FORMAT => {
            for (&value, texel) in values.iter().zip(bytes.chunks_exact_mut(FORMAT.bytes())) {
                FORMAT.encode(value, texel);
            }
        })
    }

    /// The bytes of one uncompressed texel. The stencil value counts where the format has one.
    pub fn texel(self, value: [f32; 4], stencil: u8) -> Vec<u8> {
        let mut texel = vec![0; self.bytes()];
        self.encode(value, &mut texel);
        texel[self.aspect_bytes(Aspect::Stencil)].fill(stencil);
        texel
    }

    /// Writes one uncompressed value, rounding to nearest even and clamping to the format's range.
    /// A normalised format stores NaN as 0. The stencil byte beside a depth is left alone.
    #[inline(always)]
    pub fn encode(self, value: [f32; 4], bytes: &mut [u8]) {
        if self.layout == Layout::E5B9G9R9 {
            return bytes[..4].copy_from_slice(&share_exponent(value).to_le_bytes());
        }
        for (channel, (value, field)) in value.into_iter().zip(self.layout.fields()).enumerate() {
            if field.bits > 0 {
                field.write(field.encode(self.numeric_of(channel), value), bytes);
            }
        }
    }
}

fn share_exponent([red, green, blue, _]: [f32; 4]) -> u32 {
    const LARGEST: f32 = 65408.0;
    let channels =
        [red, green, blue].map(|value| if value > 0.0 { value.min(LARGEST) } else { 0.0 });
    let mantissas = |exponent| {
        channels.map(|value| (value * power_of_two(SHARED_BIAS - exponent)).round() as u32)
    };
    let exponent = (0..31).find(|&exponent| mantissas(exponent).iter().all(|&bits| bits < 512));
    let exponent = exponent.unwrap_or(31);
    let [red, green, blue] = mantissas(exponent);
    red | green << 9 | blue << 18 | exponent.cast_unsigned() << SHARED_SHIFT
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vulkan(number: u32) -> Format {
        Format::try_from(number).unwrap()
    }

    #[test]
    fn every_format_stores_again_what_it_read() {
        for format in Format::all().filter(|format| !format.is_compressed()) {
            for seed in 0..2000u128 {
                let bytes =
                    seed.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835).to_be_bytes();
                let (value, mut stored) = (format.decode(&bytes), [0; 16]);
                format.encode(value, &mut stored);
                let same = |(a, b): (f32, f32)| {
                    a.to_bits() == b.to_bits() || !format.is_integer() && a.is_nan() && b.is_nan()
                };
                assert!(value.into_iter().zip(format.decode(&stored)).all(same), "{format:?}");
            }
        }
    }

    #[test]
    fn known_bits_read_as_the_specification_says() {
        let cases: [(u32, &[u8], [f32; 4]); 10] = [
            (1_000_470_000, &0x801fu16.to_le_bytes(), [1.0, 0.0, 0.0, 1.0]),
            (1_000_470_001, &[51], [0.0, 0.0, 0.0, 0.2]),
            (4, &0xf800u16.to_le_bytes(), [1.0, 0.0, 0.0, 1.0]),
            (44, &[255, 0, 0, 51], [0.0, 0.0, 1.0, 0.2]),
            (17, &[0x80, 0x7f], [-1.0, 1.0, 0.0, 1.0]),
            (43, &[188, 0, 255, 51], [0.502_886_5, 0.0, 1.0, 0.2]),
            (64, &0x4000_03ffu32.to_le_bytes(), [1.0, 0.0, 0.0, 1.0 / 3.0]),
            (122, &(0x3c0u32 | 0x400 << 11 | 0x1c0 << 22).to_le_bytes(), [1.0, 2.0, 0.5, 1.0]),
            (123, &(256u32 | 128 << 9 | 16 << 27).to_le_bytes(), [1.0, 0.5, 0.0, 1.0]),
            (129, &[255, 255, 255, 7], [1.0, 0.0, 0.0, 1.0]),
        ];
        for (number, bytes, expected) in cases {
            let value = vulkan(number).decode(bytes);
            assert!(
                (0..4).all(|at| (value[at] - expected[at]).abs() < 1e-7),
                "{number}: {value:?}"
            );
        }
        assert_eq!(vulkan(14).decode(&[0xfe]).map(f32::to_bits), [-2i32 as u32, 0, 0, 1]);
    }

    #[test]
    fn normalised_formats_clamp_and_zero_nan() {
        for format in [Format::RGBA8, Format::RGBA8_SRGB] {
            let mut stored = [9; 4];
            format.encode([-1.0, 2.0, f32::NAN, 0.5], &mut stored);
            assert_eq!(stored, [0, 255, 0, 128]);
        }
    }
}
