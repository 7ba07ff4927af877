//! Runs one render pass: loads its attachments, builds a pipeline, and gathers the results.

use super::{Options, Pipeline, agenda, depth_finished};
use crate::driver::Resources;
use crate::driver::transfer::{resolve, resolve_traffic};
use crate::engine::{Cycle, Signal, SimError, Time};
use crate::memory::{Client, Memory};
use crate::probe::{PixelMap, Probe, Probes, QuadTrace, Recorder, ShaderProfile};
use crate::stats::Stats;
use crate::units::Config;
use crate::units::cores::{DerivativeWarning, Distributions, Findings};
use crate::units::front_end::ChunkSource;
use crate::units::partition::backend::PixelPath;
use crate::units::partition::hidden_surface::Method;
use crate::work::bins::LowResolutionZ;
use crate::work::in_flight::{Batches, PackedWork};
use crate::work::screen::{ColorBuffer, DepthUnit, Drawn, Grid};
use crate::work::{Addresses, DepthPlacement, DrawPlan, DrawState, Surface};
use fragsim_shader::{Executor, dispatch};
use fragsim_trace::Pass;
use std::sync::Arc;

/// The results of a render pass, or of a copy, which has no draws.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PassResult {
    /// As in the trace.
    pub name: String,
    /// The sum over its draws.
    pub stats: Stats,
    /// In submission order.
    pub draws: Vec<DrawResult>,
    /// How its warps fared.
    pub distributions: Distributions,
    /// Its width and height in pixels; 0 for a copy.
    pub size: [u32; 2],
    /// What each pixel cost, with [`Probe::maps`](crate::Probe::maps).
    pub maps: Vec<PixelMap>,
    /// What each line of its fragment shaders cost, with [`Probe::profile`](crate::Probe::profile).
    pub shaders: Vec<ShaderProfile>,
    /// With [`Probe::pixel`](crate::Probe::pixel), each triangle that covers a sample of that
    /// pixel's quad, in order.
    pub quads: Vec<QuadTrace>,
}

/// The results of one draw.
#[derive(Clone, Debug, PartialEq)]
pub struct DrawResult {
    /// As in the trace.
    pub name: String,
    /// Where its depth and stencil tests ran, and why.
    pub depth_placement: DepthPlacement,
    /// Its derivatives and implicit-LOD fetches that not all lanes ran together, in source order.
    pub derivative_warnings: Vec<DerivativeWarning>,
    /// Its counters.
    pub stats: Stats,
    /// With [`Probe::maps`](crate::Probe::maps), the pixels where it launched a live lane or, with
    /// no shader, passed. Each run is a first index, counted by row, and a length.
    pub pixels: Vec<[u32; 2]>,
}

/// What the stages of a pass work on. They talk to each other through links, not through this.
pub struct Shared<'a> {
    pub config: &'a Config,
    pub draws: &'a [DrawState<'a>],
    pub grid: Grid,
    pub colors: Vec<ColorBuffer>,
    /// `None` if no draw tests depth or stencil and nothing later reads them.
    pub depth: Option<DepthUnit>,
    /// Counts the ends of draws that have passed the late test.
    pub depth_finished: Signal,
    pub buffers: &'a mut [Arc<Vec<u8>>],
    pub executor: &'a mut Executor,
    pub memory: &'a mut Memory,
    pub addresses: &'a Addresses,
    /// The colour attachments in order, then any depth.
    pub surfaces: &'a [Surface],
    pub pixels: PixelPath,
    /// What the binner builds for hidden-surface removal, if anything.
    pub low_resolution_z: Option<LowResolutionZ>,
    pub packed: PackedWork,
    pub batches: Batches,
    pub probes: Option<&'a Probes<'a>>,
}

impl Shared<'_> {
    /// Times the pass's resolves as work of `draw`, and returns when they are done.
    pub fn resolve_in_memory(&mut self, from: Time, draw: usize) -> Time {
        if self.surfaces.iter().any(|surface| surface.resolved.is_some()) {
            self.pixels.flush(from, draw, self.memory);
        }
        resolve_traffic(self.surfaces, from, draw, self.memory)
    }
}

/// What lasts from one command of a frame to the next.
pub struct Gpu<'a> {
    pub config: &'a Config,
    pub options: &'a Options<'a>,
    pub resources: Resources<'a>,
    pub memory: Memory,
    pub executor: Executor,
    pub recorder: Option<Recorder>,
}

