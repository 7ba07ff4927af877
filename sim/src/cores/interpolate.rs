//! A fragment shader's inputs, for one span at a time.

use crate::draw_plan::DrawPlan;
use crate::message::Span;
use crate::screen::{lane_points, sample_offset, store_at};
use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};
use fragsim_shader::Lanes;
use fragsim_shader::ir::{Input, Interpolation, Sampling};

/// The weights of a triangle's second and third vertex at 16 points, and 1 ÷ w there.
#[derive(Clone, Copy)]
struct Weights<S: Simd> {
    perspective: [f32x16<S>; 2],
    inverse_w: f32x16<S>,
}

#[inline(always)]
fn weights_at<S: Simd>(span: &Span, points: [f32x16<S>; 2]) -> Weights<S> {
    let planes = &span.primitive.planes;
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
fn centroids<S: Simd>(span: &Span, samples: usize, centers: [f32x16<S>; 2]) -> [f32x16<S>; 2] {
    let simd = centers[0].simd;
    let full = span.coverage[..samples].iter().fold(u16::MAX, |full, plane| full & plane);
    let mut points = centers;
    for sample in (0..samples).rev() {
        let lanes = mask32x16::from_bitmask(simd, (span.coverage[sample] & !full).into());
        let at = lane_points(simd, span.first_lane.into(), sample_offset(samples, sample));
        points = [lanes.select(at[0], points[0]), lanes.select(at[1], points[1])];
    }
    points
}

/// Writes a span's inputs from `lane` of the batch on. It may write up to a whole vector.
#[inline(always)]
pub fn interpolate<S: Simd>(
    simd: S,
    span: &Span,
    plan: &DrawPlan,
    samples: usize,
    inputs: &mut [Lanes],
    lane: usize,
) {
    let primitive = &*span.primitive;
    // Under per-sample shading, every input is evaluated at the sample.
    let offset = span.sample.map_or([0.5; 2], |sample| sample_offset(samples, sample.into()));
    let points = lane_points(simd, span.first_lane.into(), offset);
    let at_points = weights_at(span, points);
    let splat = |value: u32| u32x16::splat(simd, value);
    for (&(input, source), lanes) in plan.inputs.iter().zip(inputs) {
        let value: u32x16<S> = match input {
            Input::Varying(_, interpolation, sampling) => {
                let values = source.map_or([0; 3], |varying| {
                    primitive.vertices.varying(varying, primitive.triangle.corners)
                });
                let is_centroid =
                    sampling == Sampling::Centroid && samples > 1 && span.sample.is_none();
                let weights = if is_centroid {
                    weights_at(span, centroids(span, samples, points))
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
                let covered = mask32x16::from_bitmask(
                    simd,
                    if samples == 1 || span.sample.is_some() { span.live.into() } else { 0 },
                );
                let planes = &primitive.planes;
                covered
                    .select(
                        planes.depth(span.tile, points),
                        planes.extrapolated_depth(span.tile, points),
                    )
                    .bitcast()
            }
            Input::FragCoord(_) => at_points.inverse_w.bitcast(),
            Input::FrontFacing => splat(if primitive.faces_front { u32::MAX } else { 0 }),
            Input::PrimitiveId => splat(primitive.triangle.id),
            Input::SampleId => splat(span.sample.unwrap_or(0).into()),
            Input::SamplePosition(axis) => splat(offset[axis as usize].to_bits()),
            Input::SampleMask => u32x16::from_fn(simd, |lane| {
                (0..samples).fold(0, |mask, sample| {
                    mask | u32::from(span.coverage[sample] >> lane & 1) << sample
                })
            }),
            Input::Attribute(_) | Input::VertexIndex | Input::InstanceIndex => {
                unreachable!("the compiler gives a fragment shader no vertex input")
            }
        };
        store_at(value, &mut lanes.0, lane);
    }
}
