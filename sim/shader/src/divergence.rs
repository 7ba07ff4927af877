//! Which blocks some lanes of a draw may run while others do not.

use crate::ir::{Exit, Op, Operand, Program, Register, TextureKind};
use std::collections::{BTreeMap, BTreeSet};

/// For each block, false only if all running lanes of a draw reach it together.
pub(crate) fn divergent_blocks(program: &Program) -> Vec<bool> {
    let mut analysis = Analysis {
        program,
        stores: program.instructions().any(|instruction| instruction.op.has_side_effect()),
        divergent: vec![false; program.blocks.len()],
        carried: BTreeMap::new(),
    };
    while analysis.sweep() {}
    analysis.divergent
}

/// What lanes bring to the start of a block.
#[derive(Clone, Default)]
struct Arrival {
    /// The registers that may differ between lanes.
    varying: BTreeSet<Register>,
    /// The first block at which all lanes are sure to have met again.
    apart_until: usize,
}

impl Arrival {
    /// Returns whether that changed anything.
    fn absorb(&mut self, other: &Self) -> bool {
        let before = (self.varying.len(), self.apart_until);
        self.varying.extend(&other.varying);
        self.apart_until = self.apart_until.max(other.apart_until);
        before != (self.varying.len(), self.apart_until)
    }

    fn varies(&self, operand: &Operand) -> bool {
        matches!(operand, Operand::Register(register) if self.varying.contains(register))
    }
}

struct Analysis<'a> {
    program: &'a Program,
    stores: bool,
    divergent: Vec<bool>,
    /// What the back edge of each loop brings to its first block.
    carried: BTreeMap<usize, Arrival>,
}

impl Analysis<'_> {
    /// Goes through the blocks in order, and returns whether any back edge brought news.
    fn sweep(&mut self) -> bool {
        let (mut arrivals, mut has_changed, mut apart_until) = (self.carried.clone(), false, 0);
        for (at, block) in self.program.blocks.iter().enumerate() {
            let mut here = arrivals.remove(&at).unwrap_or_default();
            apart_until = here.apart_until.max(apart_until);
            let is_divergent = at < apart_until;
            self.divergent[at] = is_divergent;
            for instruction in &block.instructions {
                let varies = is_divergent
                    || self.varies_by_itself(instruction.op)
                    || instruction.arguments.iter().any(|argument| here.varies(argument));
                for &result in &instruction.results {
                    match varies {
                        true => here.varying.insert(result),
                        false => here.varying.remove(&result),
                    };
                }
            }
            let parts =
                matches!(&block.exit, Exit::Branch { condition, .. } if here.varies(condition));
            let targets = || block.exit.targets(at as u32).map(|target| target as usize);
            here.apart_until = 0;
            if is_divergent || parts {
                apart_until = targets().fold(apart_until.max(at + 1), usize::max);
                here.apart_until = apart_until;
            }
            for target in targets() {
                if target <= at {
                    has_changed |= self.carried.entry(target).or_default().absorb(&here);
                } else {
                    arrivals.entry(target).or_default().absorb(&here);
                }
            }
        }
        has_changed
    }

    fn varies_by_itself(&self, op: Op) -> bool {
        match op {
            Op::Input(_) | Op::IsHelper | Op::LoadLocal | Op::Subgroup(_) => true,
            _ if op.is_atomic() => true,
            Op::Texture(fetch) => {
                self.stores
                    && self.program.textures[fetch.texture as usize].kind == TextureKind::Storage
            }
            Op::Load(_) => self.stores,
            _ => false,
        }
    }
}
