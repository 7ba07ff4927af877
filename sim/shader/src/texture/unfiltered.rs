//! The fetches that take integers and use no sampler.

use super::{Bound, decoded};
use crate::footprint::Footprints;
use crate::ir::FetchKind;
use crate::registers::{Active, Registers};
use crate::vector::{Words, to_mask};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

/// Reads texels or sizes, and returns the work done.
#[simd]
pub(super) fn run<S: Simd>(
    simd: S,
    bound: Bound,
    registers: &mut Registers,
    active: &Active,
    footprints: &mut Footprints,
) -> u64 {
    let Bound { step, texture, .. } = bound;
    let zero = Words::splat(simd, 0);
    let mut work = 0;
    for vector in active.vectors() {
        let booleans = active.booleans(simd, vector);
        footprints.charge(vector, booleans & 1);
        let level = registers.read(simd, step.level[0], vector);
        let mut valid = to_mask(booleans) & level.simd_lt(texture.levels);
        let mip = texture.mip(valid.select(level, zero));
        let mut answer = [zero; 4];
        if step.fetch.kind == FetchKind::QuerySize {
            for (side, &size) in answer.iter_mut().zip(&mip.size[..step.axes()]) {
                *side = valid.select(size, zero);
            }
            answer[step.axes()] = zero + bound.array_layers();
            answer[3] = zero + texture.levels;
        } else {
            let mut at = [zero; 3];
            for (axis, texel) in at[..step.axes()].iter_mut().enumerate() {
                let offset = i32::from(step.fetch.offset[axis]) as u32;
                *texel = registers.read(simd, step.position[axis], vector) + offset;
                valid &= texel.simd_lt(mip.size[axis]);
            }
            if let Some(layer) = step.layer {
                let layer = registers.read(simd, layer, vector);
                valid &= layer.simd_lt(texture.layers);
                at[2] += layer * mip.size[2];
            }
            let position = mip.plane(at[2]).row(at[1]) + mip.column(at[0]);
            let color = decoded::read(simd, texture, vector, position, valid, footprints);
            for (bits, channel) in answer.iter_mut().zip(color) {
                *bits = channel.to_bits();
            }
            work += decoded::TAP_WORK / 4;
        }
        step.write(registers, vector, answer, active);
    }
    work
}
