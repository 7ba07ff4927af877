//! Finds the derivatives and implicit-LOD fetches of a draw that ran in non-uniform control flow.
//!
//! A lane whose invocation the language has ended counts as absent, even if it runs on as a
//! helper. A quad with no live lane left is never at fault for what it then skips or runs.

mod agreement;
mod sites;
mod turns;

use crate::ir::{Program, SourceLine};
use crate::{BATCH_LANES, LaneMask, Record};
use agreement::{Agreement, Arrivals};
use sites::Sites;
use std::collections::BTreeMap;
use turns::Turns;

/// What went wrong in one draw.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DerivativeReport {
    /// In source order, at most one for each line and operation.
    pub warnings: Vec<DerivativeWarning>,
    /// Helper lanes, discarded ones included, that reached a store or an atomic. Each counts once.
    pub helper_side_effects: u64,
}

/// An operation that not all lanes of some scope ran together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DerivativeWarning {
    /// Where it is.
    pub source: SourceLine,
    /// What it is.
    pub operation: DerivativeOperation,
    /// The narrowest scope broken.
    pub scope: DerivativeScope,
    /// Whether a lane had terminated before it where that scope was broken.
    pub after_terminate: bool,
    /// How often a quad ran it with a lane missing. Zero for the wider scopes. Operations of one line
    /// that run straight after one another count as one.
    pub quads: u64,
}

/// An operation that reads the other lanes of its quad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DerivativeOperation {
    /// `dFdx`, `dFdy` or `fwidth`.
    Derivative,
    /// A fetch that picks its mip level from the quad.
    ImplicitLod,
}

/// A set of lanes that should agree, narrowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DerivativeScope {
    /// The value is really wrong, unless the GPU keeps quads whole.
    Quad,
    /// Undefined in Vulkan and SPIR-V.
    Primitive,
    /// Undefined under GLSL's wording.
    Draw,
}

/// Reads the records of one draw. Its report depends on neither their size nor their order.
#[derive(Clone, Debug)]
pub struct DerivativeChecker {
    sites: Sites,
    turns: Turns,
    /// Parallel to [`Sites::list`].
    tallies: Vec<Tally>,
    agreement: Agreement,
    /// For each block, whether it has a store or an atomic. Empty if none has.
    stores: Vec<bool>,
    helper_side_effects: u64,
}

/// What the quads did at one site.
#[derive(Clone, Debug)]
struct Tally {
    partial_quads: u64,
    partial_after_terminate: bool,
    /// For each quad of the batch, the sum of the keys of the loop turns in which it arrived.
    sums: [u64; BATCH_LANES / 4],
    /// Quads that keep arriving together, and what their sums still lack.
    unsettled: (LaneMask, u64),
}

impl Tally {
    fn arrive(&mut self, quads: LaneMask, key: u64) {
        if quads != self.unsettled.0 {
            let (earlier, sum) = std::mem::replace(&mut self.unsettled, (quads, 0));
            earlier.quads().for_each(|quad| self.sums[quad] = self.sums[quad].wrapping_add(sum));
        }
        self.unsettled.1 = self.unsettled.1.wrapping_add(key);
    }
}

impl DerivativeChecker {
    /// Prepares for one draw. A clone of an unused checker serves another.
    pub fn new(program: &Program) -> Self {
        let sites = Sites::new(program);
        let tally = Tally {
            partial_quads: 0,
            partial_after_terminate: false,
            sums: [0; _],
            unsettled: Default::default(),
        };
        let blocks = program.blocks.iter();
        let stores: Vec<_> =
            blocks.map(|block| block.instructions.iter().any(|i| i.op.has_side_effect())).collect();
        Self {
            turns: Turns::new(program),
            tallies: vec![tally; sites.list.len()],
            agreement: Agreement::new(sites.list.len()),
            sites,
            stores: if stores.contains(&true) { stores } else { Vec::new() },
            helper_side_effects: 0,
        }
    }

    /// Whether no record of this program can give it anything to report, so none need be observed.
    pub fn is_idle(&self) -> bool {
        self.tallies.is_empty() && self.stores.is_empty()
    }

