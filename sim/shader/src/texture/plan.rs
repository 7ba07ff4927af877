//! The first half of a filtered fetch: where each lane reads, and at which level.

use super::cube::{FACES, Projection};
use super::detail::{self, Ellipse, choose_level, isotropic_lod};
use super::wrap::{FRACTION_BITS, FRACTION_ONE};
use super::{Bound, Participants};
use crate::ir::{Axis, Dimension, FetchKind, Granularity, Level};
use crate::registers::{Active, BATCH_VECTORS, Registers};
use crate::vector::{Floats, Mask, Stored, Words, canonical, clamp, quad_difference, to_booleans};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use fragsim_trace::Filter;

pub(super) type Plans = [Plan; BATCH_VECTORS];

/// What one vector of lanes will read.
#[derive(Debug, Default)]
pub(super) struct Plan {
    /// Floats. A cube's are those on its face.
    pub coordinates: [Stored; 3],
    /// Counts a cube's faces. Set only for cubes and arrays.
    pub layer: Stored,
    /// In texels along x and y. Set only for a gather that takes them as arguments.
    pub offsets: [Stored; 2],
    /// In fixed point.
    pub level: Stored,
    /// Lanes of a quad are filtered together only where this is equal.
    pub detail: Stored,
    /// Booleans: whether texels are blended.
    pub linear: Stored,
    /// An [`Ellipse`], set only for an [anisotropic](Bound::is_anisotropic) fetch.
    length: Stored,
    ratio: Stored,
    axis: [Stored; 3],
}

impl Plan {
    #[inline(always)]
    pub fn ellipse<S: Simd>(&self, simd: S) -> Ellipse<S> {
        let [x, y, z] = &self.axis;
        let axis = [x.floats(simd), y.floats(simd), z.floats(simd)];
        Ellipse { length: self.length.floats(simd), ratio: self.ratio.floats(simd), axis }
    }
}

/// Fills in the plan of each active vector, or answers a query for the level of detail.
#[simd]
pub(super) fn make<S: Simd>(
    simd: S,
    bound: Bound,
    registers: &mut Registers,
    lanes: Participants,
    plans: &mut Plans,
) {
    // Each call is compiled for its own constants.
    match (bound.step.coordinates, bound.step.fetch.level) {
        (2, _) if bound.ignores_detail() => make_flat(simd, bound, registers, lanes.active, plans),
        (2, Level::Implicit) => {
            make_with::<S, 2>(simd, bound, Level::Implicit, registers, lanes, plans)
        }
        (2, level) => make_with::<S, 2>(simd, bound, level, registers, lanes, plans),
        (_, level) => make_with::<S, 3>(simd, bound, level, registers, lanes, plans),
    }
}

/// The plans of a plain 2D fetch that reads its only level in one way, however large its footprint.
#[inline(always)]
fn make_flat<S: Simd>(
    simd: S,
    bound: Bound,
    registers: &Registers,
    active: &Active,
    plans: &mut Plans,
) {
    let linear = to_booleans(Mask::splat(simd, bound.sampler.minify == Filter::Linear));
    for vector in active.vectors() {
        let plan = &mut plans[vector % BATCH_VECTORS];
        for (stored, &place) in plan.coordinates.iter_mut().zip(&bound.step.position[..2]) {
            stored.store(registers.read(simd, place, vector));
        }
        plan.level.store(Words::splat(simd, 0));
        plan.detail.store(Words::splat(simd, 0));
        plan.linear.store(linear);
    }
}

