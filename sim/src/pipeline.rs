//! Wires the stages together and runs them. This is the only file that knows them all.

use crate::command::{CommandProcessor, StartDraw};
use crate::cores::{self, Cores, Distributions, SchedulingPolicy};
use crate::depth::{self, EarlyDepth, HiZ, LateDepth};
use crate::engine::{Agenda, Cycle, Link, LinkConfig, Load, Signal};
use crate::geometry::{self, Geometry, Primitive, Setup, Triangles, VertexWork};
use crate::message::{Message, TileQuads, WarpMessage};
use crate::output::{self, Rop};
use crate::packer::{self, Packer, PackingPolicy};
use crate::pass::Shared;
use crate::raster::{self, CoarseRaster, FineRaster};
use crate::stats::{Counter, CounterSet, Stats};
use crate::{Config, Options, SimError, memory};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::BATCH_LANES;
use std::rc::Rc;

// Each stage's number on the agenda, which is the order in which those of one cycle tick.
const COMMAND: usize = 0;
const GEOMETRY: usize = 1;
const SETUP: usize = 2;
const COARSE_RASTER: usize = 3;
const HIZ: usize = 4;
const FINE_RASTER: usize = 5;
const EARLY_DEPTH: usize = 6;
const PACKER: usize = 7;
const DISPATCH: usize = 8;
const LATE_DEPTH: usize = 9;
const ROP: usize = 10;
const FIRST_SCHEDULER: usize = 11;

/// Every stage's counters, in pipeline order.
pub fn counters() -> Vec<Counter> {
    let stage = |name: &str, sets: &[&[Counter]]| {
        [&Counter::of_activity(name)[..], &sets.concat()].concat()
    };
    [
        stage(CommandProcessor::NAME, &[]),
        stage(Geometry::NAME, &[geometry::GeometryCounters::COUNTERS]),
        stage(Setup::NAME, &[geometry::SetupCounters::COUNTERS]),
        stage(CoarseRaster::NAME, &[raster::CoarseRasterCounters::COUNTERS]),
        stage(HiZ::NAME, &[depth::HiZCounters::COUNTERS]),
        stage(FineRaster::NAME, &[raster::FineRasterCounters::COUNTERS]),
        stage(EarlyDepth::NAME, &[depth::EarlyDepthCounters::COUNTERS]),
        stage(Packer::NAME, &[packer::PackerCounters::COUNTERS, &PackingPolicy::COUNTERS.concat()]),
        stage(
            Cores::DISPATCHER,
            &[
                cores::ShadingCounters::COUNTERS,
                cores::LaneCounters::COUNTERS,
                cores::AttributeSetupCounters::COUNTERS,
            ],
        ),
        stage(Cores::NAME, &[cores::CoreCounters::COUNTERS, &SchedulingPolicy::COUNTERS.concat()]),
        Cores::pipe_counters().collect(),
        [
            cores::CrossbarCounters::COUNTERS,
            cores::ReconvergenceCounters::COUNTERS,
            cores::TextureCounters::COUNTERS,
        ]
        .concat(),
        stage(LateDepth::NAME, &[depth::LateDepthCounters::COUNTERS]),
        stage(
            Rop::NAME,
            &[
                output::VisibilityCounters::COUNTERS,
                depth::DepthCounters::COUNTERS,
                output::RopCounters::COUNTERS,
            ],
        ),
        [memory::PixelReadCounters::COUNTERS, memory::PixelPathCounters::COUNTERS].concat(),
        [memory::L2Counters::COUNTERS, memory::DramCounters::COUNTERS].concat(),
    ]
    .concat()
}

fn sleepers(config: &Config) -> usize {
    FIRST_SCHEDULER + (config.core.count.get() * config.core.schedulers()) as usize
}

/// An agenda for all stages and schedulers.
pub fn agenda(config: &Config) -> Agenda {
    Agenda::new(sleepers(config))
}

/// The signal by which the late test tells the early one that a draw has finished.
pub fn depth_finished(agenda: &Agenda) -> Signal {
    Signal::new(agenda.alarm(EARLY_DEPTH))
}

