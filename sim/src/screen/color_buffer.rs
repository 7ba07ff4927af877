//! One colour attachment of a pass.

use super::aligned::Aligned;
use super::{Grid, store_at, vector_at};
use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*, u32x16};
use fragsim_trace::Format;

/// Colours in the layout of a [`Grid`], at the precision of their format.
pub struct ColorBuffer {
    grid: Grid,
    format: Format,
    storage: Storage,
}

enum Storage {
    /// Four 8-bit channels in a word, red lowest.
    Packed(Aligned<u32>),
    /// One buffer for each channel.
    Floats([Aligned<f32>; 4]),
}

/// Adding this to a float from 0 to 2²² leaves it, rounded to even, in the low bits.
const ROUNDER: f32 = 8_388_608.0;

fn pack(color: [f32; 4]) -> u32 {
    let mut bytes = [0; 4];
    Format::RGBA8.encode(color, &mut bytes);
    u32::from_le_bytes(bytes)
}

impl ColorBuffer {
    /// A buffer that holds one colour everywhere.
    pub fn cleared(grid: Grid, format: Format, color: [f32; 4]) -> Self {
        let mut texel = vec![0; format.bytes()];
        format.encode(color, &mut texel);
        let (color, length) = (format.decode(&texel), grid.buffer_length());
        let storage = if format.is_normalized() {
            Storage::Packed(Aligned::filled(pack(color), length))
        } else {
            Storage::Floats(color.map(|channel| Aligned::filled(channel, length)))
        };
        Self { grid, format, storage }
    }

    /// A buffer that holds an image's texels.
    pub fn from_image(grid: Grid, format: Format, bytes: &[u8]) -> Self {
        let mut buffer = Self::cleared(grid, format, [0.0; 4]);
        for (index, texel) in grid.image_order().zip(bytes.chunks_exact(format.bytes())) {
            let color = format.decode(texel);
            match &mut buffer.storage {
                Storage::Packed(words) => words[index] = pack(color),
                Storage::Floats(planes) => {
                    (0..4).for_each(|channel| planes[channel][index] = color[channel])
                }
            }
        }
        buffer
    }

    /// Writes the buffer back as an image's texels.
    pub fn to_image(&self, bytes: &mut [u8]) {
        let mut texels = bytes.chunks_exact_mut(self.format.bytes());
        self.grid.image_order().for_each(|index| {
            let Some(texel) = texels.next() else { return };
            match &self.storage {
                Storage::Packed(words) => texel
                    .iter_mut()
                    .zip(words[index].to_le_bytes())
                    .for_each(|(to, from)| *to = from),
                Storage::Floats(planes) => {
                    self.format.encode(planes.each_ref().map(|plane| plane[index]), texel)
                }
            }
        });
    }

    /// How the attachment stores a sample.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The 16 colours from `index` on, by channel.
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, index: usize) -> [f32x16<S>; 4] {
        let mut color = [f32x16::splat(simd, 0.0); 4];
        for (channel, value) in color.iter_mut().enumerate() {
            *value = match &self.storage {
                Storage::Packed(words) => {
                    let word: u32x16<S> = vector_at(simd, words, index);
                    let byte: i32x16<S> = ((word >> (8 * channel as u32)) & 0xff).bitcast();
                    byte.to_float::<f32x16<S>>() * (1.0 / 255.0)
                }
                Storage::Floats(planes) => vector_at(simd, &planes[channel], index),
            };
        }
        color
    }

    /// Stores some channels of some of 16 colours from `index` on.
    #[inline(always)]
    pub fn write<S: Simd>(
        &mut self,
        index: usize,
        color: [f32x16<S>; 4],
        lanes: u16,
        channels: [bool; 4],
    ) {
        let simd = color[0].simd;
        let lanes = mask32x16::from_bitmask(simd, lanes.into());
        match &mut self.storage {
            Storage::Packed(words) => {
                let mut word = u32x16::splat(simd, 0);
                for (channel, &value) in color.iter().enumerate() {
                    let rounded: u32x16<S> = (Self::saturate(value) * 255.0 + ROUNDER).bitcast();
                    word |= (rounded & 0xff) << (8 * channel as u32);
                }
                let written = u32::from_le_bytes(channels.map(|on| if on { 0xff } else { 0 }));
                let stored: u32x16<S> = vector_at(simd, words, index);
                store_at(lanes.select(word & written | stored & !written, stored), words, index);
            }
            Storage::Floats(planes) => {
                for channel in (0..4).filter(|&channel| channels[channel]) {
                    let is_half = self.format == Format::RGBA16_FLOAT;
                    let value =
                        if is_half { round_to_half(color[channel]) } else { color[channel] };
                    let stored: f32x16<S> = vector_at(simd, &planes[channel], index);
                    store_at(lanes.select(value, stored), &mut planes[channel], index);
                }
            }
        }
    }

    /// Clamps to 0..=1, with NaN as 0.
    #[inline(always)]
    pub fn saturate<S: Simd>(value: f32x16<S>) -> f32x16<S> {
        value.simd_gt(0.0).select(value.min(1.0), f32x16::splat(value.simd, 0.0))
    }
}

/// The nearest value that half precision can hold.
#[inline(always)]
fn round_to_half<S: Simd>(value: f32x16<S>) -> f32x16<S> {
    const SMALLEST_NORMAL: f32 = 1.0 / 16384.0;
    const FIRST_INFINITE: f32 = 65520.0;
    let size = value.abs();
    let bits: u32x16<S> = size.bitcast();
    let normal: f32x16<S> = ((bits + 0xfff + ((bits >> 13) & 1)) & !0x1fff).bitcast();
    // Floats just above one half are spaced as half precision's subnormals are.
    let subnormal = (size + 0.5) - 0.5;
    let rounded = size.simd_ge(SMALLEST_NORMAL).select(normal, subnormal);
    size.simd_ge(FIRST_INFINITE)
        .select(f32x16::splat(value.simd, f32::INFINITY), rounded)
        .copysign(value)
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};

    #[test]
    fn rounding_to_half_agrees_with_the_half_crate() {
        for bits in (0..=u32::MAX).step_by(0x1000 * 7).chain((0..=u32::MAX).step_by(99_991)) {
            let value = f32::from_bits(bits);
            let ours =
                dispatch!(Level::new(), simd => round_to_half(f32x16::splat(simd, value))[0]);
            let expected = half::f16::from_f32(value).to_f32();
            assert!(
                ours.to_bits() == expected.to_bits() || ours.is_nan() && expected.is_nan(),
                "{value}"
            );
        }
    }
}
