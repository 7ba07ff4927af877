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
pub use profile::{LineProfile, ShaderProfile};
pub use quad::{Fate, Invocation, LaneTrace, QuadTrace, QuadValues, Role, Scalar};
pub use recorder::{Recorder, Stretch, Track};
pub use samples::{Samples, Series};

use crate::cores::{Path, Shaded};
use crate::draw_state::DrawState;
use crate::engine::{Cycle, Link, Load};
use crate::message::{Message, Span, TileQuads, Warp, WarpMessage};
use crate::screen::Grid;
use crate::{Config, PassResult};
use fragsim_shader::{Lanes, Record, Watch};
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

/// The first `count` warps of a queue.
fn first_warps(queue: &mut Link<WarpMessage>, count: usize) -> impl Iterator<Item = &Warp> {
    queue.messages_mut().take(count).map_while(|message| match message {
        Message::Work(warp) => Some(&**warp),
        Message::Mark(_) => None,
    })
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

    /// Tells the executor what to watch in the batch that the queue's first `warps` make.
    #[inline(never)]
    pub fn before_batch(&self, queue: &mut Link<WarpMessage>, warps: usize, record: &mut Record) {
        let mut quads = 0;
        if let Some(pixel) = &self.pixel {
            for (index, warp) in first_warps(queue, warps).enumerate() {
                let first_lane = index * self.draws[warp.draw].warp_width() as usize;
                quads |= pixel.borrow().quads_in(warp) << (first_lane / 4);
            }
        }
        record.watch = Watch::new(self.maps.is_some(), quads);
    }

    /// The queue's first warps have been executed as one batch.
    #[inline(never)]
    pub fn after_batch(&self, queue: &mut Link<WarpMessage>, shaded: &Shaded, inputs: &[Lanes]) {
        let (mut path, mut cost) = (Path::default(), WarpCost::default());
        let mut profile = self.profile.as_ref().map(RefCell::borrow_mut);
        for (index, warp) in first_warps(queue, shaded.warps).enumerate() {
            let state = &self.draws[warp.draw];
            let code = state.fragment().code;
            path.restart(index, warp.occupied());
            path.replay(&shaded.record, code, &self.config.reconvergence, |block, lanes| {
                if let Some(profile) = &mut profile {
                    profile.visit(warp.draw, block, &lanes);
                }
                cost.visit(&code.schedule.blocks[block as usize], lanes.diverged());
            });
            match &self.maps {
                Some(maps) => maps.borrow_mut().launched(warp, &mut cost),
                None => cost.clear(),
            }
            if let Some(pixel) = &self.pixel {
                pixel.borrow_mut().launched(warp, code.program(), inputs);
            }
        }
    }

    /// The shader has left a span only its present coverage, of the lanes that `were_live`.
    #[inline(never)]
    pub fn discarded(&self, span: &Span, were_live: u16) {
        self.maps.iter().for_each(|maps| maps.borrow_mut().discarded(span, were_live));
        self.pixel.iter().for_each(|pixel| pixel.borrow_mut().removed(span, Fate::Discarded));
    }

    /// A warp has passed all tests with its present coverage.
    #[inline(never)]
    pub fn written(&self, warp: &Warp) {
        self.maps.iter().for_each(|maps| maps.borrow_mut().written(warp));
        if let Some(pixel) = &self.pixel {
            let is_opaque = self.draws[warp.draw].plan.is_opaque;
            warp.spans.iter().for_each(|span| pixel.borrow_mut().written(span, is_opaque));
        }
    }

    /// Adds what was seen to the pass's result.
    pub fn report(self, result: &mut PassResult) {
        let schedulers = self.config.core.count.get() * self.config.core.schedulers();
        if let Some(maps) = self.maps {
            maps.into_inner().report(schedulers, result);
        }
        if let Some(profile) = self.profile {
            result.shaders = profile.into_inner().report(self.draws, self.config, schedulers);
        }
        if let Some(pixel) = self.pixel {
            result.quads = pixel.into_inner().report();
        }
    }
}
