//! Orders the nodes of each block.
//!
//! Source order is the base, since it keeps few values alive. Discards move up, inputs move down to
//! their first use, and fetches move up while there are registers for their results.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::mem::take;

use crate::compile::graph::{BlockId, Graph, Kind, NodeId, Value};
use crate::ir::Op;

/// Registers for results that are fetched and not yet used. With 16 summed taps, this gives about
/// the 40 registers of NVIDIA's driver.
const FETCH_REGISTERS: u32 = 32;
/// How many of the next fetches may be tried.
const FETCH_WINDOW: usize = 8;
/// The most nodes that move up with a fetch, to compute its address.
const ADDRESS_NODES: usize = 32;

pub fn schedule(graph: &mut Graph, channels: &[u8]) {
    let count = graph.nodes.len();
    let mut scheduler = Scheduler {
        graph,
        channels,
        block: 0,
        rank: vec![0; count],
        is_issued: vec![false; count],
        unread: vec![0; count],
        unread_registers: 0,
        order: Vec::new(),
    };
    let orders: Vec<_> =
        (0..graph.blocks.len()).map(|block| scheduler.order_block(block)).collect();
    graph.blocks.iter_mut().zip(orders).for_each(|(block, order)| block.nodes = order);
}

struct Scheduler<'a> {
    graph: &'a Graph,
    channels: &'a [u8],
    block: BlockId,
    /// Each node's place in its block's source order.
    rank: Vec<usize>,
    is_issued: Vec<bool>,
    /// For each issued fetch, the channels that nothing has read yet.
    unread: Vec<u8>,
    unread_registers: u32,
    order: Vec<NodeId>,
}

impl Scheduler<'_> {
    fn order_block(&mut self, at: BlockId) -> Vec<NodeId> {
        let graph = self.graph;
        let block = &graph.blocks[at];
        (self.block, self.unread_registers) = (at, 0);
        block.phis.iter().for_each(|&phi| self.is_issued[phi] = true);
        block.nodes.iter().enumerate().for_each(|(rank, &node)| self.rank[node] = rank);
        // What one kind of discard passed may hold back another kind.
        let mut last_of_kind = HashMap::new();
        for (rank, &node) in block.nodes.iter().enumerate() {
            let Some(kind) = graph.nodes[node].discard() else { continue };
            let run = &block.nodes[last_of_kind.insert(kind, rank).unwrap_or(0)..=rank];
            // Accesses to memory that changes keep their order by all staying above the discard.
            let stays = |&node: &NodeId| {
                graph.nodes[node].holds_back(kind) || !graph.is_pure(graph.nodes[node].kind)
            };
            let needed = self.with_sources(run.iter().copied().filter(stays).collect());
            self.issue_run(&needed);
        }
        self.issue_run(&block.nodes);
        // What is left are inputs for later blocks.
        block.nodes.iter().for_each(|&node| self.issue(node));
        take(&mut self.order)
    }

    fn is_waiting(&self, node: NodeId) -> bool {
        !self.is_issued[node] && self.graph.nodes[node].block == self.block
    }

    /// The nodes, and the waiting ones that they depend on, in source order.
    fn with_sources(&self, mut pending: Vec<NodeId>) -> Vec<NodeId> {
        let mut found = BTreeMap::new();
        while let Some(node) = pending.pop() {
            if self.is_waiting(node) && found.insert(self.rank[node], node).is_none() {
                pending.extend(self.graph.nodes[node].sources());
            }
        }
        found.into_values().collect()
    }

    fn is_fetch(&self, node: NodeId) -> bool {
        let kind = self.graph.nodes[node].kind;
        matches!(kind, Kind::Op(Op::Texture(_) | Op::Load(_))) && self.graph.is_pure(kind)
    }

    fn issue_run(&mut self, nodes: &[NodeId]) {
        let mut fetches: VecDeque<_> =
            nodes.iter().copied().filter(|&node| self.is_fetch(node)).collect();
        let mut unread_when_tried = None;
        for &node in nodes {
            if !self.is_waiting(node) || self.graph.nodes[node].is_input() {
                continue;
            }
            if unread_when_tried != Some(self.unread_registers) {
                self.issue_fetches_early(&mut fetches);
                unread_when_tried = Some(self.unread_registers);
            }
            self.issue(node);
        }
    }

    fn issue_fetches_early(&mut self, fetches: &mut VecDeque<NodeId>) {
        let mut skipped = 0;
        while let Some(&fetch) = fetches.get(skipped).filter(|_| skipped < FETCH_WINDOW) {
            if !self.is_waiting(fetch) {
                fetches.remove(skipped);
            } else if self.unread_registers + self.channels[fetch].count_ones() > FETCH_REGISTERS {
                break;
            } else if self.can_issue_early(fetch) {
                self.with_sources(vec![fetch]).into_iter().for_each(|node| self.issue(node));
            } else {
                skipped += 1;
            }
        }
    }

    /// Whether a fetch's address takes little work, and waits for no other fetch.
    fn can_issue_early(&self, fetch: NodeId) -> bool {
        let mut address = vec![fetch];
        let mut visited = 0;
        while let Some(&user) = address.get(visited) {
            visited += 1;
            for node in self.graph.nodes[user].sources() {
                let is_in_flight = self.unread[node] == self.channels[node];
                if is_in_flight && self.graph.nodes[node].block == self.block {
                    return false;
                }
                if self.is_waiting(node) && !address.contains(&node) {
                    let is_movable = self.graph.is_pure(self.graph.nodes[node].kind);
                    if !is_movable || self.is_fetch(node) || address.len() > ADDRESS_NODES {
                        return false;
                    }
                    address.push(node);
                }
            }
        }
        true
    }

    /// All its sources but inputs must have been issued.
    fn issue(&mut self, id: NodeId) {
        if !self.is_waiting(id) {
            return;
        }
        for &argument in &self.graph.nodes[id].arguments {
            let Value::Node(node, channel) = argument else { continue };
            self.issue(node);
            if self.unread[node] >> channel & 1 == 1 && self.graph.nodes[node].block == self.block {
                self.unread[node] &= !(1 << channel);
                self.unread_registers -= 1;
            }
        }
        if self.is_fetch(id) {
            self.unread[id] = self.channels[id];
            self.unread_registers += self.channels[id].count_ones();
        }
        self.is_issued[id] = true;
        self.order.push(id);
    }
}
