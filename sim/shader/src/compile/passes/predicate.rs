//! Turns short branches into selects, and conditional discards into one instruction.

use std::mem::take;

use crate::compile::graph::{BlockId, Cursor, Dominators, Exit, Graph, Kind, Value};
use crate::ir::AluOp::{And, FAbs, FNeg, FSaturate, Move, Not, Select};
use crate::ir::Op;

/// One way into a block, with the value of each of its phis.
type Arm = (BlockId, Vec<Value>);

/// Returns whether any branch went.
pub fn convert_short_branches(graph: &mut Graph, limit: usize) -> bool {
    let mut is_removed = vec![false; graph.blocks.len()];
    // Joins are met innermost first, so a converted `if` can be an arm of the next.
    let mut kept = vec![0];
    for join in 1..graph.blocks.len() {
        let phis = graph.blocks[join].phis.clone();
        let mut arms: Vec<Arm> = Vec::new();
        for (index, from) in take(&mut graph.blocks[join].predecessors).into_iter().enumerate() {
            arms.push((from, phis.iter().map(|&phi| graph.nodes[phi].arguments[index]).collect()));
            while let [.., first, second] = &arms[..]
                && second.0 < join
                && let Some(merged) = convert(graph, [first, second], limit)
            {
                arms.drain(arms.len() - 2..).for_each(|(arm, _)| is_removed[arm] = true);
                graph.blocks[merged.0].exit = Exit::Jump(join);
                arms.push(merged);
            }
        }
        for (index, &phi) in phis.iter().enumerate() {
            graph.nodes[phi].arguments = arms.iter().map(|(_, values)| values[index]).collect();
        }
        graph.blocks[join].predecessors = arms.iter().map(|arm| arm.0).collect();
        while kept.pop_if(|block| is_removed[*block]).is_some() {}
        match arms[..] {
            [(from, _)]
                if kept.last() == Some(&from) && graph.blocks[from].exit == Exit::Jump(join) =>
            {
                append(graph, from, join);
                is_removed[join] = true;
            }
            _ => kept.push(join),
        }
    }
    remove_blocks(graph, &is_removed);
    is_removed.contains(&true)
}

/// Moves two arms into the block that branches to them, if they are short and safe for all lanes.
fn convert(graph: &mut Graph, mut arms: [&Arm; 2], limit: usize) -> Option<Arm> {
    let &[head] = &graph.blocks[arms[0].0].predecessors[..] else { return None };
    let Exit::Branch(condition, targets) = graph.blocks[head].exit else { return None };
    if targets[0] != arms[0].0 {
        arms.reverse();
    }
    if targets != arms.map(|arm| arm.0)
        || targets.iter().any(|&arm| !graph.blocks[arm].phis.is_empty())
    {
        return None;
    }
    let mut instructions = 0;
    for &node in targets.iter().flat_map(|&arm| &graph.blocks[arm].nodes) {
        instructions += match graph.nodes[node].kind {
            Kind::Discard { .. } | Kind::Op(Op::Alu(Move | FNeg | FAbs | FSaturate)) => 0,
            Kind::Op(Op::Alu(_)) => 1,
            _ => return None,
        };
    }
    let choices = arms[0].1.iter().zip(&arms[1].1);
    if instructions.max(choices.clone().filter(|(a, b)| a != b).count()) > limit {
        return None;
    }
    // The dominator tree is stale here, so nothing may be numbered as a node of another block.
    graph.numbering = Default::default();
    let source = graph.blocks[head].exit_source;
    graph.cursor = Cursor { block: head, source, ..Cursor::default() };
    for (arm, is_else) in targets.into_iter().zip([false, true]) {
        for node in take(&mut graph.blocks[arm].nodes) {
            if let Kind::Discard { .. } = graph.nodes[node].kind {
                let taken = if is_else { graph.build((Not, condition)) } else { condition };
                let own = graph.nodes[node].arguments[0];
                graph.nodes[node].arguments[0] = graph.build((And, taken, own));
            }
            graph.nodes[node].block = head;
            graph.nodes[node].guards.push((condition, !is_else));
            graph.blocks[head].nodes.push(node);
        }
    }
    Some((head, choices.map(|(&a, &b)| graph.build((Select, condition, a, b))).collect()))
}

/// Joins a block to its only predecessor.
fn append(graph: &mut Graph, first: BlockId, second: BlockId) {
    let mut moved = take(&mut graph.blocks[second]);
    moved.phis.iter().for_each(|&phi| graph.nodes[phi].kind = Kind::Op(Op::Alu(Move)));
    for &target in &*moved.exit.targets() {
        let predecessors = graph.blocks[target].predecessors.iter_mut();
        predecessors.filter(|from| **from == second).for_each(|from| *from = first);
    }
    let block = &mut graph.blocks[first];
    block.nodes.extend(moved.phis.iter().chain(&moved.nodes));
    (block.exit, block.exit_source) = (moved.exit, moved.exit_source);
}

fn remove_blocks(graph: &mut Graph, is_removed: &[bool]) {
    let mut renumbered = Vec::new();
    for (block, &is_removed) in take(&mut graph.blocks).into_iter().zip(is_removed) {
        renumbered.push(graph.blocks.len());
        graph.blocks.extend((!is_removed).then_some(block));
    }
    graph.dominators = Dominators::default();
    for (at, block) in graph.blocks.iter_mut().enumerate() {
        let neighbours = block.predecessors.iter_mut().chain(block.exit.targets());
        neighbours.for_each(|neighbour| *neighbour = renumbered[*neighbour]);
        block.phis.iter().chain(&block.nodes).for_each(|&node| graph.nodes[node].block = at);
        graph.dominators.push(&block.predecessors);
    }
}
