//! Wires the stages together and runs them. This is the only file that knows them all.

use super::{Options, Shared};
use crate::engine::{Cycle, EventQueue, Link, LinkConfig, Payload, Signal, SimError, Waker};
use crate::memory::{DramCounters, L2Counters};
use crate::stats::{Counter, CounterSet, Stats};
use crate::units::Config;
use crate::units::cores::scheduling::SchedulingPolicy;
use crate::units::cores::{
    AttributeSetupCounters, CoreCounters, Cores, CrossbarCounters, Findings, LaneCounters,
    ReconvergenceCounters, ShadingCounters, TextureCounters,
};
use crate::units::front_end::{
    Binner, BinnerCounters, ChunkSource, CommandProcessor, Geometry, GeometryCounters, Setup,
    SetupCounters, StartDraw, Triangles, VertexWork,
};
use crate::units::partition::backend::{PixelPathCounters, PixelReadCounters};
use crate::units::partition::hidden_surface::{HiddenSurface, HiddenSurfaceCounters};
use crate::units::partition::hiz::{HiZ, HiZCounters};
use crate::units::partition::packer::policy::PackingPolicy;
use crate::units::partition::packer::{Packer, PackerCounters};
use crate::units::partition::rop::{Rop, RopCounters, VisibilityCounters};
use crate::units::partition::{
    CoarseRaster, CoarseRasterCounters, EarlyDepth, EarlyDepthCounters, FineRaster,
    FineRasterCounters, LateDepth, LateDepthCounters, Merger, MergerCounters, TileMemoryCounters,
};
use crate::work::geometry::Placed;
use crate::work::screen::{DepthCounters, set_bits};
use crate::work::{Message, TileMessage, WarpMessage};
use fearless_simd::Simd;
use fearless_simd_macros::simd;

/// Gives each stage a number on the agenda, and lists their names.
macro_rules! stages {
    ($($number:ident: $name:expr,)+) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "it numbers constants")]
        enum Order { $($number,)+ FIRST_SCHEDULER }
        $(const $number: usize = Order::$number as usize;)+
        const FIRST_SCHEDULER: usize = Order::FIRST_SCHEDULER as usize;

        /// The stages' names, by their numbers.
        pub const STAGES: [&str; FIRST_SCHEDULER] = [$($name),+];
    };
}

// In the order in which the stages of one cycle tick.
stages! {
    COMMAND: CommandProcessor::NAME,
    GEOMETRY: Geometry::NAME,
    SETUP: Setup::NAME,
    BINNER: Binner::NAME,
    COARSE_RASTER: CoarseRaster::NAME,
    HIZ: HiZ::NAME,
    FINE_RASTER: FineRaster::NAME,
    EARLY_DEPTH: EarlyDepth::NAME,
    HIDDEN_SURFACE: HiddenSurface::NAME,
    MERGER: Merger::NAME,
    PACKER: Packer::NAME,
    DISPATCH: Cores::DISPATCHER,
    LATE_DEPTH: LateDepth::NAME,
    ROP: Rop::NAME,
}

/// Every stage's counters, in pipeline order.
#[rustfmt::skip]
pub fn stage_counters() -> Vec<Counter> {
    let time = |stage: &str| Counter::of_activity(stage);
    [
        &time(CommandProcessor::NAME)[..],
        &time(Geometry::NAME), GeometryCounters::COUNTERS,
        &time(Setup::NAME), SetupCounters::COUNTERS,
        &time(Binner::NAME), BinnerCounters::COUNTERS,
        &time(CoarseRaster::NAME), CoarseRasterCounters::COUNTERS,
        &time(HiZ::NAME), HiZCounters::COUNTERS,
        &time(FineRaster::NAME), FineRasterCounters::COUNTERS,
        &time(EarlyDepth::NAME), EarlyDepthCounters::COUNTERS,
        &time(HiddenSurface::NAME), HiddenSurfaceCounters::COUNTERS,
        &time(Merger::NAME), MergerCounters::COUNTERS,
        &time(Packer::NAME), PackerCounters::COUNTERS, &PackingPolicy::COUNTERS.concat(),
        &time(Cores::DISPATCHER), AttributeSetupCounters::COUNTERS,
        ShadingCounters::COUNTERS, LaneCounters::COUNTERS,
        &time(Cores::NAME), CoreCounters::COUNTERS, &SchedulingPolicy::COUNTERS.concat(),
        &Cores::pipe_counters(), CrossbarCounters::COUNTERS,
        ReconvergenceCounters::COUNTERS, TextureCounters::COUNTERS,
        &time(LateDepth::NAME), LateDepthCounters::COUNTERS,
        &time(Rop::NAME), VisibilityCounters::COUNTERS, DepthCounters::COUNTERS,
        RopCounters::COUNTERS, TileMemoryCounters::COUNTERS,
        PixelReadCounters::COUNTERS, PixelPathCounters::COUNTERS,
        L2Counters::COUNTERS, DramCounters::COUNTERS,
    ]
    .concat()
}

