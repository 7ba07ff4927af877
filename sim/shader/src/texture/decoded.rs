//! The tap for any shape, format and kind of fetch.

use super::cube::{FACES, across_edge};
use super::filter::Tap;
use super::plan::Plan;
use super::wrap::{Addressing, Span, span};
use super::{Bound, unpack};
use crate::footprint::Footprints;
use crate::ir::{Dimension, FetchKind};
use crate::vector::{Floats, Mask, SetBits, Words, clamp};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use fragsim_trace::{Compare, Wrap};

/// Roughly the nanoseconds that a tap takes on the host when its texels are scattered.
pub(super) const TAP_WORK: u64 = 600;

/// The corners of a square, numbered in reading order, in the order that a gather returns them.
const GATHER_ORDER: [usize; 4] = [2, 3, 1, 0];

type Color<S> = [Floats<S>; 4];

/// Adds a tap to the sums of the stored channels. A gather sets them to its four results.
#[simd]
pub(super) fn tap<S: Simd>(
    simd: S,
    bound: Bound,
    tap: &Tap<S>,
    plan: &Plan,
    reference: Floats<S>,
    sums: &mut Color<S>,
    footprints: &mut Footprints,
) {
    let Bound { step, texture, sampler, .. } = bound;
    let wanted = bound.stored_channels();
    let reference =
        if texture.format.is_normalized() { clamp(reference, 0.0, 1.0) } else { reference };
    let (zero, is_cube) = (Floats::splat(simd, 0.0), step.dimension == Dimension::Cube);
    let [x, y, z] = &spans(simd, bound, tap, plan);
    let layered = is_cube || step.layer.is_some();
    let layer = if layered { plan.layer.load(simd) } else { Words::splat(simd, 0) };
    let blended = tap.lanes & tap.linear;
    let corners = if blended.any_true() { 4 } else { 1 };
    let slices = if step.dimension == Dimension::Three && blended.any_true() { 2 } else { 1 };
    for slice in 0..slices {
        let mut colors = [[zero; 4]; 4];
        let mut missing = [Mask::splat(simd, false); 4];
        for corner in 0..corners {
            let (column, row) = (corner % 2, corner / 2);
            let mut at =
                [x.texels[column], y.texels[row], layer * tap.mip.size[2] + z.texels[slice]];
            let outside = [x.outside[column], y.outside[row]];
            missing[corner] = outside[0] | outside[1] | z.outside[slice];
            if is_cube {
                // Only the texel diagonally past a corner of the cube does not exist.
                missing[corner] = outside[0] & outside[1];
                for (axis, &beyond) in outside.iter().enumerate() {
                    let lanes = (beyond & !missing[corner] & tap.lanes).to_bitmask() as u16;
                    cross_edge(&mut at, &tap.mip.size[0], lanes, axis, corner >> axis & 1 != 0);
                }
            }
            let position = tap.mip.plane(at[2]).row(at[1]) + tap.mip.column(at[0]);
            let lanes = tap.lanes & !missing[corner];
            footprints.touch(tap.vector, position.sector, lanes);
            colors[corner] = unpack::read(simd, bound.stream(), position.texel, lanes, wanted);
            for index in SetBits::of(wanted.into()) {
                let channel = &mut colors[corner][index % 4];
                *channel = missing[corner]
                    .select(Floats::splat(simd, sampler.border[index % 4]), *channel);
                if step.fetch.shadow {
                    *channel =
                        compare(sampler.compare, reference, *channel).select(zero + 1.0, zero);
                }
            }
        }
        if is_cube && !texture.format.is_integer() {
            fill_cube_corners(&mut colors, &missing);
        }
        if let FetchKind::Gather(_) = step.fetch.kind {
            for (sum, corner) in sums.iter_mut().zip(GATHER_ORDER) {
                *sum = colors[corner][wanted.trailing_zeros() as usize % 4];
            }
            return;
        }
        if texture.format.is_integer() {
            *sums = colors[0];
            return;
        }
        let weight = tap.weight * z.weights[slice];
        for (channel, sum) in sums.iter_mut().enumerate().filter(|sum| wanted >> sum.0 & 1 == 1) {
            let mut blend = zero;
            for (corner, color) in colors[..corners].iter().enumerate() {
                blend = add_weighted(
                    blend,
                    color[channel],
                    x.weights[corner % 2] * y.weights[corner / 2],
                );
            }
            *sum = add_weighted(*sum, blend, weight);
        }
    }
}

#[inline(always)]
fn spans<S: Simd>(simd: S, bound: Bound, tap: &Tap<S>, plan: &Plan) -> [Span<S>; 3] {
    let (step, zero) = (bound.step, Floats::splat(simd, 0.0));
    let (texels, outside) = ([zero.to_bits(); 2], [Mask::splat(simd, false); 2]);
    let mut spans = [Span { texels, outside, weights: [zero + 1.0, zero] }; 3];
    for (axis, along) in spans[..step.axes()].iter_mut().enumerate() {
        let (mut coordinate, mut addressing) =
            (tap.coordinates[axis], Addressing::new(simd, bound, axis));
        if step.dimension == Dimension::Cube {
            coordinate = clamp(coordinate, 0.0, 1f32.next_down());
            addressing = Addressing { wrap: Wrap::Border, unnormalized: false, offset: None };
        } else if step.takes_offsets {
            addressing.offset = Some(plan.offsets[axis % 2].load(simd).cast_signed());
        }
        *along = span(coordinate, tap.mip.size[axis], tap.linear, addressing);
    }
    spans
}

/// Moves the column, row and layer of `lanes` to the next face of their cube.
#[inline(always)]
fn cross_edge<S: Simd>(
    at: &mut [Words<S>; 3],
    size: &Words<S>,
    lanes: u16,
    axis: usize,
    forwards: bool,
) {
    let [x, y, layer] = at;
    for lane in SetBits::of(lanes) {
        let face = layer[lane] % FACES;
        let (next, texel) = across_edge(face, [x[lane], y[lane]], size[lane], axis, forwards);
        [x[lane], y[lane]] = texel;
        layer[lane] = layer[lane] - face + next;
    }
}

/// A weight of zero adds nothing, even to an infinite texel.
#[inline(always)]
fn add_weighted<S: Simd>(sum: Floats<S>, value: Floats<S>, weight: Floats<S>) -> Floats<S> {
    weight.simd_gt(0.0).select(sum + value * weight, sum)
}

/// Where three faces meet, the fourth texel is the mean of the other three.
#[inline(always)]
fn fill_cube_corners<S: Simd>(colors: &mut [Color<S>; 4], missing: &[Mask<S>; 4]) {
    for (corner, lanes) in missing.iter().enumerate() {
        if lanes.any_true() {
            let others = [colors[corner ^ 1], colors[corner ^ 2], colors[corner ^ 3]];
            for (index, channel) in colors[corner].iter_mut().enumerate() {
                let mean = (others[0][index] + others[1][index] + others[2][index]) / 3.0;
                *channel = lanes.select(mean, *channel);
            }
        }
    }
}

#[inline(always)]
fn compare<S: Simd>(test: Compare, reference: Floats<S>, texel: Floats<S>) -> Mask<S> {
    let (less, equal) = (reference.simd_lt(texel), reference.simd_eq(texel));
    let greater = reference.simd_gt(texel);
    let simd = texel.simd;
    less & Mask::splat(simd, test.passes(0, 1))
        | equal & Mask::splat(simd, test.passes(0, 0))
        | greater & Mask::splat(simd, test.passes(1, 0))
        | !(less | equal | greater) & Mask::splat(simd, test.passes(f32::NAN, 0.0))
}
