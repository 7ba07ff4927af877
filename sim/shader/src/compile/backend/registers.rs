//! Gives each value a register. A phi shares one with its arguments wherever they do not overlap.

use std::mem::take;

use super::liveness::{Ranges, slot};
use crate::compile::Fallible;
use crate::compile::graph::{Graph, Value};
use crate::ir::Register;

/// Far more than any GPU has. Spills are not modelled.
pub const MAX_REGISTERS: usize = 4096;

pub struct Allocation {
    pub count: u32,
    by_slot: Vec<u32>,
}

impl Allocation {
    pub fn register(&self, result: Value) -> Register {
        Register(slot(result).map_or(0, |slot| self.by_slot[slot]))
    }
}

pub fn too_many() -> String {
    format!("the shader needs more than {MAX_REGISTERS} registers")
}

pub fn allocate(graph: &Graph, mut ranges: Vec<Ranges>) -> Fallible<Allocation> {
    let mut groups = coalesce(graph, &mut ranges);
    let spans = ranges.iter().enumerate().filter_map(|(slot, ranges)| {
        ranges.0.first_key_value().map(|(&start, &end)| (start, end, slot))
    });
    let mut spans: Vec<_> = spans.collect();
    spans.sort_unstable();

    let mut by_slot = vec![0; ranges.len()];
    // Each register's ranges, and a point before which it is known to be taken.
    let mut registers: Vec<(Ranges, usize)> = Vec::new();
    for (start, end, slot) in spans {
        let own = take(&mut ranges[slot]);
        let is_free = |(taken, until): &(Ranges, usize)| *until <= start && !taken.overlaps(&own);
        let register = registers.iter().position(is_free).unwrap_or(registers.len());
        if register == MAX_REGISTERS {
            return Err(too_many());
        }
        registers.resize_with(registers.len().max(register + 1), Default::default);
        let (taken, until) = &mut registers[register];
        while taken.0.first_key_value().is_some_and(|(_, &end)| end <= start) {
            taken.0.pop_first();
        }
        taken.absorb(own);
        *until = end;
        by_slot[slot] = register as u32;
    }
    for slot in 0..by_slot.len() {
        by_slot[slot] = by_slot[leader(&mut groups, slot)];
    }
    Ok(Allocation { count: registers.len() as u32, by_slot })
}

/// Joins values into groups, whose leaders take their ranges. Returns the union-find forest.
fn coalesce(graph: &Graph, ranges: &mut [Ranges]) -> Vec<usize> {
    let mut groups: Vec<_> = (0..ranges.len()).collect();
    // Later edges go first, so a copy that must stay lands before a loop rather than in it.
    let mut copies = Vec::new();
    for block in &graph.blocks {
        for &phi in &block.phis {
            let incoming = graph.nodes[phi].arguments.iter().zip(&block.predecessors);
            let result = slot(Value::Node(phi, 0));
            copies
                .extend(incoming.filter_map(|(&value, &from)| Some((from, result?, slot(value)?))));
        }
    }
    copies.sort_unstable();
    for (_, phi, argument) in copies.into_iter().rev() {
        let (phi, argument) = (leader(&mut groups, phi), leader(&mut groups, argument));
        if phi != argument && !ranges[phi].overlaps(&ranges[argument]) {
            let joined = take(&mut ranges[argument]);
            ranges[phi].absorb(joined);
            groups[argument] = phi;
        }
    }
    groups
}

fn leader(groups: &mut [usize], mut slot: usize) -> usize {
    while groups[slot] != slot {
        groups[slot] = groups[groups[slot]];
        slot = groups[slot];
    }
    slot
}