    /// Takes in one batch, with its [launched](crate::Batch::running) lanes and a number that
    /// identifies the primitive of each of its quads.
    ///
    /// # Panics
    /// If the record is of another program, or `primitives` ends before the last launched quad.
    pub fn observe(&mut self, record: &Record, launched: LaneMask, primitives: &[u64]) {
        if !self.stores.is_empty() {
            let visits = record.visits.iter().filter(|visit| self.stores[visit.block as usize]);
            let states = visits.map(|visit| &record.states[visit.state as usize]);
            let helpers = states.fold(LaneMask::NONE, |all, at| all | at.active & !at.live);
            self.helper_side_effects += u64::from(helpers.count());
        }
        if !self.tallies.is_empty() {
            let dead_quads = self.follow(record, launched);
            self.compare(record, launched, primitives, &dead_quads);
        }
    }

    /// Tallies the arrivals of a batch, and returns each discard that left quads with no live lane.
    fn follow(&mut self, record: &Record, launched: LaneMask) -> Vec<(u32, LaneMask)> {
        self.turns.restart();
        let (mut dead_quads, mut living) = (Vec::new(), launched.whole_quads());
        let (mut terminated, mut past) = (LaneMask::NONE, 0);
        for (index, visit) in record.visits.iter().enumerate() {
            let key = self.turns.enter(visit.block);
            let state = &record.states[visit.state as usize];
            for at in self.sites.in_block(visit.block) {
                let (site, tally) = (&self.sites.list[at], &mut self.tallies[at]);
                let gone = terminated & !site.yet_to_terminate(record, index, past);
                let present = state.active & living & !gone;
                let missing = present.whole_quads() & launched & !present;
                tally.partial_quads += u64::from(missing.whole_quads().count() / 4);
                tally.partial_after_terminate |= !(missing & gone).is_empty();
                tally.arrive(present.whole_quads(), key);
            }
            if let Some(next) = record.terminations.get(past).filter(|next| next.visit == index) {
                (terminated, past) = (terminated | next.lanes, past + 1);
            }
            if self.sites.discards(visit.block) {
                let after = record.visits.get(index + 1);
                let live =
                    after.map_or(record.survivors, |to| record.states[to.state as usize].live);
                let dead = living & !live.whole_quads();
                dead_quads.extend((!dead.is_empty()).then_some((visit.block, dead)));
                living = living & !dead;
            }
        }
        dead_quads
    }

    /// Compares the quads of a batch with the others of their primitives and of the draw.
    fn compare(
        &mut self,
        record: &Record,
        launched: LaneMask,
        primitives: &[u64],
        dead_quads: &[(u32, LaneMask)],
    ) {
        // For each site still in question, the quads with a terminated lane, and those excused.
        let mut open = Vec::new();
        for (at, (site, tally)) in self.sites.list.iter().zip(&mut self.tallies).enumerate() {
            if tally.partial_quads > 0 {
                continue;
            }
            tally.arrive(LaneMask::NONE, 0);
            let (mut terminated, mut excused) = (LaneMask::NONE, LaneMask::NONE);
            for each in &record.terminations {
                if site.follows(record.visits[each.visit].block) {
                    terminated = terminated | each.lanes.whole_quads();
                }
            }
            for &(_, quads) in dead_quads.iter().filter(|(block, _)| *block < site.outer_loop.end) {
                excused = excused | quads & !terminated;
            }
            open.push((at, terminated, excused));
        }
        if open.is_empty() {
            return;
        }
        for quad in launched.quads() {
            self.agreement.open(primitives[quad]);
            for (at, terminated, excused) in &open {
                let sum = std::mem::take(&mut self.tallies[*at].sums[quad]);
                if excused.group(quad, 4) == 0 {
                    self.agreement.add(*at, Arrivals::of(sum, terminated.group(quad, 4) != 0));
                }
            }
        }
    }

    /// Ends the draw.
    pub fn finish(self) -> DerivativeReport {
        let mut lines = BTreeMap::new();
        let wider = self.agreement.finish();
        for ((site, tally), wider) in self.sites.list.iter().zip(&self.tallies).zip(wider) {
            let quads = tally.partial_quads;
            let in_quad =
                (quads > 0).then_some((DerivativeScope::Quad, tally.partial_after_terminate));
            let Some((scope, after_terminate)) = in_quad.or(wider) else { continue };
            for &(source, operation) in &site.operations {
                let found = DerivativeWarning { source, operation, scope, after_terminate, quads };
                let merge = |known: &mut DerivativeWarning| {
                    if scope < known.scope {
                        *known = found;
                    } else if scope == known.scope {
                        known.after_terminate |= after_terminate;
                        known.quads += quads;
                    }
                };
                lines.entry((source, operation)).and_modify(merge).or_insert(found);
            }
        }
        let warnings = lines.into_values().collect();
        DerivativeReport { warnings, helper_side_effects: self.helper_side_effects }
    }
}
