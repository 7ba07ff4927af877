//! The colour of an anisotropic fetch as lavapipe finds it: every texel of one level that lies in
//! the pixel's ellipse, under a Gaussian (Heckbert's elliptical weighted average).

use super::detail::rough_log2;
use super::layout::Mip;
use super::packed::{self, Sums};
use super::plan::{Plan, Plans};
use super::unpack::only;
use super::wrap::{Addressing, span};
use super::{Bound, Participants};
use crate::ir::{Axis, Granularity};
use crate::registers::Registers;
use crate::vector::{
    Floats, Mask, Stored, Words, at_least, at_most, clamp, quad_difference, to_mask,
};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use fragsim_trace::Numeric;

/// A pixel's step is cut to this many texels, which bounds the work of one fetch.
const LONGEST_STEP: f32 = 32.0;
/// lavapipe truncates the squared radius to a step of 1/1023 before it compares it with 1.
const RIM: f32 = 1024.0 / 1023.0;

/// Writes the results of the plans, and returns the work done.
#[simd]
pub(super) fn run<S: Simd>(
    simd: S,
    bound: Bound,
    registers: &mut Registers,
    Participants { active, neighbours, .. }: Participants,
    plans: &Plans,
) -> u64 {
    let mut reads = 0;
    for vector in active.vectors() {
        let ellipse = Ellipse::new(bound, &plans[vector], neighbours.booleans(simd, vector));
        let lanes = to_mask(active.booleans(simd, vector));
        if bound.texture.format.numeric() == Numeric::Srgb {
            let (sums, total) = ellipse.sum::<true>(bound, lanes, &mut reads);
            packed::write::<S, true>(bound, sums, total, vector, registers, active);
        } else {
            let (sums, total) = ellipse.sum::<false>(bound, lanes, &mut reads);
            packed::write::<S, false>(bound, sums, total, vector, registers, active);
        }
    }
    reads * packed::TAP_WORK / 2
}

/// The points where `across` × (u − `lean` × v)² + `down` × v² is below [`RIM`], in texels from `center`.
struct Ellipse<'a, S: Simd> {
    mip: Mip<'a, S>,
    center: [Floats<S>; 2],
    across: Floats<S>,
    down: Floats<S>,
    lean: Floats<S>,
}

impl<'a, S: Simd> Ellipse<'a, S> {
    #[inline(always)]
    fn new(
        Bound { step, texture, sampler, .. }: Bound<'a>,
        plan: &Plan,
        neighbours: Words<S>,
    ) -> Self {
        let simd = neighbours.simd;
        let at = [plan.coordinates[0].floats(simd), plan.coordinates[1].floats(simd)];
        let mut steps = [at; 2];
        for (steps, screen) in steps.iter_mut().zip([Axis::X, Axis::Y]) {
            for (step, side) in steps.iter_mut().zip(texture.size) {
                *step =
                    quad_difference(*step, neighbours, screen, Granularity::Coarse) * side as f32;
            }
        }
        // The level is that of the shorter step, rounded down, whatever anisotropy is allowed.
        let [[xu, xv], [yu, yv]] = steps;
        let shorter = at_most(xu * xu + xv * xv, yu * yu + yv * yv);
        let [low, high] = sampler.lod_range;
        let high = 0f32.max(high.min((texture.levels - 1) as f32));
        let level =
            clamp(rough_log2(shorter) * 0.5 + sampler.lod_bias, 0f32.max(low), high).floor();
        let level: Words<S> = level.to_int();
        let mut mip = texture.mip(level);
        if step.layer.is_some() {
            mip = mip.plane(plan.layer.load(simd));
        }

        let scale = Floats::from_bits(Words::splat(simd, 1f32.to_bits()) - (level << 23));
        for step in steps.as_flattened_mut() {
            *step = clamp(*step * scale, -LONGEST_STEP, LONGEST_STEP);
        }
        // Each 1 widens it by a texel, so that it always holds one.
        let [[xu, xv], [yu, yv]] = steps;
        let (uu, vv, uv) = (xu * xu + yu * yu + 1.0, xv * xv + yv * yv + 1.0, xu * xv + yu * yv);
        let mut center = at;
        for (center, side) in center.iter_mut().zip(mip.size) {
            *center = clamp(*center * side.to_float::<Floats<S>>() - 0.5, -1e6, 1e6);
        }
        Self { mip, center, across: vv / (uu * vv - uv * uv), down: vv.recip(), lean: uv / vv }
    }

    /// The weighted texels, and the sum of their weights.
    #[inline(always)]
    fn sum<const SRGB: bool>(
        &self,
        bound: Bound,
        lanes: Mask<S>,
        reads: &mut u64,
    ) -> (Sums<S>, Floats<S>) {
        let (simd, [u, v]) = (self.lean.simd, self.center);
        let zero = Floats::splat(simd, 0.0);
        let (mut sums, mut total, reach) = ([zero; _], zero, (self.down.recip() * RIM).sqrt());
        let mut row = (v - reach).ceil();
        while (lanes & row.simd_le(v + reach)).any_true() {
            let (top, of_row) =
                (self.mip.row(self.wrapped(bound, row, 1)), (row - v) * (row - v) * self.down);
            let middle = u + self.lean * (row - v);
            let mut column =
                (middle - (at_least(zero + RIM - of_row, 0.0) / self.across).sqrt()).ceil();
            loop {
                let squared = (column - middle) * (column - middle) * self.across + of_row;
                let inside = lanes & squared.simd_lt(RIM);
                if inside.any_true() {
                    let place = top + self.mip.column(self.wrapped(bound, column, 0));
                    let texels =
                        packed::read_each(bound.bytes, &Stored(*only(inside, place.texel)))
                            .load(simd);
                    let weight = inside.select(gaussian(squared), zero);
                    for (byte, sum) in sums.iter_mut().enumerate() {
                        *sum += packed::channel::<S, SRGB>(texels, byte) * weight;
                    }
                    (total, *reads) = (total + weight, *reads + 1);
                } else if !(lanes & column.simd_lt(middle)).any_true() {
                    break;
                }
                column += 1.0;
            }
            row += 1.0;
        }
        (sums, total)
    }

    #[inline(always)]
    fn wrapped(&self, bound: Bound, texel: Floats<S>, axis: usize) -> Words<S> {
        let (simd, size) = (texel.simd, self.mip.size[axis]);
        let coordinate = (texel + 0.5) / size.to_float::<Floats<S>>();
        span(coordinate, size, Mask::splat(simd, false), Addressing::new(simd, bound, axis)).texels
            [0]
    }
}

/// e to the power of −2 × `squared`, within 0.2% from 0 to 1.
#[inline(always)]
fn gaussian<S: Simd>(squared: Floats<S>) -> Floats<S> {
    let half = squared * -0.5;
    let root = (((half * (1.0 / 24.0) + 1.0 / 6.0) * half + 0.5) * half + 1.0) * half + 1.0;
    (root * root) * (root * root)
}