fn sleepers(config: &Config) -> usize {
    FIRST_SCHEDULER + config.core.all_schedulers() as usize
}

/// An agenda for all stages and schedulers.
pub fn agenda(config: &Config) -> EventQueue {
    EventQueue::new(sleepers(config))
}

/// The signal by which the late test tells the early one that a draw has finished.
pub fn depth_finished(agenda: &EventQueue) -> Signal {
    Signal::new(agenda.waker(EARLY_DEPTH))
}

/// A stage and the link that feeds it.
struct Fed<Stage, Input> {
    stage: Stage,
    input: Link<Input>,
}

/// Joins each stage to the one added before it.
struct Chain<'a> {
    agenda: &'a EventQueue,
    last: usize,
    last_output: LinkConfig,
}

impl Chain<'_> {
    /// Adds the stage that `build` makes from its waker. `output` is its link to the next.
    fn add<Stage, Input: Payload>(
        &mut self,
        number: usize,
        output: LinkConfig,
        build: impl FnOnce(Waker) -> Stage,
    ) -> Fed<Stage, Input> {
        let fed = self.end(number, build);
        (self.last, self.last_output) = (number, output);
        fed
    }

    /// Likewise for a stage with no output.
    fn end<Stage, Input: Payload>(
        &self,
        number: usize,
        build: impl FnOnce(Waker) -> Stage,
    ) -> Fed<Stage, Input> {
        let input =
            Link::new(self.last_output, self.agenda.waker(self.last), self.agenda.waker(number));
        Fed { stage: build(self.agenda.waker(number)), input }
    }
}

/// The input of an optional stage if it is there, or else that of the stage after it.
#[inline(always)]
fn input_or<'a, Stage, Input>(
    optional: &'a mut Option<Fed<Stage, Input>>,
    next: &'a mut Link<Input>,
) -> &'a mut Link<Input> {
    optional.as_mut().map_or(next, |fed| &mut fed.input)
}

/// The stages of one pass.
pub struct Pipeline<'a> {
    agenda: EventQueue,
    command: CommandProcessor,
    geometry: Fed<Geometry<'a>, StartDraw>,
    setup: Fed<Setup, Message<Triangles>>,
    binner: Option<Fed<Binner, Message<Placed>>>,
    coarse_raster: Fed<CoarseRaster, Message<Placed>>,
    hiz: Fed<HiZ, TileMessage>,
    fine_raster: Fed<FineRaster, TileMessage>,
    early_depth: Fed<EarlyDepth, TileMessage>,
    hidden_surface: Option<Fed<HiddenSurface, TileMessage>>,
    merger: Option<Fed<Merger, TileMessage>>,
    packer: Fed<Packer, TileMessage>,
    cores: Fed<Cores, WarpMessage>,
    /// Its input is the reorder buffer.
    late_depth: Fed<LateDepth, WarpMessage>,
    rop: Fed<Rop, WarpMessage>,
    /// From geometry to the cores.
    vertex_work: Link<VertexWork>,
}