/// Each link is named for the stage that it feeds.
struct Links {
    geometry: Link<StartDraw>,
    vertex_shading: Link<VertexWork>,
    setup: Link<Message<Triangles>>,
    coarse_raster: Link<Message<Rc<Primitive>>>,
    hiz: Link<Message<TileQuads>>,
    fine_raster: Link<Message<TileQuads>>,
    early_depth: Link<Message<TileQuads>>,
    packer: Link<Message<TileQuads>>,
    dispatch: Link<WarpMessage>,
    /// The reorder buffer.
    late_depth: Link<WarpMessage>,
    rop: Link<WarpMessage>,
}

impl Links {
    fn new(config: &Config, agenda: &Agenda) -> Self {
        fn link<T: Load>(
            agenda: &Agenda,
            config: LinkConfig,
            sender: usize,
            receiver: usize,
        ) -> Link<T> {
            Link::new(config, agenda.alarm(sender), agenda.alarm(receiver))
        }
        Self {
            geometry: link(agenda, config.command.output(), COMMAND, GEOMETRY),
            vertex_shading: link(
                agenda,
                LinkConfig::immediate(config.geometry.queued_batches),
                GEOMETRY,
                DISPATCH,
            ),
            setup: link(agenda, config.geometry.output, GEOMETRY, SETUP),
            coarse_raster: link(agenda, config.setup.output, SETUP, COARSE_RASTER),
            hiz: link(agenda, config.coarse_raster.output, COARSE_RASTER, HIZ),
            fine_raster: link(agenda, config.hiz.output, HIZ, FINE_RASTER),
            early_depth: link(agenda, config.fine_raster.output, FINE_RASTER, EARLY_DEPTH),
            packer: link(agenda, config.early_depth.output, EARLY_DEPTH, PACKER),
            dispatch: link(agenda, config.packer.output, PACKER, DISPATCH),
            late_depth: link(agenda, config.core.reorder, DISPATCH, LATE_DEPTH),
            rop: link(agenda, config.late_depth.output, LATE_DEPTH, ROP),
        }
    }

    /// The stages in front of which a link is full.
    fn full(&self) -> Vec<&'static str> {
        let links = [
            (Geometry::NAME, self.geometry.is_full()),
            (Cores::NAME, self.vertex_shading.is_full()),
            (Setup::NAME, self.setup.is_full()),
            (CoarseRaster::NAME, self.coarse_raster.is_full()),
            (HiZ::NAME, self.hiz.is_full()),
            (FineRaster::NAME, self.fine_raster.is_full()),
            (EarlyDepth::NAME, self.early_depth.is_full()),
            (Packer::NAME, self.packer.is_full()),
            (Cores::DISPATCHER, self.dispatch.is_full()),
            (LateDepth::NAME, self.late_depth.is_full()),
            (Rop::NAME, self.rop.is_full()),
        ];
        links.into_iter().filter_map(|(stage, is_full)| is_full.then_some(stage)).collect()
    }
}

/// The stages of one pass, and the links between them.
pub struct Pipeline {
    agenda: Agenda,
    links: Links,
    command: CommandProcessor,
    geometry: Geometry,
    setup: Setup,
    coarse_raster: CoarseRaster,
    hiz: HiZ,
    fine_raster: FineRaster,
    early_depth: EarlyDepth,
    packer: Packer,
    cores: Cores,
    late_depth: LateDepth,
    rop: Rop,
}

