//! Hands each kind of instruction to the unit that runs it.

use super::executable::Step;
use super::flow::lanes_where;
use super::watch::note_if_watched;
use super::{Run, Scratch, buffer, fetch, subgroup};
use crate::registers::Registers;
use crate::vector::{Floats, Mask, Words, canonical, quad_difference, to_booleans};
use crate::{LaneMask, VECTOR_LANES, alu};
use fearless_simd::prelude::*;

/// Runs a step on the active lanes, and returns the work that its block's estimate leaves out.
#[inline(always)]
pub(super) fn run<S: Simd>(simd: S, step: &Step, run: &mut Run, live: &LaneMask) -> u64 {
    let Scratch { active, locals, footprints, .. } = run.scratch;
    let mut registers = Registers(run.words);
    match *step {
        Step::Arithmetic(ref steps) => alu::run(simd, steps, registers.0, active),
        Step::Guards(ref guards) => {
            let mut off = LaneMask::NONE;
            for &(condition, side) in guards {
                let holds = lanes_where(simd, registers.0, condition, active);
                off = off | if side { !holds } else { holds };
            }
            run.record.predicated_off.push(off);
        }
        Step::IsHelper(result) => {
            for vector in active.vectors() {
                let live = Mask::from_bitmask(simd, live.group(vector, VECTOR_LANES) as u64);
                registers.write(result, vector, to_booleans(!live), active);
            }
        }
        Step::Derivative { axis, granularity, argument, result } => {
            for vector in active.vectors() {
                let value: Floats<S> = registers.read(simd, argument, vector).bitcast();
                let lanes = active.booleans(simd, vector);
                let difference = quad_difference(value, lanes, axis, granularity);
                registers.write(result, vector, canonical(difference), active);
            }
            note_if_watched(step, run);
        }
        Step::Subgroup(ref step) => {
            let visit = run.record.visits.last().expect("a block is running");
            let own = run.record.states[visit.state as usize].active;
            subgroup::run(simd, step, &mut registers, active, own, run.warp_lanes);
        }
        Step::Texture(ref fetch) => return fetch::run(simd, step, fetch, run, live),
        Step::Buffer(ref step) => {
            let view = &run.bindings.buffers[step.buffer];
            let target = buffer::Target { view, memory: &mut run.memory[view.memory] };
            buffer::run(simd, step, target, &mut registers, active, live, footprints);
            footprints.finish(simd, run.record);
        }
        Step::BufferBytes { buffer, result } => {
            let bytes = Words::splat(simd, run.bindings.buffers[buffer].bytes.len() as u32);
            for vector in active.vectors() {
                registers.write(result, vector, bytes, active);
            }
        }
        Step::LoadLocal { index, result } => {
            for vector in active.vectors() {
                let index = registers.read(simd, index, vector);
                let value = locals.load(index, vector, active.bits(vector));
                registers.write(result, vector, value, active);
            }
        }
        Step::StoreLocal { index, value } => {
            for vector in active.vectors() {
                let index = registers.read(simd, index, vector);
                let value = registers.read(simd, value, vector);
                locals.store(index, value, vector, active.bits(vector));
            }
        }
    }
    0
}
