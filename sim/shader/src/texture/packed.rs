//! The tap that most fetches take: two dimensions, four bytes to a texel, no border.

use super::filter::Tap;
use super::wrap::span;
use super::{Bound, Texture};
use crate::VECTOR_LANES;
use crate::footprint::Footprints;
use crate::vector::{Floats, Ints, Mask, Words};
use fearless_simd::prelude::*;
use fragsim_trace::Format;

/// Roughly the nanoseconds that a tap takes on the host.
pub(super) const TAP_WORK: u64 = 60;

/// What a tap adds for a channel of 1.
pub(super) const FULL_SCALE: f32 = 255.0;

const TEXEL_BYTES: usize = 4;

pub(super) fn suits(texture: &Texture) -> bool {
    texture.format == Format::Rgba8 && texture.texel_bytes == TEXEL_BYTES
}

/// Adds a tap to the sums of the channels asked for.
#[inline(always)]
pub(super) fn tap<S: Simd>(
    bound: Bound,
    tap: &Tap<S>,
    sums: &mut [Floats<S>; 4],
    footprints: &mut Footprints,
) {
    let Bound { step, texture, sampler } = bound;
    let &Tap { vector, lanes, ref mip, coordinates, linear, weight } = tap;
    let (wrap, offset) = (sampler.wrap, step.fetch.offset);
    let x = span(coordinates[0], mip.size[0], linear, wrap[0], offset[0]);
    let y = span(coordinates[1], mip.size[1], linear, wrap[1], offset[1]);
    let (left, top) = (mip.column(x.texels[0]), mip.row(y.texels[0]));
    let a = top + left;
    if !(linear & lanes).any_true() {
        let texels = gather(texture, a.texel, lanes);
        footprints.touch(vector, a.sector, lanes);
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum += channel(texels, index) * weight;
        }
        return;
    }

    let (right, bottom) = (mip.column(x.texels[1]), mip.row(y.texels[1]));
    let (b, c, d) = (top + right, bottom + left, bottom + right);
    let ((texels_a, texels_b), (texels_c, texels_d));
    if (right.texel.simd_ne(left.texel + 1) & lanes).any_true() {
        (texels_a, texels_b) = (gather(texture, a.texel, lanes), gather(texture, b.texel, lanes));
        (texels_c, texels_d) = (gather(texture, c.texel, lanes), gather(texture, d.texel, lanes));
    } else {
        (texels_a, texels_b) = gather_pairs(texture, a.texel, lanes);
        (texels_c, texels_d) = gather_pairs(texture, c.texel, lanes);
    }
    footprints.touch_square(vector, [a.sector, b.sector, c.sector, d.sector], lanes);

    // Bytes times 8-bit weights twice fit a float exactly, so fusing or not gives the same bits.
    let (weight_a, weight_b) = (y.weights[0] * x.weights[0], y.weights[0] * x.weights[1]);
    let (weight_c, weight_d) = (y.weights[1] * x.weights[0], y.weights[1] * x.weights[1]);
    for (index, sum) in sums.iter_mut().enumerate() {
        if step.fetch.channels >> index & 1 != 0 {
            let blend = channel(texels_a, index) * weight_a;
            let blend = channel(texels_b, index).mul_add(weight_b, blend);
            let blend = channel(texels_c, index).mul_add(weight_c, blend);
            *sum += channel(texels_d, index).mul_add(weight_d, blend) * weight;
        }
    }
}

/// One channel of packed texels, from 0 to [`FULL_SCALE`].
#[inline(always)]
pub(super) fn channel<S: Simd>(texels: Words<S>, index: usize) -> Floats<S> {
    (texels >> (8 * index as u32) & 0xff).bitcast::<Ints<S>>().to_float()
}

/// Reads a texel for each of `lanes`.
#[inline(always)]
pub(super) fn gather<S: Simd>(texture: &Texture, texels: Words<S>, lanes: Mask<S>) -> Words<S> {
    let numbers = lanes.select(texels, Words::splat(texels.simd, 0));
    Words::load_array(texels.simd, read_texels(texture.bytes.as_chunks().0, &numbers))
}

/// Reads a texel and the one to its right for each of `lanes`, of which there must be some.
#[inline(always)]
fn gather_pairs<S: Simd>(
    texture: &Texture,
    texels: Words<S>,
    lanes: Mask<S>,
) -> (Words<S>, Words<S>) {
    let numbers = lanes.select(texels, Words::splat(texels.simd, 0));
    let pairs = read_pairs(texture.bytes.as_chunks().0, &numbers);
    let [low, high]: [[u32; VECTOR_LANES]; 2] = bytemuck::cast(pairs);
    Words::load_array(texels.simd, low).deinterleave(Words::load_array(texels.simd, high))
}

#[inline(always)]
fn read_texels(texels: &[[u8; TEXEL_BYTES]], numbers: &[u32; VECTOR_LANES]) -> [u32; VECTOR_LANES] {
    let mut words = [0; VECTOR_LANES];
    for (word, &number) in words.iter_mut().zip(numbers) {
        *word = u32::from_le_bytes(texels[number as usize]);
    }
    words
}

#[inline(always)]
fn read_pairs(texels: &[[u8; TEXEL_BYTES]], numbers: &[u32; VECTOR_LANES]) -> [u64; VECTOR_LANES] {
    let mut pairs = [0; VECTOR_LANES];
    for (pair, &number) in pairs.iter_mut().zip(numbers) {
        let bytes = texels[number as usize..number as usize + 2].as_flattened();
        *pair = bytemuck::pod_read_unaligned(bytes);
    }
    pairs
}
