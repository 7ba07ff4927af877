//! What one batch did, for the timing model to play back.

use crate::ir::BlockId;
use crate::{LaneMask, Watch};
use std::ops::Range;

/// The path of one batch. What it says of a warp does not depend on the batch's other warps.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// Each block that ran, in order. A warp took part if any of its lanes was active.
    pub visits: Vec<Visit>,
    /// What [`Visit::state`] indexes. Visits share entries, so that a long loop stays small.
    pub states: Vec<LaneState>,
    /// For each visit, for each instruction of its block that
    /// [accesses memory](crate::ir::Op::accesses_memory), one entry for each warp of the batch.
    pub footprints: Vec<Footprint>,
    /// What [`Footprint::lines`] indexes: addresses divided by the cache line size.
    pub lines: Vec<u32>,
    /// For each visit, for each of its block's [predicated runs](crate::ir::Block::predicated_runs),
    /// the lanes that fail a guard. It is defined in the active and borrowed lanes.
    pub predicated_off: Vec<LaneMask>,
    /// Each discard that [ended the invocation](crate::ir::Exit::Discard) of more lanes, in order.
    pub terminations: Vec<Termination>,
    /// The live lanes that were not discarded.
    pub survivors: LaneMask,
    /// Set before a run, to have more noted.
    pub watch: Option<Watch>,
}

/// One run of one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Visit {
    /// The block.
    pub block: BlockId,
    /// An index into [`Record::states`].
    pub state: u32,
    /// Where its entries of [`Record::predicated_off`] start.
    pub predicated_off: u32,
}

/// Lanes that stopped as far as the language is concerned, even if they go on as helpers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Termination {
    /// An index into [`Record::visits`]: the one that ended with the discard.
    pub visit: usize,
    /// Helpers included. No lane is in two terminations.
    pub lanes: LaneMask,
}

/// What each lane was doing during a visit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaneState {
    /// Lanes that ran the block, helpers included.
    pub active: LaneMask,
    /// Running lanes that wait elsewhere, but also ran the block as helpers for the active lanes of
    /// their quad. Only [whole quads](crate::ir::Program::whole_quads) borrow any.
    pub borrowed: LaneMask,
    /// Lanes that were launched and have not been stopped, whether here or waiting elsewhere.
    pub running: LaneMask,
    /// Lanes that stand for a real fragment or vertex: launched live, and not discarded so far.
    pub live: LaneMask,
}

/// What one memory instruction of one warp asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The distinct cache lines that its active and borrowed lanes touched, in an order that
    /// depends only on the warp.
    pub lines: Range<u32>,
    /// Quads with an active lane.
    pub quads: u16,
    /// Bilinear filter passes, summed over those quads: one for each level of each anisotropic
    /// probe, for each level or set of gradients among the quad's active lanes, times any
    /// [diagonal cost](crate::FilterRules::diagonal_cost). A buffer access takes one.
    pub quad_passes: u16,
}
