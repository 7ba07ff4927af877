//! Puts a function's blocks in structured order, and finds what lowering must know in advance.

use foldhash::HashMap;
use std::collections::BTreeMap;
use std::ops::Range;

use rspirv::spirv::{GlslStd450Op, LoopControl, Op};

use super::{Id, Instruction};
use crate::compile::{Fallible, damaged};
use crate::ir::SourceLine;

pub struct Function<'a> {
    pub parameters: Vec<Id>,
    pub variables: Vec<Instruction<'a>>,
    /// Each construct's blocks are adjacent, and only a loop's back edge goes backwards.
    pub blocks: Vec<Block<'a>>,
    positions: HashMap<Id, usize>,
    /// Phis, and results used outside the construct that defines them. Unrolling and demotion give
    /// those several definitions, so they are held like variables. Each has its type.
    pub carried: BTreeMap<Id, Id>,
}

pub struct Block<'a> {
    pub label: Id,
    pub phis: Vec<Instruction<'a>>,
    pub body: Vec<Instruction<'a>>,
    merge: Option<Instruction<'a>>,
    pub exit: Instruction<'a>,
    /// The loop that it starts.
    pub heads: Option<Loop>,
    /// The blocks of the innermost loop around it.
    pub enclosing_loop: Option<Range<usize>>,
    /// The merge block of the innermost construct around it, or the number of blocks.
    pub construct_end: usize,
    /// The variables and parameters that it may write through.
    pub writes: Vec<Id>,
}

#[derive(Clone, Copy)]
pub struct Loop {
    /// The position of its merge block.
    pub end: usize,
    pub may_unroll: bool,
    pub source: SourceLine,
}

impl Block<'_> {
    fn successors(&self) -> Vec<Id> {
        let targets = self.exit.rest(1).iter().copied();
        match self.exit.op {
            Op::Branch => self.exit.operands.to_vec(),
            Op::BranchConditional => targets.take(2).collect(),
            Op::Switch => targets.step_by(2).collect(),
            _ => Vec::new(),
        }
    }
}

