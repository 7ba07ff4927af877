//! Operations across the lanes of a quad or a warp.

use crate::ir::{Reach, SubgroupOp};
use crate::registers::{Active, Place, Registers};
use crate::vector::Words;
use crate::{BATCH_LANES, LaneMask, VECTOR_LANES};
use fearless_simd::prelude::*;

type Values = [u32; BATCH_LANES];

#[derive(Debug)]
pub(super) struct SubgroupStep {
    pub op: SubgroupOp,
    pub arguments: [Place; 3],
    pub result: Place,
}

/// Runs a step in each warp. Only the `own` lanes give values to a warp; a quad's may be borrowed.
#[inline(always)]
pub(super) fn run<S: Simd>(
    simd: S,
    step: &SubgroupStep,
    registers: &mut Registers,
    active: &Active,
    own: LaneMask,
    warp_lanes: usize,
) {
    let (width, members) = match step.op {
        SubgroupOp::QuadShuffle => (4, active.lanes()),
        _ => (warp_lanes, own),
    };
    let results = evaluate(step, registers, active, members, width);
    for vector in active.vectors() {
        let value = Words::from_slice(simd, &results[vector * VECTOR_LANES..][..VECTOR_LANES]);
        registers.write(step.result, vector, value, active);
    }
}

#[inline(never)]
fn evaluate(
    step: &SubgroupStep,
    registers: &Registers,
    active: &Active,
    members: LaneMask,
    width: usize,
) -> Values {
    let mut results = [0; BATCH_LANES];
    for (group, results) in results.chunks_mut(width).enumerate() {
        if active.lanes().group(group, width) != 0 {
            let argument =
                |index: usize, lane| registers.word(step.arguments[index], group * width + lane);
            evaluate_group(step.op, members.group(group, width), argument, results);
        }
    }
    results
}

/// `members` has a bit for each lane that takes part.
fn evaluate_group(
    op: SubgroupOp,
    members: u128,
    argument: impl Fn(usize, usize) -> u32,
    results: &mut [u32],
) {
    let width = results.len();
    let is_member = |lane: &usize| *lane < width && members >> lane & 1 == 1;
    let value_of = |lane: usize| if is_member(&lane) { argument(0, lane) } else { 0 };
    let ballot = || (0..width).fold(0, |bits, lane| bits | u128::from(value_of(lane) & 1) << lane);
    let mut each = |value: &dyn Fn(usize) -> u32| {
        results.iter_mut().enumerate().for_each(|(lane, result)| *result = value(lane))
    };
    match op {
        SubgroupOp::LaneIndex => each(&|lane| lane as u32),
        SubgroupOp::Shuffle => each(&|lane| value_of(argument(1, lane) as usize)),
        SubgroupOp::QuadShuffle => each(&|lane| value_of(argument(1, lane) as usize % 4)),
        SubgroupOp::Width => results.fill(width as u32),
        SubgroupOp::First => results.fill(value_of(members.trailing_zeros() as usize)),
        SubgroupOp::Any => results.fill(if ballot() == 0 { 0 } else { u32::MAX }),
        SubgroupOp::Ballot(word) => results.fill((ballot() >> (32 * word)) as u32),
        SubgroupOp::Combine(op, reach) => {
            let cluster = if let Reach::Cluster(lanes) = reach { lanes.into() } else { width };
            for (first, results) in (0..).step_by(cluster).zip(results.chunks_mut(cluster)) {
                let mut total = None;
                for (lane, result) in (first..).zip(&mut *results).filter(|own| is_member(&own.0)) {
                    let before = total.unwrap_or(argument(1, lane));
                    let after = op.evaluate([before, argument(0, lane), 0]);
                    *result = if reach == Reach::Exclusive { before } else { after };
                    total = Some(after);
                }
                if let (Reach::Cluster(_), Some(total)) = (reach, total) {
                    results.fill(total);
                }
            }
        }
    }
}
