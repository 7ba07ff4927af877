//! Moves nodes between blocks.

use std::mem::take;
use std::ops::RangeInclusive;

use crate::compile::graph::{BlockId, Graph, NodeId};
use crate::ir::DiscardKind;

fn place(graph: &mut Graph, node: NodeId, block: BlockId) {
    graph.nodes[node].block = block;
    graph.blocks[block].nodes.push(node);
}

/// Moves each input from the first block to the last one that dominates its uses.
pub fn sink_inputs(graph: &mut Graph) {
    let mut homes: Vec<Option<BlockId>> = vec![None; graph.nodes.len()];
    graph.visit_uses(|value, block, _| {
        if let Some(node) = value.node().filter(|&node| graph.nodes[node].is_input()) {
            homes[node] =
                Some(homes[node].map_or(block, |home| graph.dominators.common(home, block)));
        }
    });
    for node in take(&mut graph.blocks[0].nodes) {
        match homes[node] {
            Some(home @ 1..) => {
                graph.nodes[node].block = home;
                graph.blocks[home].nodes.insert(0, node);
            }
            _ => graph.blocks[0].nodes.push(node),
        }
    }
}

/// Moves pure nodes out of the loops in which their arguments are fixed. Returns whether any moved.
pub fn hoist_loop_invariants(graph: &mut Graph) -> bool {
    let mut has_moved = false;
    let mut open: Vec<RangeInclusive<BlockId>> = Vec::new();
    for block in 0..graph.blocks.len() {
        while open.pop_if(|blocks| *blocks.end() < block).is_some() {}
        open.extend(graph.loop_at(block));
        for id in take(&mut graph.blocks[block].nodes) {
            let node = &graph.nodes[id];
            let latest_source = node.sources().map(|source| graph.nodes[source].block).max();
            let mut home = block;
            for blocks in open.iter().rev() {
                // Work that the loop may skip stays behind its branch.
                let always_runs = graph.dominators.dominates(home, *blocks.end());
                let is_fixed = graph.is_pure(node.kind) && latest_source < Some(*blocks.start());
                if !(is_fixed && (always_runs || node.is_input())) {
                    break;
                }
                home = graph.blocks[*blocks.start()].predecessors[0];
            }
            has_moved |= home != block;
            place(graph, id, home);
        }
    }
    has_moved
}

/// For each block, whether every lane runs it exactly once.
fn spine(graph: &Graph) -> Vec<bool> {
    let mut spanned_until = 0;
    let on_spine = |at: BlockId| {
        spanned_until = spanned_until.max(graph.loop_at(at).map_or(0, |blocks| blocks.end() + 1));
        let is_spanned = at < spanned_until;
        let mut exit = graph.blocks[at].exit;
        spanned_until = exit.targets().iter().fold(spanned_until, |until, &to| until.max(to));
        !is_spanned
    };
    (0..graph.blocks.len()).map(on_spine).collect()
}

/// Moves discards that every lane reaches, with their conditions, above earlier branches and loops.
/// The scheduler then moves them up within their block.
pub fn hoist_discards(graph: &mut Graph) {
    let spine = spine(graph);
    // The first block that could hold each node.
    let mut earliest = vec![0; graph.nodes.len()];
    let kinds = [DiscardKind::Terminate, DiscardKind::Demote];
    let mut barriers = kinds.map(|kind| (kind, 0));
    let mut rank = vec![0; graph.nodes.len()];
    for (index, id) in graph.listed().collect::<Vec<_>>().into_iter().enumerate() {
        rank[id] = index;
        let (kind, block) = (graph.nodes[id].kind, graph.nodes[id].block);
        let ready = graph.nodes[id].sources().map(|source| earliest[source]).max().unwrap_or(0);
        earliest[id] = if graph.is_pure(kind) && spine[block] { ready } else { block };
        let barrier =
            barriers.iter().find(|(discard, _)| graph.nodes[id].discard() == Some(*discard));
        if let Some(&(_, barrier)) = barrier.filter(|_| spine[block]) {
            let target = (ready.max(barrier)..block).find(|&at| spine[at]).unwrap_or(block);
            let (mut pending, mut moved) = (vec![id], Vec::new());
            while let Some(node) = pending.pop() {
                if graph.nodes[node].block > target {
                    graph.nodes[node].block = target;
                    moved.push(node);
                    pending.extend(graph.nodes[node].sources());
                }
            }
            moved.sort_by_key(|&node| rank[node]);
            graph.blocks[target].nodes.extend(moved);
        }
        for (discard, barrier) in &mut barriers {
            if graph.nodes[id].holds_back(*discard) {
                *barrier = graph.nodes[id].block.max(*barrier);
            }
        }
    }
    for (at, block) in graph.blocks.iter_mut().enumerate() {
        block.nodes.retain(|&node| graph.nodes[node].block == at);
    }
}
