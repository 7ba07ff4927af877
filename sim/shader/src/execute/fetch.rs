//! Finds the image and sampler of a texture instruction, which may differ from lane to lane.

use super::executable::Step;
use super::{Run, Scratch, watch};
use crate::registers::{Active, Place, Registers};
use crate::texture::{self, FetchStep, Participants};
use crate::{LaneMask, VECTOR_LANES};
use fearless_simd::prelude::*;
use std::mem::swap;

/// Runs `step`, which holds `fetch`, and returns the work of its taps.
#[inline(always)]
pub(super) fn run<S: Simd>(
    simd: S,
    step: &Step,
    fetch: &FetchStep,
    run: &mut Run,
    live: &LaneMask,
) -> u64 {
    let binding = &run.bindings.textures[fetch.fetch.texture as usize];
    run.scratch.footprints.start(binding.span_bytes);
    let mut groups = Vec::new();
    if let Some(places) = fetch.elements {
        groups = group_by_elements(simd, places, &Registers(run.words), &run.scratch.active);
        swap(&mut run.scratch.active, &mut run.scratch.all_groups);
    }
    let mut work = 0;
    for index in 0..groups.len().max(1) {
        let Scratch { active, all_groups, footprints, sampler: workspace, .. } = run.scratch;
        let (elements, neighbours) = match groups.get(index) {
            Some(&(elements, lanes)) => {
                active.set(simd, lanes, LaneMask::ALL);
                (elements, &*all_groups)
            }
            None => ([0; 2], &*active),
        };
        let (bound, registers) = (binding.get(elements), &mut Registers(run.words));
        let lanes = Participants { active, neighbours, live };
        work +=
            texture::run(simd, fetch, bound, lanes, registers, run.memory, workspace, footprints);
        if bound.is_some() {
            watch::note_if_watched(step, run);
        }
    }
    if fetch.elements.is_some() {
        swap(&mut run.scratch.active, &mut run.scratch.all_groups);
    }
    run.scratch.footprints.finish(simd, run.record);
    work
}

/// The active lanes, by the image and the sampler that they pick. The groups are sorted, so that
/// the order of a warp's cache lines does not depend on the other warps.
#[inline(always)]
fn group_by_elements<S: Simd>(
    simd: S,
    places: [Place; 2],
    registers: &Registers,
    active: &Active,
) -> Vec<([u32; 2], LaneMask)> {
    let mut groups: Vec<([u32; 2], LaneMask)> = Vec::new();
    for vector in active.vectors() {
        let images = registers.read(simd, places[0], vector);
        let samplers = registers.read(simd, places[1], vector);
        let mut left = active.bits(vector);
        while left != 0 {
            let first = left.trailing_zeros() as usize;
            let key = [images[first], samplers[first]];
            let lanes = (images.simd_eq(key[0]) & samplers.simd_eq(key[1])).to_bitmask() as u16;
            let at = groups.binary_search_by_key(&key, |group| group.0).unwrap_or_else(|at| {
                groups.insert(at, (key, LaneMask::NONE));
                at
            });
            groups[at].1.add_group(vector, VECTOR_LANES, (lanes & left).into());
            left &= !lanes;
        }
    }
    groups
}