impl<'a> Pipeline<'a> {
    #[rustfmt::skip]
    pub fn new(agenda: EventQueue, options: &Options, shared: &Shared, chunks: ChunkSource<'a>) -> Self {
        let Config {
            command, geometry, setup, binner, coarse_raster, hiz, fine_raster, early_depth,
            hidden_surface, merger, packer, core, late_depth, rop, ..
        } = shared.config;
        let draws = shared.draws.len();
        let mut chain = Chain { agenda: &agenda, last: COMMAND, last_output: command.output() };
        let vertex_queue = LinkConfig::immediate(geometry.queued_batches);
        Self {
            command: CommandProcessor::new(command, agenda.waker(COMMAND), draws),
            geometry: chain.add(GEOMETRY, geometry.output, |waker| {
                Geometry::new(geometry, waker, shared, chunks)
            }),
            setup: chain.add(SETUP, setup.output, |waker| Setup::new(setup, waker, shared)),
            binner: binner.enabled.then(|| {
                chain.add(BINNER, binner.output, |waker| Binner::new(binner, waker, shared))
            }),
            coarse_raster: chain.add(COARSE_RASTER, coarse_raster.output, |waker| {
                CoarseRaster::new(coarse_raster, waker, shared)
            }),
            hiz: chain.add(HIZ, hiz.output, |waker| HiZ::new(hiz, waker, shared)),
            fine_raster: chain.add(FINE_RASTER, fine_raster.output, |waker| {
                FineRaster::new(fine_raster, waker, draws)
            }),
            early_depth: chain.add(EARLY_DEPTH, early_depth.output, |waker| {
                EarlyDepth::new(early_depth, waker, shared)
            }),
            hidden_surface: hidden_surface.enabled.then(|| {
                chain.add(HIDDEN_SURFACE, hidden_surface.output, |waker| {
                    HiddenSurface::new(hidden_surface, waker, shared)
                })
            }),
            merger: merger.enabled.then(|| {
                chain.add(MERGER, merger.output, |waker| Merger::new(merger, waker, shared))
            }),
            packer: chain.add(PACKER, packer.output, |waker| Packer::new(packer, waker, options, shared)),
            cores: chain.add(DISPATCH, core.reorder, |waker| {
                Cores::new(waker, &agenda, FIRST_SCHEDULER, shared)
            }),
            late_depth: chain.add(LATE_DEPTH, late_depth.output, |waker| {
                LateDepth::new(late_depth, waker, draws)
            }),
            rop: chain.end(ROP, |waker| Rop::new(rop, waker, shared)),
            vertex_work: Link::new(vertex_queue, agenda.waker(GEOMETRY), agenda.waker(DISPATCH)),
            agenda,
        }
    }

