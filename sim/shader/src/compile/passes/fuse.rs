//! Turns a product and a sum into one instruction.

use std::mem::take;

use crate::compile::graph::{Cursor, Graph, Kind, Node, Value};
use crate::ir::AluOp::{FAdd, FMul, FNeg, FSub, Fma};
use crate::ir::Op;

fn is_inexact_sum(node: &Node) -> bool {
    !node.exact && matches!(node.alu(), Some(FAdd | FSub))
}

/// Fuses only products that nothing but sums use. Otherwise `p - floor(p)` would see two roundings
/// of `p`, and could go negative.
pub fn fuse_multiply_adds(graph: &mut Graph) {
    let is_product = |node: &Node| !node.exact && node.alu() == Some(FMul);
    // For each product that may be fused, the number of its uses.
    let mut uses: Vec<_> = graph.nodes.iter().map(|node| is_product(node).then_some(0)).collect();
    graph.visit_uses(|value, _, user| {
        if let Some(node) = value.node() {
            let is_sum = user.is_some_and(|user| is_inexact_sum(&graph.nodes[user]));
            uses[node] = uses[node].filter(|_| is_sum).map(|count| count + 1);
        }
    });
    // Negations are added before their sum, and must not be numbered as later ones.
    graph.numbering.clear();
    for block in 0..graph.blocks.len() {
        for id in take(&mut graph.blocks[block].nodes) {
            let node = &graph.nodes[id];
            // Fused, `p - p` would give the rounding error of `p`.
            if is_inexact_sum(node) && node.arguments[0] != node.arguments[1] {
                let (subtracts, terms) =
                    (node.alu() == Some(FSub), [0, 1].map(|i| node.arguments[i]));
                graph.cursor = Cursor { block, source: node.source, ..Cursor::default() };
                // Of two products, fuse the one that is likelier to die, or else the later.
                let rank = |side: usize| {
                    let node = terms[side].node()?;
                    Some((uses[node]?, std::cmp::Reverse(node), side))
                };
                if let Some((_, product, side)) = (0..2).filter_map(rank).min() {
                    let [a, b] = [0, 1].map(|i| graph.nodes[product.0].arguments[i]);
                    let mut arguments: [Value; 3] = [a, b, terms[1 - side]];
                    if subtracts {
                        arguments[2 - side] = graph.build((FNeg, arguments[2 - side]));
                    }
                    graph.nodes[id].kind = Kind::Op(Op::Alu(Fma));
                    graph.nodes[id].arguments = arguments.to_vec();
                }
            }
            graph.blocks[block].nodes.push(id);
        }
    }
}
