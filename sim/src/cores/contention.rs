//! The issue slots that warps lose by wanting the same pipe at once.
//!
//! Warps that take turns instruction by instruction run almost in step, so pipes overlap only where
//! the code interleaves them. Whole segments cannot show that. So each shader is stepped once, with
//! a scheduler full of warps, and its segments are charged the slots that went idle.

use super::machine::{MachineBlock, Pipe, Step};
use super::rates::Rates;
use crate::engine::Time;
use fragsim_shader::ir::{BlockId, Program};
use std::collections::{BTreeMap, HashMap};

/// For each step of each block, the idle time before it, as a mean over warps.
pub fn idle_times(
    program: &Program,
    blocks: &[MachineBlock],
    rates: &Rates,
    warps: usize,
) -> Vec<Vec<Time>> {
    // A loop runs many times for each run of the code around it, so each is stepped on its own.
    let mut loop_of: Vec<Option<BlockId>> = vec![None; blocks.len()];
    for (id, block) in (0..program.blocks.len() as BlockId).zip(&program.blocks).rev() {
        if let Some(header) = block.exit.targets(id).min().filter(|&target| target <= id) {
            loop_of[header as usize..=id as usize].fill(Some(id));
        }
    }
    let mut stretches: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    loop_of
        .into_iter()
        .enumerate()
        .for_each(|(id, inside)| stretches.entry(inside).or_default().push(id));
    let mut idle = vec![Vec::new(); blocks.len()];
    for (inside, ids) in stretches {
        let steps: Vec<_> = ids.iter().flat_map(|&id| &blocks[id].steps).collect();
        let mut times = step_in_turns(&steps, rates, warps, inside.is_some()).into_iter();
        ids.into_iter()
            .for_each(|id| idle[id] = times.by_ref().take(blocks[id].steps.len()).collect());
    }
    idle
}

/// The earlier steps whose results each step needs.
fn dependencies(steps: &[&Step]) -> Vec<Vec<usize>> {
    let mut writer = HashMap::new();
    let needs = steps.iter().enumerate().map(|(at, step)| {
        let needed = step
            .reads
            .iter()
            .filter_map(|read| writer.get(read).copied())
            .chain(step.chained.then(|| at - 1))
            .collect();
        let requested = step.request.iter().flat_map(|request| &request.results);
        writer.extend(step.writes.iter().chain(requested).map(|&written| (written, at)));
        needed
    });
    needs.collect()
}

/// Runs warps round-robin through `steps`. They start straight code together, and go through it
/// once. In a loop they have drifted apart, and the first turn only warms the pipes up.
fn step_in_turns(steps: &[&Step], rates: &Rates, warps: usize, is_loop: bool) -> Vec<Time> {
    let (warming_rounds, counted_rounds) = if is_loop { (1, 2) } else { (0, 1) };
    let (length, needs) = (steps.len(), dependencies(steps));
    let mut idle = vec![Time::ZERO; length];
    let mut position: Vec<usize> =
        (0..warps).map(|warp| if is_loop { warp * length / warps } else { 0 }).collect();
    // By warp: when its next step has its operands; and by step, when each result is ready.
    let (mut ready, mut results) = (vec![Time::ZERO; warps], vec![Time::ZERO; warps * length]);
    let (mut now, mut pipe_free, mut last) = (Time::ZERO, [Time::ZERO; Pipe::LIMITED], warps - 1);
    for issued in 0..(warming_rounds + counted_rounds) * warps * length {
        let mut chosen = (Time::MAX, 0);
        for warp in (last + 1..warps).chain(0..=last) {
            let pipe =
                pipe_free.get(steps[position[warp]].pipe as usize).copied().unwrap_or_default();
            let start = now.max(ready[warp]).max(pipe);
            chosen = if start < chosen.0 { (start, warp) } else { chosen };
            if start == now {
                break;
            }
        }
        let (start, warp) = chosen;
        let (at, results) = (position[warp], &mut results[warp * length..][..length]);
        if issued >= warming_rounds * warps * length {
            idle[at] += start - now;
        }
        if let Some(interval) = rates.contended_interval(steps[at]) {
            pipe_free[steps[at].pipe as usize] = start + interval;
        }
        results[at] = start + rates.latency(steps[at].pipe);
        position[warp] = (at + 1) % length;
        ready[warp] =
            needs[position[warp]].iter().map(|&needed| results[needed]).max().unwrap_or_default();
        if position[warp] == 0 && !is_loop {
            ready[warp] = Time::MAX;
        }
        (now, last) = (start + rates.issue(steps[at]), warp);
    }
    idle.into_iter().map(|sum| sum.scaled(1.0 / (counted_rounds * warps) as f64)).collect()
}