    #[inline(always)]
    fn tick<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        sleeper: usize,
        shared: &mut Shared,
    ) -> Result<(), SimError> {
        let reorder = &mut self.late_depth.input;
        if let Some(scheduler) = sleeper.checked_sub(FIRST_SCHEDULER) {
            return self.cores.stage.tick_scheduler(simd, now, scheduler, reorder, shared);
        }
        // Ticks a stage with its input, and then the other arguments.
        macro_rules! tick {
            ($fed:expr, $($argument:expr),+) => { $fed.stage.tick(simd, now, &mut $fed.input, $($argument),+) };
        }
        match (sleeper, &mut self.binner, &mut self.hidden_surface, &mut self.merger) {
            (COMMAND, ..) => self.command.tick(now, &mut self.geometry.input, shared),
            (GEOMETRY, ..) => {
                tick!(self.geometry, &mut self.setup.input, &mut self.vertex_work, shared)?
            }
            (SETUP, binner, ..) => {
                tick!(self.setup, input_or(binner, &mut self.coarse_raster.input), shared)
            }
            (BINNER, Some(binner), ..) => {
                binner.stage.tick(now, &mut binner.input, &mut self.coarse_raster.input, shared)
            }
            (COARSE_RASTER, ..) => tick!(self.coarse_raster, &mut self.hiz.input, shared),
            (HIZ, ..) => tick!(self.hiz, &mut self.fine_raster.input, shared),
            (FINE_RASTER, ..) => tick!(self.fine_raster, &mut self.early_depth.input),
            (EARLY_DEPTH, _, hidden, merger) => tick!(
                self.early_depth,
                input_or(hidden, input_or(merger, &mut self.packer.input)),
                shared
            ),
            (HIDDEN_SURFACE, _, Some(hidden), merger) => {
                tick!(hidden, input_or(merger, &mut self.packer.input), shared)
            }
            (MERGER, .., Some(merger)) => {
                merger.stage.tick(now, &mut merger.input, &mut self.packer.input, shared)
            }
            (PACKER, ..) => tick!(self.packer, &mut self.cores.input, shared)?,
            (DISPATCH, ..) => tick!(self.cores, &mut self.vertex_work, reorder, shared)?,
            (LATE_DEPTH, ..) => tick!(self.late_depth, &mut self.rop.input, shared),
            (ROP, ..) => tick!(self.rop, shared),
            _ => {}
        }
        Ok(())
    }

    /// Runs the pass to its end, and adds every stage's counters to each draw's stats. It returns
    /// the cycles that the pass took, and what the cores found.
    #[simd]
    pub fn run<S: Simd>(
        mut self,
        simd: S,
        shared: &mut Shared,
        options: &Options,
        progress: &dyn Fn(f64),
        stats: &mut [Stats],
    ) -> Result<(Cycle, Findings), SimError> {
        const CYCLES_PER_REPORT: u32 = 1 << 14;
        let (mut cycles, mut share_done) = (0u32, 0.0);
        while let Some(now) = self.agenda.advance() {
            for group in 0..self.agenda.groups() {
                for bit in set_bits(self.agenda.take_due(now, group)) {
                    self.tick(simd, now, 64 * group + bit, shared)?;
                }
            }
            if options.tick_every_cycle && !self.agenda.is_empty() {
                (0..sleepers(shared.config))
                    .for_each(|sleeper| self.agenda.wake_by(sleeper, now + 1));
            }
            cycles = cycles.wrapping_add(1);
            if cycles.is_multiple_of(CYCLES_PER_REPORT) {
                share_done = self.share_done(shared).max(share_done);
                progress(share_done);
            }
        }
        let end = self.rop.stage.finished_at().map_err(|draw| {
            shared.draws[draw].error(format!(
                "the pipeline is deadlocked, with full links before: {}",
                self.full_links().join(", ")
            ))
        })?;
        self.command.report(end, stats);
        self.geometry.stage.report(end, stats);
        self.setup.stage.report(end, stats);
        self.binner.into_iter().for_each(|fed| fed.stage.report(end, stats));
        self.coarse_raster.stage.report(end, stats);
        self.hiz.stage.report(end, stats);
        self.fine_raster.stage.report(end, stats);
        self.early_depth.stage.report(end, stats);
        self.hidden_surface.into_iter().for_each(|fed| fed.stage.report(end, stats));
        self.merger.into_iter().for_each(|fed| fed.stage.report(end, stats));
        self.packer.stage.report(end, stats);
        self.late_depth.stage.report(end, stats);
        self.rop.stage.report(simd, end, shared.config.clock_mhz.per_cycle(), stats);
        Ok((end, self.cores.stage.report(end, shared, stats)))
    }

    fn share_done(&self, shared: &Shared) -> f64 {
        self.binner.as_ref().map_or_else(
            || self.coarse_raster.stage.share_done(shared),
            |fed| fed.stage.share_done(),
        )
    }

    /// The stages in front of which a link is full.
    fn full_links(&self) -> Vec<&'static str> {
        let links = [
            (Geometry::NAME, self.geometry.input.is_full()),
            (Cores::NAME, self.vertex_work.is_full()),
            (Setup::NAME, self.setup.input.is_full()),
            (Binner::NAME, self.binner.as_ref().is_some_and(|fed| fed.input.is_full())),
            (CoarseRaster::NAME, self.coarse_raster.input.is_full()),
            (HiZ::NAME, self.hiz.input.is_full()),
            (FineRaster::NAME, self.fine_raster.input.is_full()),
            (EarlyDepth::NAME, self.early_depth.input.is_full()),
            (
                HiddenSurface::NAME,
                self.hidden_surface.as_ref().is_some_and(|fed| fed.input.is_full()),
            ),
            (Merger::NAME, self.merger.as_ref().is_some_and(|fed| fed.input.is_full())),
            (Packer::NAME, self.packer.input.is_full()),
            (Cores::DISPATCHER, self.cores.input.is_full()),
            (LateDepth::NAME, self.late_depth.input.is_full()),
            (Rop::NAME, self.rop.input.is_full()),
        ];
        links.into_iter().filter_map(|(stage, is_full)| is_full.then_some(stage)).collect()
    }
}