impl<'a> Gpu<'a> {
    /// `progress` is told the share of the pass that is done.
    pub fn run_pass(
        &mut self,
        pass: &'a Pass,
        plans: &'a [DrawPlan],
        probe: &Probe,
        ends_frame: bool,
        progress: &dyn Fn(f64),
    ) -> Result<PassResult, SimError> {
        let resources = &mut self.resources;
        let (frame, addresses) = (resources.frame, resources.addresses);
        let draws = plans
            .iter()
            .enumerate()
            .map(|(index, plan)| DrawState::new(index, pass, plan, resources));
        let draws: Vec<_> = draws.collect::<Result<_, _>>()?;
        let grid = Grid { size: pass.size, samples: pass.samples as usize };
        let depth = pass.depth_stencil.as_ref().filter(|depth| {
            depth.store || depth.resolve.is_some() || plans.iter().any(|plan| plan.tests.any())
        });
        let surfaces: Vec<_> =
            (pass.colors.iter().map(|color| addresses.surface(frame, grid, color, Client::Color)))
                .chain(depth.map(|depth| addresses.surface(frame, grid, depth, Client::Depth)))
                .collect();
        surfaces
            .iter()
            .filter(|surface| surface.is_cleared)
            .for_each(|surface| self.memory.discard(surface.bytes.clone()));

        let rows = draws.len().max(1);
        self.memory.begin_pass(rows);
        let agenda = agenda(self.config).recorded_by(self.recorder.clone());
        let probes = Probes::new(probe, self.config, &draws, grid, self.memory.pass_start());
        let mut shared = Shared {
            config: self.config,
            draws: &draws,
            grid,
            colors: pass.colors.iter().map(|color| resources.load_color(grid, color)).collect(),
            depth: depth.map(|depth| DepthUnit::new(resources.load_depth(grid, depth))),
            depth_finished: depth_finished(&agenda),
            buffers: &mut resources.buffers,
            executor: &mut self.executor,
            low_resolution_z: match self.config.hidden_surface.method {
                Method::LowResolutionZ(config) if self.config.hidden_surface.enabled => {
                    LowResolutionZ::new(config.block_side.get(), &draws, grid)
                }
                _ => None,
            },
            addresses,
            surfaces: &surfaces,
            pixels: PixelPath::new(
                &self.config.pixel_path,
                &surfaces,
                grid.samples,
                self.config.binner.enabled,
                &self.memory,
                rows,
            ),
            memory: &mut self.memory,
            packed: PackedWork::default(),
            batches: Batches::default(),
            probes: probes.as_ref(),
        };
        let mut stats = vec![Stats::for_draw(); rows];
        let (end, Findings { distributions, derivative_warnings }) = if draws.is_empty() {
            let end = shared.resolve_in_memory(Time::ZERO, 0).ceil();
            stats[0].add_cycles(end, self.config.clock_mhz.per_cycle());
            (end, Findings::default())
        } else {
            std::thread::scope(|scope| {
                let chunks = ChunkSource::new(scope, &shared, self.options);
                let pipeline = Pipeline::new(agenda, self.options, &shared, chunks);
                dispatch!(self.options.simd, simd => pipeline.run(simd, &mut shared, self.options, progress, &mut stats))
            })?
        };
        shared.pixels.flush(Time::cycles(end), rows - 1, shared.memory);
        shared.pixels.report(&mut stats);

        let Shared { colors, depth: unit, .. } = shared;
        store_attachments(pass, plans, colors, unit, resources);
        surfaces
            .into_iter()
            .filter(|surface| !surface.is_kept)
            .for_each(|surface| self.memory.discard(surface.bytes));
        resources.unbind();
        self.end_command(end, ends_frame, &mut stats);
        let total = stats.iter().sum();
        let draws = (pass.draws.iter().zip(plans).zip(stats).zip(derivative_warnings)).map(
            |(((draw, plan), stats), derivative_warnings)| DrawResult {
                name: draw.name.clone(),
                depth_placement: plan.placement,
                derivative_warnings,
                stats,
                pixels: Vec::new(),
            },
        );
        let mut result = PassResult {
            name: pass.name.clone(),
            stats: total,
            draws: draws.collect(),
            distributions,
            size: pass.size,
            ..PassResult::default()
        };
        probes.into_iter().for_each(|probes| probes.report(&mut result));
        Ok(result)
    }

    /// Reports the memory traffic of a pass or copy that took `cycles`.
    pub fn end_command(&mut self, cycles: Cycle, ends_frame: bool, stats: &mut [Stats]) {
        if ends_frame {
            self.memory.write_back(stats.len() - 1);
        }
        self.memory.end_pass(cycles, stats);
    }
}

/// Puts back the attachments that a pass loaded, and resolves them.
fn store_attachments(
    pass: &Pass,
    plans: &[DrawPlan],
    colors: Vec<ColorBuffer>,
    depth: Option<DepthUnit>,
    resources: &mut Resources,
) {
    for (index, (color, buffer)) in pass.colors.iter().zip(colors).enumerate() {
        let mut writes = plans.iter().flat_map(|plan| &plan.color_writes);
        let has_changed = color.clear.is_some() || writes.any(|write| write.attachment == index);
        resources.store(color.target, Drawn::Color(buffer), has_changed);
    }
    let depth =
        pass.depth_stencil.as_ref().zip(depth).map(|(depth, DepthUnit { mut buffer, .. })| {
            buffer.cleared_to.take_if(|_| plans.iter().any(|plan| plan.tests.writes_depth()));
            let has_changed = depth.clear.is_some() || plans.iter().any(|plan| plan.tests.writes());
            resources.store(depth.target, Drawn::Depth(buffer), has_changed);
            depth
        });
    pass.colors.iter().for_each(|color| resolve(color, pass.size, resources));
    depth.inspect(|depth| resolve(depth, pass.size, resources));
}
