//! From stored bits to channels: [`Format::decode`], a vector at a time.

use crate::VECTOR_LANES;
use crate::vector::{Floats, Ints, Mask, Stored, Words, at_least};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use fragsim_trace::{Field, Format, Layout, Numeric, srgb};

pub(super) const ALPHA: usize = 3;

/// Texels that lie at equal distances in the host's memory.
#[derive(Clone, Copy)]
pub(super) struct Stream<'a> {
    pub bytes: &'a [u8],
    pub stride_bytes: usize,
    pub format: Format,
}

/// Reads a texel for each of `lanes`, and decodes the channels with a bit in `wanted`. Other
/// channels are zero, and other lanes are undefined.
#[simd]
pub(super) fn read<S: Simd>(
    simd: S,
    stream: Stream,
    numbers: Words<S>,
    lanes: Mask<S>,
    wanted: u8,
) -> [Floats<S>; 4] {
    let mut channels = [Floats::splat(simd, 0.0); 4];
    if !lanes.any_true() {
        return channels;
    }
    let mut words = [Stored::default(); 4];
    gather(stream, &Stored(*only(lanes, numbers)), &mut words);
    let format = stream.format;
    for (index, &Field { shift, bits }) in format.layout().fields().iter().enumerate() {
        if wanted >> index & 1 == 0 || bits == 0 {
            continue;
        }
        let word = words[shift as usize / 32 % 4].load(simd);
        let field = Field { shift: shift % 32, bits };
        channels[index % 4] = match format.numeric() {
            _ if format.layout() == Layout::E5B9G9R9 => {
                let scale = Floats::from_bits(((word >> 27) + (127 - 15 - 9)) << 23);
                decode_field(word, field, Numeric::Uscaled) * scale
            }
            Numeric::Srgb if index != ALPHA => {
                let mut linear = Stored::default();
                to_linear(&Stored(*word), field.shift, &mut linear);
                linear.floats(simd)
            }
            numeric => decode_field(word, field, numeric),
        };
    }
    channels
}

/// The value of a field within each word. An sRGB value stays on its curve.
#[inline(always)]
pub fn decode_field<S: Simd>(word: Words<S>, field: Field, numeric: Numeric) -> Floats<S> {
    let (Field { shift, bits }, most) = (field, field.most());
    let unsigned = (word >> shift & most).cast_signed();
    let signed = (word << (32 - bits - shift)).cast_signed() >> (32 - bits);
    match numeric {
        Numeric::Unorm | Numeric::Srgb => unsigned.to_float::<Floats<S>>() / most as f32,
        Numeric::Snorm => at_least(signed.to_float::<Floats<S>>() / (most / 2) as f32, -1.0),
        Numeric::Uscaled => unsigned.to_float(),
        Numeric::Sscaled => signed.to_float(),
        Numeric::Sint => signed.bitcast(),
        Numeric::Float if bits == 16 => from_half(unsigned),
        Numeric::Ufloat => from_half(unsigned << (15 - bits)),
        Numeric::Uint | Numeric::Float => unsigned.bitcast(),
    }
}

/// The half floats in the low 16 bits.
#[inline(always)]
fn from_half<S: Simd>(half: Ints<S>) -> Floats<S> {
    const REBIAS: i32 = (127 - 15) << 23;
    let magnitude = half & 0x7fff;
    let normal = (magnitude << 13) + REBIAS;
    let large = magnitude.simd_ge(0x7c00).select(normal + REBIAS, normal);
    let denormal: Ints<S> =
        (magnitude.to_float::<Floats<S>>() * (1.0 / (1 << 24) as f32)).bitcast();
    (magnitude.simd_lt(0x400).select(denormal, large) | (half & 0x8000) << 16).bitcast()
}

/// Points all other lanes at the first texel.
#[inline(always)]
pub(super) fn only<S: Simd>(lanes: Mask<S>, numbers: Words<S>) -> Words<S> {
    lanes.select(numbers, Words::splat(numbers.simd, 0))
}

/// Takes the byte at `shift` of each word off the sRGB curve.
#[inline(never)]
pub(super) fn to_linear(words: &Stored, shift: u32, linear: &mut Stored) {
    let table = &*srgb::TO_LINEAR;
    for (linear, word) in linear.0.iter_mut().zip(&words.0) {
        *linear = table[usize::from((word >> shift) as u8)].to_bits();
    }
}

/// Out of line, it stays plain loads and stores, which beat moving lanes in and out of vectors.
#[inline(never)]
fn gather(stream: Stream, numbers: &Stored, words: &mut [Stored; 4]) {
    match stream.format.bytes() {
        1 => gather_sized::<1>(stream, numbers, words),
        2 => gather_sized::<2>(stream, numbers, words),
        3 => gather_sized::<3>(stream, numbers, words),
        // A fifth byte is a stencil value.
        4 | 5 => gather_sized::<4>(stream, numbers, words),
        6 => gather_sized::<6>(stream, numbers, words),
        8 => gather_sized::<8>(stream, numbers, words),
        12 => gather_sized::<12>(stream, numbers, words),
        _ => gather_sized::<16>(stream, numbers, words),
    }
}

#[inline(always)]
fn gather_sized<const BYTES: usize>(stream: Stream, numbers: &Stored, words: &mut [Stored; 4]) {
    for lane in 0..VECTOR_LANES {
        let (start, mut texel) = (numbers.0[lane] as usize * stream.stride_bytes, [[0; 4]; 4]);
        texel.as_flattened_mut()[..BYTES].copy_from_slice(&stream.bytes[start..start + BYTES]);
        for (word, bytes) in words[..BYTES.div_ceil(4)].iter_mut().zip(texel) {
            word.0[lane] = u32::from_le_bytes(bytes);
        }
    }
}
