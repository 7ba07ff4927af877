//! The second half of a filtered fetch: a bilinear tap for each level and probe, and their mean.

use super::plan::{Plan, Plans};
use super::wrap::{FRACTION_BITS, FRACTION_ONE};
use super::{Bound, decoded, packed};
use crate::footprint::Footprints;
use crate::ir::{Dimension, FetchKind};
use crate::registers::{Active, BATCH_VECTORS, Registers};
use crate::texture::layout::Mip;
use crate::vector::{Floats, Mask, Words, canonical, to_booleans, to_mask};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use fragsim_trace::Wrap;

/// One bilinear read by some lanes of a vector.
pub(super) struct Tap<'a, S: Simd> {
    pub vector: usize,
    pub lanes: Mask<S>,
    pub mip: Mip<'a, S>,
    pub coordinates: [Floats<S>; 3],
    pub linear: Mask<S>,
    /// Zero outside `lanes`.
    pub weight: Floats<S>,
}

/// Carries out the plans, and returns the work done.
#[inline(always)]
pub(super) fn run<S: Simd>(
    simd: S,
    bound: Bound,
    registers: &mut Registers,
    active: &Active,
    plans: &Plans,
    footprints: &mut Footprints,
) -> u64 {
    let Bound { step, texture, sampler } = bound;
    let is_plain = step.dimension == Dimension::Two
        && step.fetch.kind == FetchKind::Sample
        && !step.fetch.shadow
        && !sampler.wrap[..2].contains(&Wrap::Border);
    if is_plain && packed::suits(texture) {
        filter::<S, true>(simd, bound, registers, active, plans, footprints) * packed::TAP_WORK
    } else {
        filter::<S, false>(simd, bound, registers, active, plans, footprints) * decoded::TAP_WORK
    }
}

/// Returns the number of taps.
#[simd]
fn filter<S: Simd, const PACKED: bool>(
    simd: S,
    bound: Bound,
    registers: &mut Registers,
    active: &Active,
    plans: &Plans,
    footprints: &mut Footprints,
) -> u64 {
    let Bound { step, texture, .. } = bound;
    let zero = Floats::splat(simd, 0.0);
    let mut taps = 0;
    for vector in active.vectors() {
        let plan = &plans[vector % BATCH_VECTORS];
        let booleans = active.booleans(simd, vector);
        let level = plan.level.load(simd);
        let fraction = level & (FRACTION_ONE as u32 - 1) & booleans;
        let blends = fraction.simd_ne(0);
        let fraction = fraction.to_float::<Floats<S>>() * (1.0 / FRACTION_ONE as f32);
        let probes = match bound.is_anisotropic() {
            true => plan.probes.load(simd).bitcast(),
            false => zero + 1.0,
        };
        let count = probes.to_int::<Words<S>>() & booleans;
        footprints.charge(vector, count + (count & to_booleans(blends)));

        let mut sums = [zero; 4];
        let (mut level, mut lanes) = (level >> FRACTION_BITS, to_mask(booleans));
        let mut weight = zero + 1.0 - fraction;
        for _ in 0..1 + usize::from(blends.any_true()) {
            let mut mip = texture.mip(level);
            if PACKED && step.layer.is_some() {
                mip = mip.plane(plan.layer.load(simd));
            }
            let mut probe = 0.0;
            while lanes.any_true() {
                let tap = Tap {
                    vector,
                    lanes,
                    mip,
                    coordinates: probe_position(bound, plan, zero + probe, probes),
                    linear: to_mask(plan.linear.load(simd)),
                    weight: lanes.select(weight, zero),
                };
                if PACKED {
                    packed::tap(bound, &tap, &mut sums, footprints);
                } else {
                    let reference = registers.read(simd, step.reference, vector).bitcast();
                    decoded::tap(simd, bound, &tap, plan, reference, &mut sums, footprints);
                }
                taps += 1;
                probe += 1.0;
                lanes &= probes.simd_gt(probe);
            }
            (level, lanes, weight) = (level - to_booleans(blends), blends, fraction);
        }

        let total = if PACKED { probes * packed::FULL_SCALE } else { probes };
        for (channel, result) in step.results.iter().enumerate() {
            if let Some(result) = *result {
                let mean = sums[channel] / total;
                let bits = if PACKED { mean.to_bits() } else { canonical(mean) };
                registers.write(result, vector, bits, active);
            }
        }
    }
    taps
}

#[inline(always)]
fn probe_position<S: Simd>(
    bound: Bound,
    plan: &Plan,
    probe: Floats<S>,
    probes: Floats<S>,
) -> [Floats<S>; 3] {
    let mut position = [probe; 3];
    for (axis, coordinate) in position.iter_mut().enumerate() {
        *coordinate = plan.coordinates[axis].load(probe.simd).bitcast();
        if bound.is_anisotropic() {
            let step: Floats<S> = plan.probe_step[axis].load(probe.simd).bitcast();
            *coordinate += step * (probe - (probes - 1.0) * 0.5);
        }
    }
    position
}
