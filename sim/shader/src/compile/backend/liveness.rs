//! Where each value is alive, on a line of points through the blocks in order.
//!
//! A node reads at an even point and writes at the next, so a result may take an argument's
//! register. A block's phis write at its first point, and its exit reads at its last.

use std::collections::BTreeMap;

use super::results;
use crate::compile::graph::{BlockId, Graph, Value};

/// Disjoint half-open ranges of points, as a map from start to end.
#[derive(Clone, Default)]
pub struct Ranges(pub BTreeMap<usize, usize>);

impl Ranges {
    pub fn overlaps(&self, other: &Self) -> bool {
        let (few, many) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        few.0.iter().any(|(&start, &end)| {
            many.0.range(..end).next_back().is_some_and(|(_, &other_end)| other_end > start)
        })
    }

    pub fn contains(&self, point: usize) -> bool {
        self.0.range(..=point).next_back().is_some_and(|(_, &end)| point < end)
    }

    pub fn absorb(&mut self, mut other: Self) {
        if self.0.len() < other.0.len() {
            std::mem::swap(self, &mut other);
        }
        self.0.extend(other.0);
    }
}

/// A dense index for a node's result.
pub fn slot(value: Value) -> Option<usize> {
    if let Value::Node(node, channel) = value {
        Some(4 * node + usize::from(channel))
    } else {
        None
    }
}

/// The point at which each node writes, and that at which each block starts.
pub fn points(graph: &Graph) -> (Vec<usize>, Vec<usize>) {
    let mut writes = vec![0; graph.nodes.len()];
    let mut starts = vec![0];
    for (at, block) in graph.blocks.iter().enumerate() {
        let start = starts[at];
        block.phis.iter().for_each(|&phi| writes[phi] = start);
        block.nodes.iter().enumerate().for_each(|(i, &node)| writes[node] = start + 2 * i + 3);
        starts.push(start + 2 * block.nodes.len() + 4);
    }
    (writes, starts)
}

/// The ranges of each value, by [`slot`], unless more than `most` are alive where a block starts.
pub fn live_ranges(graph: &Graph, channels: &[u8], most: usize) -> Option<Vec<Ranges>> {
    let (writes, starts) = points(graph);
    let mut uses: Vec<(Value, BlockId, usize)> = Vec::new();
    graph.visit_uses(|value, block, user| {
        uses.push((value, block, user.map_or(starts[block + 1], |user| writes[user])));
    });
    // A result that nothing reads is still written somewhere.
    for node in graph.listed() {
        let block = graph.nodes[node].block;
        uses.extend(results(node, channels).map(|value| (value, block, writes[node] + 1)));
    }
    uses.sort_unstable();

    let mut ranges = vec![Ranges::default(); 4 * graph.nodes.len()];
    // For the value at hand, the point up to which it lives in each block, or 0.
    let mut live_until = vec![0; graph.blocks.len()];
    let mut room = vec![most; graph.blocks.len()];
    let (mut pending, mut visited) = (Vec::new(), Vec::new());
    for uses in uses.chunk_by(|a, b| a.0 == b.0) {
        let Some((node, slot)) = uses[0].0.node().zip(slot(uses[0].0)) else { continue };
        let home = graph.nodes[node].block;
        pending.extend(uses.iter().map(|&(_, block, end)| (block, end)));
        while let Some((block, end)) = pending.pop() {
            if live_until[block] == 0 {
                visited.push(block);
                room[block] = room[block].checked_sub(usize::from(block != home))?;
                let predecessors =
                    graph.blocks[block].predecessors.iter().filter(|_| block != home);
                pending.extend(predecessors.map(|&from| (from, starts[from + 1])));
            }
            live_until[block] = live_until[block].max(end);
        }
        visited.sort_unstable();
        for block in visited.drain(..) {
            let start = if block == home { writes[node] } else { starts[block] };
            let end = std::mem::take(&mut live_until[block]);
            match ranges[slot].0.last_entry() {
                Some(mut last) if *last.get() == start => *last.get_mut() = end,
                _ => ranges[slot].0.extend([(start, end)]),
            }
        }
    }
    Some(ranges)
}
