//! Sixteen lanes on host SIMD, and the choice of instruction set.
//!
//! Everything here gives the same bits at every level. The library's own float `min` and `max` need
//! not, for NaN and signed zero.

use crate::VECTOR_LANES;
use crate::ir::{Axis, Granularity};
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x16, i32x16, mask32x16, u8x64, u32x16};

pub(crate) type Floats<S> = f32x16<S>;
pub(crate) type Ints<S> = i32x16<S>;
pub(crate) type Words<S> = u32x16<S>;
pub(crate) type Mask<S> = mask32x16<S>;

/// The one NaN that arithmetic returns. Hosts differ in the sign and payload of theirs.
pub(crate) const NAN_BITS: u32 = 0x7fff_ffff;
pub(crate) const SIGN_BIT: u32 = 0x8000_0000;

/// Every host instruction set that the executor has code for and this host can run, best first.
pub fn simd_levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        best.as_avx512().map(Level::Avx512),
        best.as_avx2().map(Level::Avx2),
        best.as_sse2().map(Level::Sse2),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [Some(best)];
    levels.into_iter().flatten().collect()
}

/// Like the library's `dispatch!`, but SSE4.2 shares the code for SSE2, which shortens the build.
#[macro_export]
macro_rules! dispatch {
    ($level:expr, $simd:ident => $call:expr) => {{
        let level: fearless_simd::Level = $level;
        #[cfg(target_arch = "x86_64")]
        let result = if let Some($simd) = level.as_avx512() {
            $call
        } else if let Some($simd) = level.as_avx2() {
            $call
        } else {
            let $simd = level.as_sse2().expect("x86-64 includes SSE2");
            $call
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(level, $simd => $call);
        result
    }};
}
pub(crate) use crate::dispatch;

/// One vector in memory, whatever the instruction set.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Stored(pub [u32; VECTOR_LANES]);

impl Stored {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Words<S> {
        Words::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn floats<S: Simd>(&self, simd: S) -> Floats<S> {
        self.load(simd).bitcast()
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: Words<S>) {
        value.store_array(&mut self.0);
    }
}

/// The positions of a mask's set bits, lowest first.
#[derive(Clone, Copy)]
pub(crate) struct SetBits(u32);

impl SetBits {
    #[inline(always)]
    pub fn of(mask: u16) -> Self {
        Self(mask.into())
    }
}

impl Iterator for SetBits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let position = self.0.trailing_zeros() as usize % VECTOR_LANES;
        self.0 &= self.0 - 1;
        Some(position)
    }
}

/// The mask of a vector of IR booleans.
#[inline(always)]
pub(crate) fn to_mask<S: Simd>(booleans: Words<S>) -> Mask<S> {
    Mask::from_vector(booleans.bitcast())
}

/// A mask as IR booleans.
#[inline(always)]
pub(crate) fn to_booleans<S: Simd>(mask: Mask<S>) -> Words<S> {
    mask.to_vector().bitcast()
}

/// Whether the host's float `min` and `max` return their second argument unless the first wins.
const X86_RULES: bool = cfg!(target_arch = "x86_64");

/// `value`, or `low` if that is greater or `value` is NaN.
#[inline(always)]
pub(crate) fn at_least<S: Simd>(value: Floats<S>, low: impl SimdInto<Floats<S>, S>) -> Floats<S> {
    let low = low.simd_into(value.simd);
    if X86_RULES { value.max(low) } else { value.simd_gt(low).select(value, low) }
}

/// `value`, or `high` if that is less or `value` is NaN.
#[inline(always)]
pub(crate) fn at_most<S: Simd>(value: Floats<S>, high: impl SimdInto<Floats<S>, S>) -> Floats<S> {
    let high = high.simd_into(value.simd);
    if X86_RULES { value.min(high) } else { value.simd_lt(high).select(value, high) }
}

/// Clamps; NaN gives `low`.
#[inline(always)]
pub(crate) fn clamp<S: Simd>(value: Floats<S>, low: f32, high: f32) -> Floats<S> {
    at_most(at_least(value, low), high)
}

/// Adding this rounds a float below 2²² to an integer, and leaves that in the low bits.
pub(crate) const ROUNDER: f32 = (3 << 22) as f32;

/// The nearest integer, ties to even, to a value within ±2²².
#[inline(always)]
pub(crate) fn round_small<S: Simd>(value: Floats<S>) -> Ints<S> {
    (value + ROUNDER).bitcast::<Ints<S>>() - ROUNDER.to_bits() as i32
}

/// The bits of a float, with every NaN replaced by [`NAN_BITS`].
#[inline(always)]
pub(crate) fn canonical<S: Simd>(value: Floats<S>) -> Words<S> {
    value.is_nan().select(Words::splat(value.simd, NAN_BITS), value.to_bits())
}

/// Gives lane `i` of each quad the value of its lane `from[i]`.
#[inline(always)]
pub(crate) fn shuffle_quads<S: Simd>(value: Words<S>, from: [u32; 4]) -> Words<S> {
    let lanes = Words::block_splat(from.simd_into(value.simd));
    value.swizzle_dyn_within_blocks(byte_indices(lanes))
}

/// Reads a table of sixteen words. Indices must be in range.
#[inline(always)]
pub(crate) fn look_up<S: Simd>(table: &Stored, indices: Words<S>) -> Words<S> {
    table.load(indices.simd).swizzle_dyn(byte_indices(indices))
}

#[inline(always)]
fn byte_indices<S: Simd>(word_indices: Words<S>) -> u8x64<S> {
    (word_indices * 0x0404_0404 + 0x0302_0100).bitcast()
}

/// The value that all of `lanes` hold, if they agree. There must be at least one.
#[inline(always)]
pub(crate) fn common_value<S: Simd>(values: Words<S>, lanes: u16) -> Option<u32> {
    let first = values[lanes.trailing_zeros() as usize % VECTOR_LANES];
    (values.simd_ne(first).to_bitmask() as u16 & lanes == 0).then_some(first)
}

/// A derivative. It is zero where either of the lanes that it subtracts is not among `active`.
#[inline(always)]
pub(crate) fn quad_difference<S: Simd>(
    value: Floats<S>,
    active: Words<S>,
    axis: Axis,
    granularity: Granularity,
) -> Floats<S> {
    let (from, to) = match (axis, granularity) {
        (Axis::X, Granularity::Coarse) => ([0; 4], [1; 4]),
        (Axis::Y, Granularity::Coarse) => ([0; 4], [2; 4]),
        (Axis::X, Granularity::Fine) => ([0, 0, 2, 2], [1, 1, 3, 3]),
        (Axis::Y, Granularity::Fine) => ([0, 1, 0, 1], [2, 3, 2, 3]),
    };
    let bits = value.to_bits();
    let difference =
        Floats::from_bits(shuffle_quads(bits, to)) - Floats::from_bits(shuffle_quads(bits, from));
    Floats::from_bits(
        difference.to_bits() & shuffle_quads(active, from) & shuffle_quads(active, to),
    )
}
