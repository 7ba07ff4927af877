//! Settles which predicated branches each node lies in, once the order of the code is final.
//!
//! Guards only account for lanes, so they must not keep a value alive or hold a node back.

use super::liveness::{Ranges, points, slot};
use crate::compile::graph::{Graph, Guard};
use crate::ir::Stage;

pub fn settle(graph: &mut Graph, ranges: &[Ranges]) {
    if graph.program.stage != Stage::Fragment {
        return graph.nodes.iter_mut().for_each(|node| node.guards.clear());
    }
    guard_inputs(graph);
    drop_unreadable(graph, ranges);
}

/// An input is interpolated where it is first used, so it lies in the branches that all its users do.
fn guard_inputs(graph: &mut Graph) {
    let mut shared: Vec<Option<Vec<Guard>>> = vec![None; graph.nodes.len()];
    graph.visit_uses(|value, _, user| {
        if let Some(input) = value.node().filter(|&node| graph.nodes[node].is_input()) {
            let user = user.map(|user| &graph.nodes[user]).filter(|user| user.discard().is_none());
            let guards = user.map_or(&[][..], |user| &user.guards);
            let shared = shared[input].get_or_insert_with(|| guards.to_vec());
            shared.retain(|guard| guards.contains(guard) && guard.0 != value);
        }
    });
    for (node, guards) in graph.nodes.iter_mut().zip(shared) {
        if let Some(guards) = guards {
            node.guards = guards;
        }
    }
}

/// A node that moved to where its condition is in no register runs speculatively, for all lanes.
fn drop_unreadable(graph: &mut Graph, ranges: &[Ranges]) {
    let (writes, _) = points(graph);
    let is_input: Vec<_> = graph.nodes.iter().map(|node| node.is_input()).collect();
    for (node, write) in graph.nodes.iter_mut().zip(writes) {
        node.guards.retain(|&(condition, _)| match condition.node().zip(slot(condition)) {
            Some((maker, slot)) if is_input[maker] => !ranges[slot].0.is_empty(),
            Some((_, slot)) => ranges[slot].contains(write.saturating_sub(1)),
            None => true,
        });
    }
}