impl<'a> Function<'a> {
    /// Takes the instructions from `OpFunction` up to `OpFunctionEnd`.
    pub(super) fn analyse(instructions: &[Instruction<'a>]) -> Fallible<Self> {
        let all = |op| instructions.iter().filter(move |instruction| instruction.op == op);
        let blocks = instructions.chunk_by(|_, next| next.op != Op::Label).skip(1).map(split_block);
        let blocks = structured_order(blocks.collect::<Fallible<_>>()?)?;
        let mut function = Self {
            parameters: all(Op::FunctionParameter).map(|parameter| parameter.id).collect(),
            variables: all(Op::Variable).copied().collect(),
            positions: positions(&blocks),
            blocks,
            carried: BTreeMap::new(),
        };
        function.find_constructs()?;
        function.check_edges()?;
        function.find_carried();
        function.find_writes();
        Ok(function)
    }

    pub fn position(&self, label: Id) -> Fallible<usize> {
        position(&self.positions, label)
    }

    /// Whether one way out of a block leads straight out of its loop, as a test of a counter does.
    pub fn tests_loop(&self, position: usize) -> bool {
        let Some(blocks) = &self.blocks[position].enclosing_loop else { return false };
        let leaves = |block: &Block| {
            block.successors().iter().all(|label| !blocks.contains(&self.positions[label]))
        };
        let mut targets = self.blocks[position].successors().into_iter();
        targets.any(|label| {
            let target = self.positions[&label];
            !blocks.contains(&target) || leaves(&self.blocks[target])
        })
    }

    fn find_constructs(&mut self) -> Fallible {
        // For each open construct: where it ends, and the innermost loop in it.
        let mut open = vec![(self.blocks.len(), None)];
        for (at, block) in self.blocks.iter_mut().enumerate() {
            while open.pop_if(|(end, _)| *end <= at).is_some() {}
            (block.construct_end, block.enclosing_loop) = open[open.len() - 1].clone();
            let Some(merge) = block.merge else { continue };
            let end = position(&self.positions, merge.operand(0)?)?;
            if end <= at || end > block.construct_end {
                return Err(damaged("control flow constructs do not nest"));
            }
            if merge.op == Op::LoopMerge {
                let may_unroll = merge.operand(2)? & LoopControl::DONT_UNROLL.bits() == 0;
                block.heads = Some(Loop { end, may_unroll, source: merge.source });
                (block.construct_end, block.enclosing_loop) = (end, Some(at..end));
            }
            open.push((end, block.enclosing_loop.clone()));
        }
        Ok(())
    }

    /// Checks that loops are entered only at their headers, and that nothing else goes backwards.
    fn check_edges(&self) -> Fallible {
        let mut open: Vec<Range<usize>> = Vec::new();
        let mut outer_loops = Vec::new();
        for (at, block) in self.blocks.iter().enumerate() {
            while open.pop_if(|blocks| blocks.end <= at).is_some() {}
            outer_loops.push(open.last().cloned().unwrap_or(0..self.blocks.len()));
            open.extend(block.heads.map(|found| at..found.end));
        }
        for (from, block) in self.blocks.iter().enumerate() {
            for label in block.successors() {
                let to = self.position(label)?;
                let is_structured = match to > from {
                    true => outer_loops[to].contains(&from),
                    false => self.blocks[to].heads.is_some_and(|found| from < found.end),
                };
                if !is_structured {
                    return Err(damaged(format!("the branch to %{label} is not structured")));
                }
            }
        }
        Ok(())
    }

    fn find_carried(&mut self) {
        let mut scope_ends = HashMap::default();
        for (at, block) in self.blocks.iter().enumerate() {
            self.carried.extend(block.phis.iter().map(|phi| (phi.id, phi.ty)));
            // A literal may be taken for an id here, which only costs a variable.
            let mut note_use = |id: Id, at: usize| {
                if let Some(&(_, ty)) = scope_ends.get(&id).filter(|&&(end, _)| at >= end) {
                    self.carried.insert(id, ty);
                }
            };
            for instruction in block.body.iter().chain([&block.exit]) {
                instruction.operands.iter().for_each(|&id| note_use(id, at));
            }
            let results = block.body.iter().filter(|instruction| instruction.id != 0);
            scope_ends.extend(results.map(|result| (result.id, (block.construct_end, result.ty))));
        }
        for phi in self.blocks.iter().flat_map(|block| &block.phis) {
            for [id, label] in phi.operands.as_chunks().0 {
                let found = scope_ends.get(id).zip(self.positions.get(label));
                if let Some((&(_, ty), _)) = found.filter(|&((end, _), at)| at >= end) {
                    self.carried.insert(*id, ty);
                }
            }
        }
    }

    fn find_writes(&mut self) {
        const WRITE_A_PART: [u32; 2] = [GlslStd450Op::Modf as u32, GlslStd450Op::Frexp as u32];
        let mut roots: HashMap<Id, Id> = HashMap::default();
        for block in &mut self.blocks {
            for instruction in &block.body {
                let root = |id: &Id| *roots.get(id).unwrap_or(id);
                match (instruction.op, instruction.operands) {
                    (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, [base, ..]) => {
                        roots.insert(instruction.id, root(base));
                    }
                    (Op::Store | Op::CopyMemory, [pointer, ..]) => block.writes.push(root(pointer)),
                    (Op::FunctionCall, [_, rest @ ..]) => {
                        block.writes.extend(rest.iter().map(root))
                    }
                    (Op::ExtInst, [_, op, _, pointer]) if WRITE_A_PART.contains(op) => {
                        block.writes.push(root(pointer));
                    }
                    _ => {}
                }
            }
        }
    }
}

fn positions(blocks: &[Block]) -> HashMap<Id, usize> {
    blocks.iter().enumerate().map(|(at, block)| (block.label, at)).collect()
}

fn position(positions: &HashMap<Id, usize>, label: Id) -> Fallible<usize> {
    positions.get(&label).copied().ok_or_else(|| damaged(format!("%{label} is not a block")))
}

fn split_block<'a>(instructions: &[Instruction<'a>]) -> Fallible<Block<'a>> {
    let [label, inner @ .., exit] = instructions else { return Err(damaged("a block is empty")) };
    let mut block = Block {
        label: label.id,
        phis: Vec::new(),
        body: Vec::new(),
        merge: None,
        exit: *exit,
        heads: None,
        enclosing_loop: None,
        construct_end: 0,
        writes: Vec::new(),
    };
    for &instruction in inner {
        match instruction.op {
            Op::Phi => block.phis.push(instruction),
            Op::LoopMerge | Op::SelectionMerge => block.merge = Some(instruction),
            Op::Variable => {}
            _ => block.body.push(instruction),
        }
    }
    Ok(block)
}

/// Reverse postorder, visiting merge blocks and continue targets first so that they come last.
fn structured_order(blocks: Vec<Block>) -> Fallible<Vec<Block>> {
    let positions = positions(&blocks);
    if positions.len() != blocks.len() {
        return Err(damaged("two blocks have the same label"));
    }
    let mut unvisited: Vec<_> = blocks.into_iter().map(Some).collect();
    let (mut order, mut path) = (Vec::new(), Vec::new());
    let mut next = unvisited.first_mut().and_then(Option::take);
    loop {
        if let Some(block) = next.take() {
            let mut targets = block.successors();
            if let Some(merge) = block.merge {
                if merge.op == Op::LoopMerge {
                    targets.push(merge.operand(1)?);
                }
                targets.push(merge.operand(0)?);
            }
            path.push((block, targets));
        }
        let Some((_, targets)) = path.last_mut() else { break };
        match targets.pop() {
            Some(label) => next = unvisited[position(&positions, label)?].take(),
            None => order.extend(path.pop().map(|(block, _)| block)),
        }
    }
    order.reverse();
    Ok(order)
}
