//! The tap that most fetches take: two dimensions, four 8-bit channels on the host, no border.
//!
//! Taps pass through a queue: separate loops find addresses, read texels, note cache lines and
//! blend. Short loops let the host overlap many taps, and their cache misses.

use super::detail::MOST_PROBES;
use super::filter::Tap;
use super::unpack::{ALPHA, only, to_linear};
use super::view::Channel;
use super::wrap::{Addressing, span};
use super::{Bound, Texture};
use crate::VECTOR_LANES;
use crate::footprint::Footprints;
use crate::registers::{Active, Registers};
use crate::vector::{Floats, Ints, Mask, Stored, Words};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use fragsim_trace::{Layout, Numeric};

/// Roughly the nanoseconds that a tap takes on the host.
pub(super) const TAP_WORK: u64 = 60;

/// The byte for a channel of 1.
const FULL_SCALE: f32 = 255.0;

const TEXEL_BYTES: usize = 4;

pub(super) fn suits(texture: &Texture) -> bool {
    matches!(texture.format.layout(), Layout::Rgba8 | Layout::Bgra8)
        && texture.format.is_normalized()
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

        let simd = weight.simd;
        let x = span(coordinates[0], mip.size[0], linear, Addressing::new(simd, bound, 0));
        let y = span(coordinates[1], mip.size[1], linear, Addressing::new(simd, bound, 1));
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
        last.total.store(total_weight.to_bits());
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
    read_taps(bound.bytes, taps);
    for tap in taps.iter() {
        let ([a, b, c, d], lanes) = (&tap.sectors, Mask::from_bitmask(simd, tap.lanes.into()));
        if let Shape::Single = tap.shape {
            footprints.touch(tap.vector, a.load(simd), lanes);
        } else {
            let sectors = [a.load(simd), b.load(simd), c.load(simd), d.load(simd)];
            footprints.touch_square(tap.vector, sectors, lanes);
        }
    }
    match bound.texture.format.numeric() {
        Numeric::Srgb => blend::<S, true>(simd, taps, bound, registers, active),
        _ => blend::<S, false>(simd, taps, bound, registers, active),
    }
}

#[inline(always)]
fn blend<S: Simd, const SRGB: bool>(
    simd: S,
    taps: &[Waiting],
    bound: Bound,
    registers: &mut Registers,
    active: &Active,
) {
    // Sums are kept by byte of the texel, so that every shift is a constant.
    let fields = bound.texture.format.layout().fields();
    let (mut sources, mut is_wanted) = (bound.texture.channels, [false; TEXEL_BYTES]);
    for (source, result) in sources.iter_mut().zip(&bound.step.results) {
        if let Channel::Stored(index) = source {
            *index = fields[*index].shift as usize / 8;
            is_wanted[*index] |= result.is_some();
        }
    }
    let zero = Floats::splat(simd, 0.0);
    let mut sums = [zero; TEXEL_BYTES];
    for tap in taps {
        let (weight, [a, b, c, d]) = (tap.weight.floats(simd), &tap.texels);
        if let Shape::Single = tap.shape {
            for (byte, sum) in sums.iter_mut().enumerate() {
                *sum += channel::<S, SRGB>(a.load(simd), byte) * weight;
            }
        } else {
            let (mut top, mut bottom) =
                ((a.load(simd), b.load(simd)), (c.load(simd), d.load(simd)));
            if let Shape::Pairs = tap.shape {
                (top, bottom) = (top.0.deinterleave(top.1), bottom.0.deinterleave(bottom.1));
            }
            let (x, y) = (tap.fractions[0].floats(simd), tap.fractions[1].floats(simd));
            let both = x * y;
            let (right, below) = (x - both, y - both);
            let first = zero + 1.0 - x - below;
            for (byte, sum) in sums.iter_mut().enumerate() {
                if is_wanted[byte] {
                    let mut blend = channel::<S, SRGB>(top.0, byte) * first;
                    for (texels, share) in [(top.1, right), (bottom.0, below), (bottom.1, both)] {
                        // Bytes times two 8-bit weights fit a float, so fusing or not gives the
                        // same bits. Values off the curve do not.
                        let value = channel::<S, SRGB>(texels, byte);
                        blend =
                            if SRGB { value * share + blend } else { value.mul_add(share, blend) };
                    }
                    *sum += blend * weight;
                }
            }
        }
        if tap.is_last {
            let (total, mut means) = (tap.total.floats(simd), [zero; TEXEL_BYTES]);
            for byte in 0..TEXEL_BYTES {
                means[byte] =
                    sums[byte] / if SRGB && byte != ALPHA { total } else { total * FULL_SCALE };
            }
            for (source, result) in sources.iter().zip(&bound.step.results) {
                if let Some(result) = *result {
                    registers.write(result, tap.vector, source.of(&means), active);
                }
            }
            sums = [zero; TEXEL_BYTES];
        }
    }
}

/// One byte of packed texels: from 0 to [`FULL_SCALE`], or taken off the sRGB curve and from 0 to 1.
#[inline(always)]
fn channel<S: Simd, const SRGB: bool>(texels: Words<S>, byte: usize) -> Floats<S> {
    let shift = 8 * byte as u32;
    if SRGB && byte != ALPHA {
        let mut linear = Stored::default();
        to_linear(&Stored(*texels), shift, &mut linear);
        return linear.floats(texels.simd);
    }
    (texels >> shift & 0xff).bitcast::<Ints<S>>().to_float()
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
