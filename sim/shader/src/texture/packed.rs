//! The tap that most fetches take: two dimensions, four bytes to a texel, no border.
//!
//! Taps pass through a queue: separate loops find addresses, read texels, note cache lines and
//! blend. Short loops let the host overlap many taps, and their cache misses.

use super::detail::MOST_PROBES;
use super::filter::Tap;
use super::wrap::span;
use super::{Bound, Texture};
use crate::VECTOR_LANES;
use crate::footprint::Footprints;
use crate::registers::{Active, Registers};
use crate::vector::{Floats, Ints, Mask, Stored, Words};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use fragsim_trace::Format;

/// Roughly the nanoseconds that a tap takes on the host.
pub(super) const TAP_WORK: u64 = 60;

/// The byte for a channel of 1.
pub(super) const FULL_SCALE: f32 = 255.0;

const TEXEL_BYTES: usize = 4;

pub(super) fn suits(texture: &Texture) -> bool {
    texture.format == Format::RGBA8 && texture.texel_bytes == TEXEL_BYTES
}

/// Taps whose texels are not yet read.
#[derive(Debug)]
pub(super) struct Queue {
    taps: Vec<Waiting>,
    length: usize,
}

#[derive(Clone, Debug, Default)]
struct Waiting {
    shape: Shape,
    /// Of a square's texels in reading order, as far as the shape needs them.
    numbers: [Stored; 4],
    texels: [Stored; 4],
    sectors: [Stored; 4],
    vector: usize,
    lanes: u16,
    /// The weights of the right column and of the bottom row.
    fractions: [Stored; 2],
    weight: Stored,
    /// Whether this is its vector's last tap. Then `total` is the sum of their weights.
    is_last: bool,
    total: Stored,
}

#[derive(Clone, Copy, Debug, Default)]
enum Shape {
    #[default]
    Single,
    /// A square in which each row's two texels are neighbours in memory, and are read as one.
    Pairs,
    Square,
}

impl Default for Queue {
    fn default() -> Self {
        Self { taps: vec![Waiting::default(); Self::LONG + 2 * MOST_PROBES as usize], length: 0 }
    }
}

impl Queue {
    const LONG: usize = 8;

    /// Whether it must be drained before another vector's taps.
    #[inline(always)]
    pub fn is_long(&self) -> bool {
        self.length >= Self::LONG
    }

    #[inline(always)]
    pub fn push<S: Simd>(&mut self, bound: Bound, tap: &Tap<S>) {
        let &Tap { vector, lanes, ref mip, coordinates, linear, weight } = tap;
        let waiting = &mut self.taps[self.length];
        self.length += 1;
        (waiting.vector, waiting.lanes, waiting.is_last) =
            (vector, lanes.to_bitmask() as u16, false);
        waiting.weight.store(weight.to_bits());

        let (wrap, offset) = (bound.sampler.wrap, bound.step.fetch.offset);
        let x = span(coordinates[0], mip.size[0], linear, wrap[0], offset[0]);
        let y = span(coordinates[1], mip.size[1], linear, wrap[1], offset[1]);
        let (left, top) = (mip.column(x.texels[0]), mip.row(y.texels[0]));
        let a = top + left;
        waiting.numbers[0].store(only(lanes, a.texel));
        waiting.sectors[0].store(a.sector);
        if !(linear & lanes).any_true() {
            waiting.shape = Shape::Single;
            return;
        }

        let (right, bottom) = (mip.column(x.texels[1]), mip.row(y.texels[1]));
        let (b, c, d) = (top + right, bottom + left, bottom + right);
        waiting.fractions[0].store(x.weights[1].to_bits());
        waiting.fractions[1].store(y.weights[1].to_bits());
        waiting.numbers[2].store(only(lanes, c.texel));
        waiting.shape = Shape::Pairs;
        if (right.texel.simd_ne(left.texel + 1) & lanes).any_true() {
            waiting.shape = Shape::Square;
            waiting.numbers[1].store(only(lanes, b.texel));
            waiting.numbers[3].store(only(lanes, d.texel));
        }
        waiting.sectors[1].store(b.sector);
        waiting.sectors[2].store(c.sector);
        waiting.sectors[3].store(d.sector);
    }

    /// Marks the last tap as the last of its vector.
    #[inline(always)]
    pub fn end_vector<S: Simd>(&mut self, total_weight: Floats<S>) {
        let last = &mut self.taps[self.length - 1];
        last.is_last = true;
        last.total.store((total_weight * FULL_SCALE).to_bits());
    }
}

