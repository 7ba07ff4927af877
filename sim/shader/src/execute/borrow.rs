//! Keeps quads whole in divergent flow.
//!
//! Where a quad parts, each side takes along a stand-in for every lane that went the other way: a
//! copy of that lane's registers and private memory, which follows the real lanes of its side
//! whatever its own conditions say. Where paths meet, each lane keeps the version of itself that
//! was led astray least often, and that is the real one if it is there.

use super::local::Locals;
use super::{Run, Scratch};
use crate::divergence::divergent_blocks;
use crate::ir::{Block, BlockId, Program};
use crate::registers::{BATCH_VECTORS, ROW_WORDS};
use crate::vector::Stored;
use crate::{BATCH_LANES, LaneMask, VECTOR_LANES};
use std::collections::BTreeMap;
use std::ops::Range;

/// Roughly the nanoseconds that following the lanes of one visit takes on the host.
const VISIT_WORK: u64 = 500;
/// Likewise for copying one word of a vector.
const COPY_WORK: u64 = 4;

/// For each block, whether it leads to a derivative before all lanes meet again. Empty if none does.
pub(super) fn borrowing_blocks(program: &Program) -> Vec<bool> {
    if !program.whole_quads || !program.blocks.iter().any(Block::needs_helpers) {
        return Vec::new();
    }
    let mut predecessors = vec![Vec::new(); program.blocks.len()];
    for (at, block) in program.blocks.iter().enumerate() {
        block.exit.targets(at as BlockId).for_each(|to| predecessors[to as usize].push(at));
    }
    let divergent = divergent_blocks(program);
    let mut borrowing = vec![false; divergent.len()];
    let mut pending: Vec<_> =
        (0..divergent.len()).filter(|&at| program.blocks[at].needs_helpers()).collect();
    while let Some(at) = pending.pop() {
        if divergent[at] && !std::mem::replace(&mut borrowing[at], true) {
            pending.extend(&predecessors[at]);
        }
    }
    if borrowing.contains(&true) { borrowing } else { Vec::new() }
}

/// Real lanes and stand-ins that move together.
#[derive(Clone, Debug)]
struct Party {
    lanes: LaneMask,
    real: LaneMask,
    /// For each lane, the branches that it took against its own condition.
    detours: [u32; BATCH_LANES],
}

impl Default for Party {
    fn default() -> Self {
        Self { lanes: LaneMask::NONE, real: LaneMask::NONE, detours: [0; _] }
    }
}

impl Party {
    /// Those that go along an edge which the `willing` lanes chose.
    fn along(&self, willing: LaneMask, running: LaneMask, borrows: bool) -> Option<Self> {
        let real = self.real & willing & running;
        (!real.is_empty()).then(|| {
            let lanes = if borrows { real.whole_quads() & self.lanes & running } else { real };
            let mut party = Self { lanes, real, detours: self.detours };
            for lane in (lanes & !willing).lanes() {
                party.detours[lane] = party.detours[lane].saturating_add(1);
            }
            party
        })
    }

    /// Takes in the lanes of `other` that it lacks, or whose detours `beat` its own. Returns those.
    fn admit(&mut self, other: &Self, beat: fn(&u32, &u32) -> bool) -> LaneMask {
        let mut admitted = other.lanes & !self.lanes;
        for lane in (other.lanes & self.lanes).lanes() {
            admitted.add_group(lane, 1, beat(&other.detours[lane], &self.detours[lane]).into());
        }
        admitted.lanes().for_each(|lane| self.detours[lane] = other.detours[lane]);
        (self.lanes, self.real) = (self.lanes | other.lanes, self.real | other.real);
        admitted
    }
}

/// A party that waits at a block.
#[derive(Debug, Default)]
struct Parked {
    party: Party,
    /// For each vector with one of its lanes, the registers and then the private memory.
    values: [Vec<Stored>; BATCH_VECTORS],
}

/// The parties of a batch.
#[derive(Debug, Default)]
pub(super) struct Lender {
    /// The one whose values are in the register file.
    present: Party,
    /// The ways out of the block that it ran, and the lanes that chose each.
    edges: Vec<(BlockId, LaneMask)>,
    parked: BTreeMap<BlockId, Parked>,
}

impl Lender {
    pub fn start(&mut self, lanes: LaneMask) {
        self.present = Party { lanes, real: lanes, ..Party::default() };
        self.edges = vec![(0, lanes)];
        self.parked.clear();
    }

    /// Notes which lanes, real or not, chose a way out of their block.
    #[inline]
    pub fn head_for(&mut self, target: BlockId, willing: LaneMask) {
        self.edges.push((target, willing));
    }
}

/// Puts the values of all who run `block` in place, and returns the stand-ins among them.
#[inline(never)]
pub(super) fn enter(run: &mut Run, block: BlockId, running: LaneMask, work: &mut u64) -> LaneMask {
    let (Scratch { lender, locals, .. }, program) = (&mut *run.scratch, run.executable.program());
    let rows = program.inputs.len()..program.inputs.len() + program.register_count as usize;
    let mut values = Values { words: run.words, rows, locals, work };
    *values.work += VISIT_WORK;
    let mut staying = None;
    for (target, willing) in lender.edges.drain(..) {
        let borrows = run.executable.borrowing[target as usize];
        let Some(party) = lender.present.along(willing, running, borrows) else { continue };
        if target == block && staying.is_none() {
            staying = Some(party);
        } else {
            // Of equals the first to arrive stays, so it is the same whatever else is in the batch.
            let parked = lender.parked.entry(target).or_default();
            let lanes = parked.party.admit(&party, u32::lt);
            values.copy(lanes, parked, |place, saved| *saved = *place);
        }
    }
    lender.present = staying.unwrap_or_default();
    if let Some(mut parked) = lender.parked.remove(&block) {
        let lanes = lender.present.admit(&parked.party, u32::le);
        values.copy(lanes, &mut parked, |place, saved| *place = *saved);
    }
    lender.present.lanes & running & !lender.present.real
}

/// All that the lanes of the present party can change.
struct Values<'a> {
    words: &'a mut [u32],
    rows: Range<usize>,
    locals: &'a mut Locals,
    work: &'a mut u64,
}

impl Values<'_> {
    /// Calls `copy` with each word of `lanes`, and its place in `parked`.
    fn copy(&mut self, lanes: LaneMask, parked: &mut Parked, copy: impl Fn(&mut u32, &mut u32)) {
        for (vector, saved) in parked.values.iter_mut().enumerate() {
            let bits = lanes.group(vector, VECTOR_LANES) as u16;
            if bits == 0 {
                continue;
            }
            let locals = self.locals.of_vector(vector);
            saved.resize(self.rows.len() + locals.len(), Stored::default());
            *self.work += COPY_WORK * saved.len() as u64;
            let rows = self.words.chunks_mut(ROW_WORDS).take(self.rows.end).skip(self.rows.start);
            let registers = rows.map(|row| &mut row[vector * VECTOR_LANES..][..VECTOR_LANES]);
            let places = registers.chain(locals.iter_mut().map(|word| &mut word.0[..]));
            for (place, saved) in places.zip(saved) {
                for lane in (0..VECTOR_LANES).filter(|lane| bits >> lane & 1 == 1) {
                    copy(&mut place[lane], &mut saved.0[lane]);
                }
            }
        }
    }
}
