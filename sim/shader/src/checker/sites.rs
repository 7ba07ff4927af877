//! The places in a program that the checker must watch.

use super::DerivativeOperation;
use super::turns::loop_ends;
use crate::divergence::divergent_blocks;
use crate::ir::{Block, BlockId, Exit, Op, Program, SourceLine};
use crate::{LaneMask, Record, Visit};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Operations of one block that the same lanes reach in the source.
#[derive(Clone, Debug)]
pub(super) struct Site {
    pub block: BlockId,
    /// The discards from this block up to the site's own follow it in the source.
    pub overtaken_from: BlockId,
    /// The blocks of the outermost loop around it, or else the empty range at its own block. Lanes
    /// at any block before the end may still come to the site.
    pub outer_loop: Range<BlockId>,
    pub operations: BTreeSet<(SourceLine, DerivativeOperation)>,
}

impl Site {
    /// Whether in the source it may come after the discard that ends a block.
    pub fn follows(&self, discard: BlockId) -> bool {
        discard < self.overtaken_from || (self.block..self.outer_loop.end).contains(&discard)
    }

    /// The lanes of the first `past` terminations that in the source are still there at a visit.
    pub fn yet_to_terminate(&self, record: &Record, visit: usize, past: usize) -> LaneMask {
        let overtakes = |each: &Visit| (self.overtaken_from..self.block).contains(&each.block);
        let early = record.terminations[..past].iter().rev().take_while(|termination| {
            let since = &record.visits[termination.visit..visit];
            // A discard in the site's own loop is early only within one turn.
            let is_outside = since[0].block < self.outer_loop.start;
            overtakes(&since[0]) && (is_outside || since.iter().all(overtakes))
        });
        early.fold(LaneMask::NONE, |lanes, termination| lanes | termination.lanes)
    }
}

/// The sites that may be reached in divergent flow, or after a terminate.
#[derive(Clone, Debug, Default)]
pub(super) struct Sites {
    /// In address order.
    pub list: Vec<Site>,
    /// For each block, its part of the list and whether it ends in a discard.
    blocks: Vec<(Range<usize>, bool)>,
}

impl Sites {
    pub fn new(program: &Program) -> Self {
        let mut sites = Self::default();
        if !program.blocks.iter().any(Block::needs_helpers) {
            return sites;
        }
        let (divergent, loop_ends) = (divergent_blocks(program), loop_ends(program));
        let terminates = |&at: &BlockId| {
            matches!(program.blocks[at as usize].exit, Exit::Discard { ends_invocation: true, .. })
        };
        let terminating: BTreeSet<_> = (0..divergent.len() as BlockId).filter(terminates).collect();
        let first_terminate = terminating.first().copied();
        let (mut discards, mut outer_loop) = (Vec::new(), 0..0);
        for (block, code) in (0..).zip(&program.blocks) {
            if block >= outer_loop.end {
                outer_loop = block..block.max(loop_ends[block as usize]);
            }
            let mut groups: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
            for each in code.instructions.iter().filter(|each| each.op.needs_helpers()) {
                let operation = match each.op {
                    Op::Texture(_) => DerivativeOperation::ImplicitLod,
                    _ => DerivativeOperation::Derivative,
                };
                let first = discards.len().saturating_sub(each.overtaken_by as usize);
                let overtaken_from = discards.get(first).copied().unwrap_or(block);
                groups.entry(overtaken_from).or_default().insert((each.source, operation));
            }
            let first = sites.list.len();
            for (overtaken_from, operations) in groups {
                let site =
                    Site { block, overtaken_from, outer_loop: outer_loop.clone(), operations };
                // In a loop, even a discard that overtook the site precedes its next turn.
                let after_terminate = first_terminate.is_some_and(|at| at < overtaken_from)
                    || terminating.range(outer_loop.clone()).next().is_some();
                if divergent[block as usize] || after_terminate {
                    sites.list.push(site);
                }
            }
            let is_discard = matches!(code.exit, Exit::Discard { .. });
            discards.extend(is_discard.then_some(block));
            sites.blocks.push((first..sites.list.len(), is_discard));
        }
        sites
    }

    pub fn in_block(&self, block: BlockId) -> Range<usize> {
        self.blocks[block as usize].0.clone()
    }

    pub fn discards(&self, block: BlockId) -> bool {
        self.blocks[block as usize].1
    }
}