/// Reads and blends all waiting taps, and writes the results.
#[simd]
pub(super) fn drain<S: Simd>(
    simd: S,
    queue: &mut Queue,
    bound: Bound,
    registers: &mut Registers,
    active: &Active,
    footprints: &mut Footprints,
) {
    let taps = &mut queue.taps[..std::mem::take(&mut queue.length)];
    read_taps(&bound.texture.bytes, taps);
    for tap in taps.iter() {
        let ([a, b, c, d], lanes) = (&tap.sectors, Mask::from_bitmask(simd, tap.lanes.into()));
        if let Shape::Single = tap.shape {
            footprints.touch(tap.vector, a.load(simd), lanes);
        } else {
            let sectors = [a.load(simd), b.load(simd), c.load(simd), d.load(simd)];
            footprints.touch_square(tap.vector, sectors, lanes);
        }
    }
    let (zero, results) = (Floats::splat(simd, 0.0), bound.step.results);
    let mut sums = [zero; 4];
    for tap in taps {
        let weight = tap.weight.floats(simd);
        let [a, b, c, d] = &tap.texels;
        if let Shape::Single = tap.shape {
            for (index, sum) in sums.iter_mut().enumerate() {
                *sum += channel(a.load(simd), index) * weight;
            }
        } else {
            let (mut top, mut bottom) =
                ((a.load(simd), b.load(simd)), (c.load(simd), d.load(simd)));
            if let Shape::Pairs = tap.shape {
                (top, bottom) = (top.0.deinterleave(top.1), bottom.0.deinterleave(bottom.1));
            }
            // Bytes times two 8-bit weights fit a float, so fusing or not gives the same bits.
            let (x, y) = (tap.fractions[0].floats(simd), tap.fractions[1].floats(simd));
            let both = x * y;
            let (right, below) = (x - both, y - both);
            let first = zero + 1.0 - x - below;
            for (index, sum) in sums.iter_mut().enumerate() {
                if results[index].is_some() {
                    let blend = channel(top.0, index) * first;
                    let blend = channel(top.1, index).mul_add(right, blend);
                    let blend = channel(bottom.0, index).mul_add(below, blend);
                    *sum += channel(bottom.1, index).mul_add(both, blend) * weight;
                }
            }
        }
        if tap.is_last {
            for (sum, result) in sums.iter().zip(&results) {
                if let Some(result) = *result {
                    registers.write(
                        result,
                        tap.vector,
                        (*sum / tap.total.floats(simd)).to_bits(),
                        active,
                    );
                }
            }
            sums = [zero; 4];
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
pub(super) fn gather<S: Simd>(texture: &Texture, numbers: Words<S>, lanes: Mask<S>) -> Words<S> {
    let mut texels = Stored::default();
    read::<TEXEL_BYTES>(
        &texture.bytes,
        &Stored(*only(lanes, numbers)),
        bytemuck::cast_mut(&mut texels),
    );
    texels.load(numbers.simd)
}

/// Points all other lanes at the first texel.
#[inline(always)]
fn only<S: Simd>(lanes: Mask<S>, numbers: Words<S>) -> Words<S> {
    lanes.select(numbers, Words::splat(numbers.simd, 0))
}

/// Out of line, it stays plain loads and stores, which beat moving lanes in and out of vectors.
#[inline(never)]
fn read_taps(bytes: &[u8], taps: &mut [Waiting]) {
    for Waiting { shape, numbers, texels, .. } in taps {
        if let Shape::Pairs = shape {
            let [top, bottom]: &mut [_; 2] = bytemuck::cast_mut(texels);
            read::<{ 2 * TEXEL_BYTES }>(bytes, &numbers[0], top);
            read::<{ 2 * TEXEL_BYTES }>(bytes, &numbers[2], bottom);
        } else {
            let count = if let Shape::Single = shape { 1 } else { 4 };
            for (numbers, texels) in numbers[..count].iter().zip(texels) {
                read::<TEXEL_BYTES>(bytes, numbers, bytemuck::cast_mut(texels));
            }
        }
    }
}

#[inline(always)]
fn read<const BYTES: usize>(
    bytes: &[u8],
    numbers: &Stored,
    found: &mut [[u8; BYTES]; VECTOR_LANES],
) {
    for (found, &number) in found.iter_mut().zip(&numbers.0) {
        let start = number as usize * TEXEL_BYTES;
        found.copy_from_slice(&bytes[start..start + BYTES]);
    }
}
