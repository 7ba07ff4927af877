//! From a coordinate to the two texels either side of it.

use super::Bound;
use crate::vector::{Floats, Ints, Mask, Words, at_least, at_most, clamp};
use fearless_simd::prelude::*;
use fragsim_trace::Wrap;

/// Hardware keeps this many bits of a position between two texels or two levels.
pub(super) const FRACTION_BITS: u32 = 8;
pub(super) const FRACTION_ONE: i32 = 1 << FRACTION_BITS;

/// Further outside a texture than any offset reaches back, in texels.
const FAR_OUTSIDE: f32 = 256.0;

/// The texels that each lane blends along one axis. An unfiltered lane has the same one twice.
#[derive(Clone, Copy)]
pub(super) struct Span<S: Simd> {
    /// Always inside the texture.
    pub texels: [Words<S>; 2],
    /// Where a texel stands in for one beyond a border.
    pub outside: [Mask<S>; 2],
    /// Multiples of 2⁻⁸ that add up to 1.
    pub weights: [Floats<S>; 2],
}

/// How a fetch addresses one axis.
#[derive(Clone, Copy)]
pub(super) struct Addressing<S: Simd> {
    pub wrap: Wrap,
    /// Whether the coordinate counts texels. The texture does not repeat then.
    pub unnormalized: bool,
    /// In texels, from −128 to 127.
    pub offset: Option<Ints<S>>,
}

impl<S: Simd> Addressing<S> {
    #[inline(always)]
    pub fn new(simd: S, bound: Bound, axis: usize) -> Self {
        let offset = bound.step.fetch.offset[axis];
        Self {
            wrap: bound.sampler.wrap[axis],
            unnormalized: bound.sampler.unnormalized,
            offset: if offset == 0 { None } else { Some(Ints::splat(simd, offset.into())) },
        }
    }
}

#[inline(always)]
pub(super) fn span<S: Simd>(
    coordinate: Floats<S>,
    size: Words<S>,
    linear: Mask<S>,
    Addressing { wrap, unnormalized, offset }: Addressing<S>,
) -> Span<S> {
    let simd = coordinate.simd;
    let size = size.cast_signed();
    let period = if wrap == Wrap::Mirror { size + size } else { size };
    let length: Floats<S> = period.to_float();
    let repeats = matches!(wrap, Wrap::Repeat | Wrap::Mirror);
    let position = if repeats {
        let periods = if wrap == Wrap::Mirror { coordinate * 0.5 } else { coordinate };
        clamp(periods - periods.floor(), 0.0, 1f32.next_down()) * length
    } else {
        let texels = if unnormalized { coordinate } else { coordinate * length };
        at_most(at_least(texels, -length - FAR_OUTSIDE), length + FAR_OUTSIDE)
    };
    let between = (position * FRACTION_ONE as f32).round_ties_even().to_int::<Ints<S>>();
    let nearest = position.floor().to_int::<Ints<S>>() << FRACTION_BITS;
    let fixed = linear.select(between - FRACTION_ONE / 2, nearest);
    let fraction =
        (fixed & (FRACTION_ONE - 1)).to_float::<Floats<S>>() * (1.0 / FRACTION_ONE as f32);

    let mut first = fixed >> FRACTION_BITS;
    if let Some(offset) = offset {
        first += offset;
        if repeats {
            let periods = ((first.to_float::<Floats<S>>() + 0.5) / length).floor();
            first -= periods.to_int::<Ints<S>>() * period;
        }
    }
    let mut outside = [Mask::splat(simd, false); 2];
    let mut second;
    if repeats {
        // Unsigned, the smaller of two candidates is the one inside the period.
        first = first.cast_unsigned().min((first + period).cast_unsigned()).cast_signed();
        second = first - linear.to_vector();
        second = second.cast_unsigned().min((second - period).cast_unsigned()).cast_signed();
        if wrap == Wrap::Mirror {
            first = first.min(period - 1 - first);
            second = second.min(period - 1 - second);
        }
    } else {
        second = first - linear.to_vector();
        if wrap == Wrap::MirrorClamp {
            [first, second] = [first.max(!first), second.max(!second)];
        }
        let inside = [first.max(0).min(size - 1), second.max(0).min(size - 1)];
        if wrap == Wrap::Border {
            outside = [first.simd_ne(inside[0]), second.simd_ne(inside[1])];
        }
        [first, second] = inside;
    }
    let texels = [first.cast_unsigned(), second.cast_unsigned()];
    Span { texels, outside, weights: [Floats::splat(simd, 1.0) - fraction, fraction] }
}
