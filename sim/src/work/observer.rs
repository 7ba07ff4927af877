//! The one interface through which probes watch the units.

use super::TileQuads;
use crate::engine::{BusyObserver, Cycle, Time};
use crate::work::in_flight::{Packed, PackedWork, WarpBatch};
use crate::work::screen::Run;
use fragsim_shader::Lanes;
use std::ops::Range;

/// The stage that took samples from some work.
#[derive(Clone, Copy)]
pub enum Culler {
    HiZ,
    HiddenSurface,
}

/// Is told what becomes of fragments and warps. It changes no result. Draws are numbered through
/// the frame, and units by their wakers.
pub trait Observer: BusyObserver {
    /// The rasterizer has found some work.
    fn rasterized(&self, now: Cycle, work: &TileQuads);

    /// A stage has left the work only its present coverage, less the `rejected` quads.
    fn culled(&self, work: &TileQuads, rejected: u64, by: Culler);

    /// The early stage is done with some work, which ends there if its draw has no shader.
    fn tested_early(&self, work: &TileQuads);

    /// A batch is about to be executed, and may be told what to watch.
    fn before_batch(&self, batch: &mut WarpBatch, packed: &PackedWork);

    fn after_batch(&self, batch: &WarpBatch, packed: &PackedWork, inputs: &[Lanes]);

    /// The shader has left a run only its present coverage, of the lanes that `were_live`.
    fn discarded(&self, work: &Packed, run: Run, were_live: u64);

    /// A batch's warps have passed all tests with their present coverage.
    fn written(&self, batch: &WarpBatch, packed: &PackedWork);

    /// A scheduler has issued at some moment, and the draw's lane slots and live lanes now stand
    /// at `lanes`.
    fn issued(&self, draw: usize, at: Time, lanes: [u64; 2]);

    /// A fragment warp that was launched with `fragments` live lanes has ended.
    fn warp(&self, scheduler: usize, draw: usize, span: Range<Time>, fragments: u32);

    /// DRAM has moved some bytes.
    fn transferred(&self, at: Time, bytes: u64, is_write: bool);
}
