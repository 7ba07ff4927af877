//! Vulkan's blend equations, on 16 samples at a time.

use crate::work::Colors;
use fearless_simd::{f32x16, prelude::*};
use fragsim_trace::{Blend, BlendFactor, BlendOp, Format, Numeric};

/// Combines incoming colours with stored ones. `colors` are the source, the second source and the
/// destination.
#[inline(always)]
pub fn blend<S: Simd>(state: &Blend, colors: [&Colors<S>; 3], format: Format) -> Colors<S> {
    let [source, _, destination] = colors;
    let mut result = *source;
    for (channel, result) in result.iter_mut().enumerate() {
        let equation = if channel == 3 { state.alpha } else { state.color };
        let (incoming, stored) = (source[channel], destination[channel]);
        let mut incoming_factor = factor(equation.source, channel, state, colors);
        let mut stored_factor = factor(equation.destination, channel, state, colors);
        if format.numeric() == Numeric::Snorm {
            (incoming_factor, stored_factor) = (incoming_factor.min(1.0), stored_factor.min(1.0));
        }
        let (incoming_term, stored_term) = (incoming * incoming_factor, stored * stored_factor);
        *result = match equation.op {
            BlendOp::Add => incoming_term + stored_term,
            BlendOp::Subtract => incoming_term - stored_term,
            BlendOp::ReverseSubtract => stored_term - incoming_term,
            BlendOp::Min => incoming.min_precise(stored),
            BlendOp::Max => incoming.max_precise(stored),
        };
    }
    result
}

#[inline(always)]
fn factor<S: Simd>(
    factor: BlendFactor,
    channel: usize,
    state: &Blend,
    [source, second, destination]: [&Colors<S>; 3],
) -> f32x16<S> {
    let simd = source[0].simd;
    let one = f32x16::splat(simd, 1.0);
    match factor {
        BlendFactor::Zero => f32x16::splat(simd, 0.0),
        BlendFactor::One => one,
        BlendFactor::SourceColor => source[channel],
        BlendFactor::OneMinusSourceColor => one - source[channel],
        BlendFactor::DestinationColor => destination[channel],
        BlendFactor::OneMinusDestinationColor => one - destination[channel],
        BlendFactor::SourceAlpha => source[3],
        BlendFactor::OneMinusSourceAlpha => one - source[3],
        BlendFactor::DestinationAlpha => destination[3],
        BlendFactor::OneMinusDestinationAlpha => one - destination[3],
        BlendFactor::ConstantColor => f32x16::splat(simd, state.constant[channel]),
        BlendFactor::OneMinusConstantColor => one - state.constant[channel],
        BlendFactor::ConstantAlpha => f32x16::splat(simd, state.constant[3]),
        BlendFactor::OneMinusConstantAlpha => one - state.constant[3],
        BlendFactor::SourceAlphaSaturate if channel == 3 => one,
        BlendFactor::SourceAlphaSaturate => source[3].min_precise(one - destination[3]),
        BlendFactor::Source1Color => second[channel],
        BlendFactor::OneMinusSource1Color => one - second[channel],
        BlendFactor::Source1Alpha => second[3],
        BlendFactor::OneMinusSource1Alpha => one - second[3],
    }
}

/// What the incoming colour alone says about a blend's result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shortcuts {
    /// Lanes that leave the stored colour as it is.
    pub keeps: u16,
    /// Lanes whose result does not depend on the stored colour.
    pub replaces: u16,
}

/// The lanes for which hardware can skip the write or the read.
#[inline(always)]
pub fn shortcuts<S: Simd>(state: &Blend, source: &Colors<S>, format: Format) -> Shortcuts {
    use BlendFactor::{One, OneMinusSourceAlpha, SourceAlpha, Zero};
    let (color, coverage) = (state.color, state.alpha);
    let mut found = Shortcuts::default();
    if [color.op, coverage.op] != [BlendOp::Add; 2]
        || !matches!(coverage.source, Zero | One | SourceAlpha)
    {
        return found;
    }
    let stored_factors = [color.destination, coverage.destination];
    // Less than half a step of a linear format of bytes rounds away.
    let (alpha, negligible) = (source[3], if format.is_linear_bytes() { 0.5 / 255.0 } else { 0.0 });
    if stored_factors.iter().all(|factor| matches!(factor, One | OneMinusSourceAlpha)) {
        let is_black = source[0].abs().simd_le(negligible)
            & source[1].abs().simd_le(negligible)
            & source[2].abs().simd_le(negligible);
        let adds_nothing = if matches!(color.source, Zero | SourceAlpha) {
            u64::MAX
        } else {
            is_black.to_bitmask()
        };
        found.keeps = (adds_nothing & alpha.abs().simd_le(negligible).to_bitmask()) as u16;
    }
    if matches!(color.source, One | SourceAlpha)
        && stored_factors.iter().all(|factor| matches!(factor, Zero | OneMinusSourceAlpha))
    {
        found.replaces = alpha.simd_eq(1.0).to_bitmask() as u16;
    }
    found
}
