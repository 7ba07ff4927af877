//! A fragment shader's inputs, for one span at a time.

use crate::draw_state::DrawState;
use crate::geometry::Primitive;
use crate::message::Span;
use crate::raster::cover;
use crate::screen::{MAX_SAMPLES, bits_at, lane_points, sample_offset, store_at, vector_at};
use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;
use fragsim_shader::Lanes;
use fragsim_shader::ir::{Input, Interpolation, Sampling};

/// The weights of a triangle's second and third vertex at 16 points, and 1 ÷ w there.
#[derive(Clone, Copy)]
struct Weights<S: Simd> {
    perspective: [f32x16<S>; 2],
    inverse_w: f32x16<S>,
}

#[inline(always)]
fn weights_at<S: Simd>(span: &Span, primitive: &Primitive, points: [f32x16<S>; 2]) -> Weights<S> {
    let planes = &primitive.planes;
    let inverse_w = planes.inverse_w.at(span.tile, points);
    let w = f32x16::splat(inverse_w.simd, 1.0) / inverse_w;
    Weights {
        perspective: [
            planes.weights[0].at(span.tile, points) * w,
            planes.weights[1].at(span.tile, points) * w,
        ],
        inverse_w,
    }
}

/// The pixel's centre where all or none of its samples are covered, and otherwise the first
/// covered sample.
#[inline(always)]
fn centroids<S: Simd>(span: &Span, covered: &[u16], centers: [f32x16<S>; 2]) -> [f32x16<S>; 2] {
    let (simd, samples) = (centers[0].simd, covered.len());
    let full = covered.iter().fold(u16::MAX, |full, plane| full & plane);
    let mut points = centers;
    for sample in (0..samples).rev() {
        let lanes = mask32x16::from_bitmask(simd, (covered[sample] & !full).into());
        let at = lane_points(simd, span.first_lane.into(), sample_offset(samples, sample));
        points = [lanes.select(at[0], points[0]), lanes.select(at[1], points[1])];
    }
    points
}

/// For each sample, the span's lanes that a primitive covered before any test. Inputs depend on this
/// and not on what is left, so that they do not depend on where the tests run.
#[simd]
fn rasterized<S: Simd>(
    simd: S,
    span: &Span,
    primitive: &Primitive,
    state: &DrawState,
    samples: usize,
) -> [u16; MAX_SAMPLES] {
    let coverage = cover(simd, primitive, span.tile, samples, state.draw.multisample.sample_mask);
    let is_own = |sample: usize| span.sample.is_none_or(|own| usize::from(own) == sample);
    std::array::from_fn(|sample| {
        coverage
            .planes()
            .get(sample)
            .filter(|_| is_own(sample))
            .map_or(0, |plane| bits_at(plane, span.first_lane.into()))
    })
}

/// Writes a span's inputs from `lane` of the batch on. It may write up to a whole vector.
#[inline(always)]
pub fn interpolate<S: Simd>(
    simd: S,
    span: &Span,
    state: &DrawState,
    samples: usize,
    inputs: &mut [Lanes],
    lane: usize,
) {
    let primitives =
        span.merged.as_deref().map_or(std::slice::from_ref(&span.primitive), |lanes| lanes);
    for (first, primitive) in primitives.iter().enumerate() {
        // Each primitive of a merged quad writes from its own lane on.
        let kept = (first > 0).then_some((1 << first) - 1);
        interpolate_from(simd, span, primitive, state, samples, inputs, (lane, kept));
    }
}

/// Writes one primitive's inputs from `lane` on, but for any `kept` lanes.
#[inline(always)]
fn interpolate_from<S: Simd>(
    simd: S,
    span: &Span,
    primitive: &Primitive,
    state: &DrawState,
    samples: usize,
    inputs: &mut [Lanes],
    (lane, kept): (usize, Option<u64>),
) {
    // Under per-sample shading, every input is evaluated at the sample.
    let offset = span.sample.map_or([0.5; 2], |sample| sample_offset(samples, sample.into()));
    let points = lane_points(simd, span.first_lane.into(), offset);
    let at_points = weights_at(span, primitive, points);
    let splat = |value: u32| u32x16::splat(simd, value);
    for (&(input, source), lanes) in state.plan.inputs.iter().zip(inputs) {
        let value: u32x16<S> = match input {
            Input::Varying(_, interpolation, sampling) => {
                let values = source.map_or([0; 3], |varying| {
                    primitive.vertices.varying(varying, primitive.triangle.corners)
                });
                let is_centroid =
                    sampling == Sampling::Centroid && samples > 1 && span.sample.is_none();
                let weights = if is_centroid {
                    let covered = rasterized(simd, span, primitive, state, samples);
                    weights_at(span, primitive, centroids(span, &covered[..samples], points))
                } else {
                    at_points
                };
                let [first, second, third] = values.map(f32::from_bits);
                let [mut of_second, mut of_third] = weights.perspective;
                if interpolation == Interpolation::Linear {
                    let w = |corner: usize| {
                        primitive.vertices.positions
                            [usize::from(primitive.triangle.corners[corner])]
                        .clip[3]
                    };
                    of_second = of_second * weights.inverse_w * w(1);
                    of_third = of_third * weights.inverse_w * w(2);
                }
                match interpolation {
                    Interpolation::Flat => splat(values[0]),
                    _ => ((of_second * (second - first) + of_third * (third - first)) + first)
                        .bitcast(),
                }
            }
            Input::FragCoord(axis @ (0 | 1)) => {
                (points[axis as usize] + f32::from(span.tile.corner[axis as usize])).bitcast()
            }
            Input::FragCoord(2) => {
                // Inside the triangle it must be what the tests use, which differs only by rounding.
                let planes = &primitive.planes;
                let (tested, extrapolated) = (
                    planes.clamped_depth(span.tile, points),
                    planes.extrapolated_depth(span.tile, points),
                );
                (tested - extrapolated).abs().simd_lt(1e-5).select(tested, extrapolated).bitcast()
            }
            Input::FragCoord(_) => at_points.inverse_w.bitcast(),
            Input::PointCoord(axis) if state.plan.draws_points => {
                primitive.point_coordinate(axis).at(span.tile, points).bitcast()
            }
            Input::PointCoord(_) => splat(0),
            Input::FrontFacing => splat(if primitive.faces_front { u32::MAX } else { 0 }),
            Input::PrimitiveId => splat(primitive.triangle.id),
            Input::SampleId => splat(span.sample.unwrap_or(0).into()),
            Input::SamplePosition(axis) => splat(offset[axis as usize].to_bits()),
            Input::SampleMask => {
                let covered = rasterized(simd, span, primitive, state, samples);
                u32x16::from_fn(simd, |lane| {
                    (0..samples).fold(0, |mask, sample| {
                        mask | u32::from(covered[sample] >> lane & 1) << sample
                    })
                })
            }
            _ => unreachable!("the compiler gives a fragment shader no vertex input"),
        };
        let value = match kept {
            Some(kept) => {
                mask32x16::from_bitmask(simd, kept).select(vector_at(simd, &lanes.0, lane), value)
            }
            None => value,
        };
        store_at(value, &mut lanes.0, lane);
    }
}