impl Pipeline {
    pub fn new(agenda: Agenda, options: &Options, shared: &Shared) -> Self {
        let (config, draws) = (shared.config, shared.draws.len());
        Self {
            links: Links::new(config, &agenda),
            command: CommandProcessor::new(&config.command, agenda.alarm(COMMAND), draws),
            geometry: Geometry::new(&config.geometry, agenda.alarm(GEOMETRY), draws),
            setup: Setup::new(&config.setup, agenda.alarm(SETUP), shared),
            coarse_raster: CoarseRaster::new(
                &config.coarse_raster,
                agenda.alarm(COARSE_RASTER),
                shared,
            ),
            hiz: HiZ::new(&config.hiz, agenda.alarm(HIZ), shared),
            fine_raster: FineRaster::new(&config.fine_raster, agenda.alarm(FINE_RASTER), draws),
            early_depth: EarlyDepth::new(&config.early_depth, agenda.alarm(EARLY_DEPTH), shared),
            packer: Packer::new(&config.packer, agenda.alarm(PACKER), shared),
            cores: Cores::new(
                &agenda,
                DISPATCH,
                FIRST_SCHEDULER,
                options.batch_lanes.min(BATCH_LANES),
                shared,
            ),
            late_depth: LateDepth::new(&config.late_depth, agenda.alarm(LATE_DEPTH), draws),
            rop: Rop::new(&config.rop, agenda.alarm(ROP), shared),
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
        let links = &mut self.links;
        if let Some(scheduler) = sleeper.checked_sub(FIRST_SCHEDULER) {
            return self.cores.tick_scheduler(simd, now, scheduler, &mut links.late_depth, shared);
        }
        self.agenda.set(sleeper, None);
        match sleeper {
            COMMAND => self.command.tick(now, &mut links.geometry, shared),
            GEOMETRY => self.geometry.tick(
                simd,
                now,
                &mut links.geometry,
                &mut links.setup,
                &mut links.vertex_shading,
                shared,
            )?,
            SETUP => self.setup.tick(simd, now, &mut links.setup, &mut links.coarse_raster, shared),
            COARSE_RASTER => {
                self.coarse_raster.tick(simd, now, &mut links.coarse_raster, &mut links.hiz, shared)
            }
            HIZ => self.hiz.tick(simd, now, &mut links.hiz, &mut links.fine_raster, shared),
            FINE_RASTER => {
                self.fine_raster.tick(simd, now, &mut links.fine_raster, &mut links.early_depth)
            }
            EARLY_DEPTH => {
                self.early_depth.tick(simd, now, &mut links.early_depth, &mut links.packer, shared)
            }
            PACKER => {
                self.packer.tick(simd, now, &mut links.packer, &mut links.dispatch, shared)?
            }
            DISPATCH => {
                let Links { vertex_shading, dispatch, late_depth, .. } = links;
                self.cores.tick_dispatcher(
                    simd,
                    now,
                    vertex_shading,
                    dispatch,
                    late_depth,
                    shared,
                )?;
            }
            LATE_DEPTH => {
                self.late_depth.tick(simd, now, &mut links.late_depth, &mut links.rop, shared)
            }
            _ => self.rop.tick(simd, now, &mut links.rop, shared),
        }
        Ok(())
    }

    /// Runs the pass to its end, adds every stage's counters to each draw's stats, and returns the
    /// cycles that it took.
    #[simd]
    pub fn run<S: Simd>(
        mut self,
        simd: S,
        shared: &mut Shared,
        options: &Options,
        progress: &dyn Fn(f64),
        stats: &mut [Stats],
    ) -> Result<(Cycle, Distributions), SimError> {
        const TICKS_PER_REPORT: u32 = 1 << 16;
        let (mut ticks, mut next_cycle, mut draws_done) = (0u32, 0, 0.0);
        while let Some((now, sleeper)) = self.agenda.next() {
            if options.tick_every_cycle && next_cycle <= now {
                (0..sleepers(shared.config))
                    .for_each(|sleeper| self.agenda.wake_by(sleeper, next_cycle));
                next_cycle += 1;
                continue;
            }
            self.tick(simd, now, sleeper, shared)?;
            ticks = ticks.wrapping_add(1);
            if ticks.is_multiple_of(TICKS_PER_REPORT) {
                draws_done = self.coarse_raster.draws_done(shared).max(draws_done);
                progress(draws_done / shared.draws.len() as f64);
            }
        }
        let end = self.rop.finished_at().ok_or_else(|| {
            let cause = format!(
                "the pipeline is deadlocked, with full links before: {}",
                self.links.full().join(", ")
            );
            shared.draws[self.rop.draws_retired()].error(cause)
        })?;
        self.command.report(end, stats);
        self.geometry.report(end, stats);
        self.setup.report(end, stats);
        self.coarse_raster.report(end, stats);
        self.hiz.report(end, stats);
        self.fine_raster.report(end, stats);
        self.early_depth.report(end, stats);
        self.packer.report(end, stats);
        self.late_depth.report(end, stats);
        self.rop.report(simd, end, shared.config.clock_mhz.per_cycle(), stats);
        Ok((end, self.cores.report(end, stats)))
    }
}
