//! The depth and stencil test itself, which the early and late stages share.

use super::{DepthBuffer, Side, Tile};
use crate::engine::{Cycle, set_bits};
use crate::work::Tests;
use fearless_simd::{f32x16, prelude::*};
use fragsim_shader::VECTOR_LANES;
use fragsim_trace::{StencilFace, StencilOp};

/// One sample of up to 16 lanes of a tile, on its way to the tests.
pub struct TestedSamples<'a, S: Simd> {
    pub now: Cycle,
    pub tile: Tile,
    /// Where the first lane's sample lies in the buffer.
    pub index: usize,
    pub lanes: u16,
    pub depth: f32x16<S>,
    pub faces_front: bool,
    /// Each lane's exported stencil reference.
    pub references: Option<&'a [u32]>,
}

/// The lanes that passed, and those whose depth or stencil was stored.
#[derive(Clone, Copy)]
pub struct TestOutcome {
    pub passed: u16,
    pub written: u16,
}

const UNCHANGED: Cycle = Cycle::MAX;

/// The depth buffer of a pass, and what has changed in it since Hi-Z last looked.
pub struct DepthUnit {
    pub buffer: DepthBuffer,

    /// By tile, then by [`Side`]: the cycle of the first write since it was marked as seen.
    changed: Vec<[Cycle; 2]>,
}

impl DepthUnit {
    pub fn new(buffer: DepthBuffer) -> Self {
        let (cleared_to, tiles) = (buffer.cleared_to, buffer.grid.tiles());
        Self { buffer, changed: vec![[if cleared_to.is_some() { UNCHANGED } else { 0 }; 2]; tiles] }
    }

    /// When a tile's depth first changed since it was marked as seen from this side, if it has.
    #[inline]
    pub fn changed_at(&self, tile: Tile, side: Side) -> Option<Cycle> {
        Some(self.changed[tile.index as usize][side as usize]).filter(|&cycle| cycle != UNCHANGED)
    }

    #[inline]
    pub fn mark_seen(&mut self, tile: Tile, side: Side) {
        self.changed[tile.index as usize][side as usize] = UNCHANGED;
    }

    /// Tests some samples and, if `update` is set, stores the results.
    #[inline(always)]
    pub fn test<S: Simd>(
        &mut self,
        tests: &Tests,
        samples: &TestedSamples<S>,
        update: bool,
    ) -> TestOutcome {
        let mut outcome = TestOutcome { passed: samples.lanes, written: 0 };
        if let Some(depth) = tests.depth {
            outcome.passed &= self.buffer.test(depth, samples.index, samples.depth);
        }
        if let Some(stencil) = &tests.stencil {
            let face = if samples.faces_front { &stencil.front } else { &stencil.back };
            let stored = &mut self.buffer.stencil[samples.index..][..VECTOR_LANES];
            outcome = test_stencil(
                face,
                stored,
                samples.references,
                samples.lanes,
                outcome.passed,
                update,
            );
        }
        if update && tests.writes_depth() && outcome.passed != 0 {
            self.buffer.write(samples.index, samples.depth, outcome.passed);
            let changed = &mut self.changed[samples.tile.index as usize];
            *changed = changed.map(|first| first.min(samples.now));
            outcome.written |= outcome.passed;
        }
        outcome
    }
}

fn test_stencil(
    face: &StencilFace,
    stored: &mut [u8],
    references: Option<&[u32]>,
    lanes: u16,
    passed_depth: u16,
    update: bool,
) -> TestOutcome {
    let mut outcome = TestOutcome { passed: 0, written: 0 };
    for lane in set_bits(lanes.into()) {
        let (reference, value) =
            (references.map_or(face.reference, |exported| exported[lane] as u8), stored[lane]);
        let op = if !face.test.passes(reference & face.compare_mask, value & face.compare_mask) {
            face.fail
        } else if passed_depth >> lane & 1 == 0 {
            face.depth_fail
        } else {
            outcome.passed |= 1 << lane;
            face.pass
        };
        let result = match op {
            StencilOp::Keep => continue,
            StencilOp::Zero => 0,
            StencilOp::Replace => reference,
            StencilOp::IncrementClamp => value.saturating_add(1),
            StencilOp::DecrementClamp => value.saturating_sub(1),
            StencilOp::Invert => !value,
            StencilOp::IncrementWrap => value.wrapping_add(1),
            StencilOp::DecrementWrap => value.wrapping_sub(1),
        };
        if update && face.write_mask != 0 {
            stored[lane] = result & face.write_mask | value & !face.write_mask;
            outcome.written |= 1 << lane;
        }
    }
    outcome
}