#[inline(always)]
fn make_with<S: Simd, const AXES: usize>(
    simd: S,
    bound: Bound,
    level_kind: Level,
    registers: &mut Registers,
    Participants { active, neighbours, .. }: Participants,
    plans: &mut Plans,
) {
    let Bound { step, texture, sampler, .. } = bound;
    let is_cube = AXES == 3 && step.dimension == Dimension::Cube;
    let zero = Floats::splat(simd, 0.0);
    for vector in active.vectors() {
        let plan = &mut plans[vector % BATCH_VECTORS];
        let mut coordinates = [zero; 3];
        let mut gradients = [[zero; 3]; 2];
        for axis in 0..AXES {
            if AXES == 3 && axis >= step.coordinates {
                continue;
            }
            coordinates[axis] = registers.read(simd, step.position[axis], vector).bitcast();
            for (index, screen) in [(0, Axis::X), (1, Axis::Y)] {
                gradients[index][axis] = match level_kind {
                    Level::Implicit | Level::Biased => {
                        let lanes = neighbours.booleans(simd, vector);
                        quad_difference(coordinates[axis], lanes, screen, Granularity::Coarse)
                    }
                    Level::Gradients => {
                        let place = step.level[index * step.coordinates + axis];
                        registers.read(simd, place, vector).bitcast()
                    }
                    Level::Explicit => zero,
                };
            }
        }

        let mut layer = Words::splat(simd, 0);
        if let Some(place) = step.layer {
            let given: Floats<S> = registers.read(simd, place, vector).bitcast();
            let last = (bound.array_layers().max(1) - 1) as f32;
            layer = clamp(given, 0.0, last).round_ties_even().to_int();
        }
        if is_cube {
            let projection = Projection::new(coordinates);
            coordinates = projection.coordinates();
            gradients = [projection.gradient(gradients[0]), projection.gradient(gradients[1])];
            layer = layer * FACES + projection.face();
        }
        if is_cube || step.layer.is_some() {
            plan.layer.store(layer);
        }
        for (stored, coordinate) in plan.coordinates.iter_mut().zip(&coordinates[..AXES]) {
            stored.store(coordinate.to_bits());
        }
        if let FetchKind::Gather(_) = step.fetch.kind {
            for (stored, &place) in plan.offsets.iter_mut().zip(&step.level[1..]) {
                let texels = registers.read(simd, place, vector).cast_signed();
                stored
                    .store(texels.max(i32::from(i8::MIN)).min(i32::from(i8::MAX)).cast_unsigned());
            }
            plan.level.store(Words::splat(simd, 0));
            plan.detail.store(Words::splat(simd, 0));
            plan.linear.store(Words::splat(simd, u32::MAX));
            continue;
        }

        let mut lod = zero + sampler.lod_bias;
        if let Level::Biased | Level::Explicit = level_kind {
            lod += registers.read(simd, step.level[0], vector).bitcast::<Floats<S>>();
        }
        if bound.is_anisotropic() {
            let ellipse = Ellipse::new(&gradients, texture.size, AXES, sampler);
            lod += ellipse.lod();
            plan.length.store(ellipse.length.to_bits());
            plan.ratio.store(ellipse.ratio.to_bits());
            for (stored, component) in plan.axis.iter_mut().zip(&ellipse.axis[..AXES]) {
                stored.store(component.to_bits());
            }
        } else if level_kind != Level::Explicit {
            lod += isotropic_lod(&gradients, texture.size, AXES, bound.rules);
        }
        if let Some(place) = step.min_lod {
            let least: Floats<S> = registers.read(simd, place, vector).bitcast();
            lod = least.simd_gt(lod).select(least, lod);
        }
        let (level, magnified) = choose_level(lod, sampler, texture.levels);
        let linear = magnified & Mask::splat(simd, sampler.magnify == Filter::Linear)
            | !magnified & Mask::splat(simd, sampler.minify == Filter::Linear);
        plan.level.store(level);
        plan.detail.store(match (level_kind, step.min_lod) {
            (Level::Gradients, None) => detail::gradient_key(&gradients),
            (Level::Gradients, _) => detail::gradient_key(&gradients) ^ (level >> FRACTION_BITS),
            _ => level >> FRACTION_BITS,
        });
        plan.linear.store(to_booleans(linear));
        if step.fetch.kind == FetchKind::QueryLod {
            let level = level.to_float::<Floats<S>>() / FRACTION_ONE as f32;
            let answer = [level.to_bits(), canonical(lod), zero.to_bits(), zero.to_bits()];
            step.write(registers, vector, answer, active);
        }
    }
}
