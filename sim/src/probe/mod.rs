//! Observations of a run beside its counters. A probe changes no result.
//!
//! Stages tell [`Probes`] what became of fragments, and the [`Recorder`] when they worked. Both are
//! absent unless asked for, and their code stays out of line, so a plain run pays only a branch.

mod maps;
mod outline;
mod pixel;
mod profile;
mod quad;
mod recorder;
mod samples;

pub use maps::PixelMap;
pub use outline::Outlines;
pub use profile::{LineProfile, Lines, ShaderProfile};
pub use quad::{Fate, Invocation, LaneTrace, QuadTrace, QuadValues, Role, Scalar};
pub use recorder::{Recorder, Stretch, Track};
pub use samples::{MOST_INTERVALS, Sampler, Samples, Series};

use crate::engine::{Cycle, Payload};
use crate::gpu::PassResult;
use crate::units::Config;
use crate::units::cores::Path;
use crate::work::in_flight::{Packed, PackedWork, Span, WarpBatch};
use crate::work::screen::{Grid, Run};
use crate::work::{DrawState, TileQuads};
use fragsim_shader::{Lanes, Watch};
use maps::{Maps, WarpCost};
use pixel::Follower;
use profile::Profile;
use std::cell::RefCell;
use std::ops::Range;

/// What to observe. All is off by default.
#[derive(Clone, Debug, Default)]
pub struct Probe {
    /// Fills each pass's `maps`, and each draw's `pixels`.
    pub maps: bool,
    /// Keeps `maps` to these render passes, counted from 0.
    pub mapped_passes: Option<Vec<usize>>,
    /// Fills each pass's `shaders`.
    pub profile: bool,
    /// Fills each pass's `quads`, for the pixel at this x and y.
    pub pixel: Option<[u32; 2]>,
    /// Fills the frame's `timeline`, for these cycles of the frame.
    pub timeline: Option<Range<u64>>,
    /// Fills the frame's `samples`, for intervals of this many cycles.
    pub sample_cycles: Option<u64>,
}

impl Probe {
    /// What to observe in the render pass of this index.
    pub(crate) fn of_pass(&self, index: usize) -> Self {
        let is_chosen = self.mapped_passes.as_ref().is_none_or(|passes| passes.contains(&index));
        Self { maps: self.maps && is_chosen, ..self.clone() }
    }
}

/// The probes of one pass.
pub struct Probes<'a> {
    config: &'a Config,
    draws: &'a [DrawState<'a>],
    maps: Option<RefCell<Maps>>,
    profile: Option<RefCell<Profile>>,
    pixel: Option<RefCell<Follower>>,
}

impl<'a> Probes<'a> {
    /// `None` if nothing is asked of a pass. `start` is its first cycle in the frame.
    pub fn new(
        probe: &Probe,
        config: &'a Config,
        draws: &'a [DrawState<'a>],
        grid: Grid,
        start: Cycle,
    ) -> Option<Self> {
        let pixel = probe.pixel.and_then(|pixel| Follower::new(pixel, grid, start));
        (probe.maps || probe.profile || pixel.is_some()).then(|| Self {
            config,
            draws,
            maps: probe.maps.then(|| Maps::new(grid, draws.len()).into()),
            profile: probe.profile.then(|| Profile::new(draws).into()),
            pixel: pixel.map(RefCell::new),
        })
    }

    /// The rasterizer has found some work.
    #[inline(never)]
    pub fn rasterized(&self, now: Cycle, work: &TileQuads) {
        self.pixel.iter().for_each(|pixel| pixel.borrow_mut().rasterized(now, work));
    }

    /// A stage has left the work only its present coverage, less the `rejected` quads.
    #[inline(never)]
    pub fn culled(&self, work: &TileQuads, rejected: u64, fate: Fate) {
        self.pixel.iter().for_each(|pixel| pixel.borrow_mut().culled(work, rejected, fate));
    }

    /// The early stage is done with some work, which ends there if its draw has no shader.
    #[inline(never)]
    pub fn tested_early(&self, work: &TileQuads) {
        self.culled(work, 0, Fate::CulledEarly);
        if self.draws[work.draw()].fragment.is_none() {
            self.culled(work, u64::MAX, Fate::PassedWithoutShader);
            self.maps.iter().for_each(|maps| maps.borrow_mut().passed_without_shader(work));
        }
    }

    /// Tells the executor what to watch in a batch.
    #[inline(never)]
    pub fn before_batch(&self, batch: &mut WarpBatch, packed: &PackedWork) {
        let mut quads = 0;
        if let Some(pixel) = &self.pixel {
            for span in &batch.joined {
                let found = pixel.borrow().place_in(&packed[span], span.quads);
                quads |= found.map_or(0, |place| 1 << (span.lane() / 4 + place));
            }
        }
        batch.record.watch = Watch::new(self.maps.is_some(), quads);
    }

    /// A batch has been executed.
    #[inline(never)]
    pub fn after_batch(&self, batch: &WarpBatch, packed: &PackedWork, inputs: &[Lanes]) {
        let (mut path, mut cost) = (Path::default(), WarpCost::default());
        let mut profile = self.profile.as_ref().map(RefCell::borrow_mut);
        let code = self.draws[batch.draw].fragment().code;
        for (index, spans) in batch.spans_by_warp().enumerate() {
            path.restart(index, spans.iter().map(Span::count).sum());
            path.replay(&batch.record, code, &self.config.reconvergence, |block, lanes, off| {
                if let Some(profile) = &mut profile {
                    profile.visit(batch.draw, block, &lanes, off);
                }
                cost.visit(&code.schedule.blocks[block as usize], lanes.diverged(), off);
            });
            match &self.maps {
                Some(maps) => maps.borrow_mut().launched(batch.draw, spans, packed, &mut cost),
                None => cost.clear(),
            }
        }
        if let Some(pixel) = &self.pixel {
            for span in &batch.joined {
                pixel.borrow_mut().launched(&packed[span], span, code.program(), inputs, batch);
            }
        }
    }

    /// The shader has left a run only its present coverage, of the lanes that `were_live`.
    #[inline(never)]
    pub fn discarded(&self, work: &Packed, run: Run, were_live: u64) {
        self.maps.iter().for_each(|maps| maps.borrow_mut().discarded(work, run, were_live));
        self.pixel
            .iter()
            .for_each(|pixel| pixel.borrow_mut().removed(work, run.quads(), Fate::Discarded));
    }

    /// A batch's warps have passed all tests with their present coverage.
    #[inline(never)]
    pub fn written(&self, batch: &WarpBatch, packed: &PackedWork) {
        self.maps.iter().for_each(|maps| maps.borrow_mut().written(batch, packed));
        if let Some(pixel) = &self.pixel {
            let is_opaque = self.draws[batch.draw].plan.is_opaque;
            for span in &batch.joined {
                pixel.borrow_mut().written(&packed[span], span.quads, is_opaque);
            }
        }
    }

    /// Adds what was seen to the pass's result.
    pub fn report(self, result: &mut PassResult) {
        let schedulers = self.config.core.all_schedulers();
        if let Some(maps) = self.maps {
            maps.into_inner().report(schedulers, result);
        }
        if let Some(profile) = self.profile {
            result.shaders = profile.into_inner().report(self.draws, schedulers);
        }
        if let Some(pixel) = self.pixel {
            result.quads = pixel.into_inner().report();
        }
    }
}
