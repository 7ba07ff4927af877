//! Feeds render passes to the graph: their geometry through one queue, and their fragments through
//! another. A tiler bins one pass while it draws the one before.

use super::{DrawResult, FrameRun, Gpu, PassResult, PassTiming};
use crate::driver::binding::bind;
use crate::driver::transfer::resolve_traffic;
use crate::driver::{CompiledFrame, geometry_waits, has_stores, needed_depth, store_attachments};
use crate::engine::{Cycle, SimError, Time};
use crate::stats::Stats;
use crate::units::cores::{DerivativeWarning, Distributions};
use crate::work::screen::{DepthUnit, Grid};
use crate::work::{
    Client, DrawPlan, DrawState, FragmentPass, GeometryPass, Milestone, PassContext, PassLog,
};
use fragsim_trace::{Command, Pass};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

/// A pass whose geometry has started.
struct Begun<'a> {
    pass: &'a Pass,
    plans: &'a [Arc<DrawPlan>],
    geometry: GeometryPass,
}

impl<'a> FrameRun<'a, '_> {
    /// Runs the next command, which is a pass, and each further one that overlaps the one before it.
    pub fn run_passes(&mut self) -> Result<(), SimError> {
        let (first_draw, start) = (self.numbers[self.ended.len()].start, self.gpu.now);
        self.gpu.graph.queue.account_from(start);
        let mut next = self.begin_geometry(self.ended.len(), start)?;
        let (mut last_draw, mut drained) = (first_draw, None);
        while let Some(present) = next.take() {
            let fragments = self.begin_fragments(&present)?;
            if self.uses_graph(present.pass) {
                if self.next_may_overlap(&present) {
                    let binned = self.run_until(&present, |log| log.binned_at.get())?;
                    next = self.begin_geometry(self.ended.len() + 1, binned.max(self.gpu.now))?;
                }
                let end = self.run_until(&present, PassLog::finished_at)?;
                self.gpu.graph.notify(&Milestone::EndFragments(end));
                self.gpu.arbiter.serve(&mut self.gpu.memory);
                drained = Some(end);
            }
            last_draw = present.geometry.last_draw();
            self.end_pass(present, fragments, drained)?;
        }
        if drained.is_some() {
            self.gpu.graph.notify(&Milestone::Drained(last_draw, self.gpu.now));
            self.gpu.graph.counters.close(first_draw..last_draw + 1, self.gpu.now - start);
        }
        self.resources.unbind();
        Ok(())
    }

    /// A pass with no draws only clears and resolves, which takes a tiler's bins alone.
    fn uses_graph(&self, pass: &Pass) -> bool {
        !pass.draws.is_empty() || self.gpu.config.binner.enabled
    }

    fn next_may_overlap(&self, present: &Begun) -> bool {
        let Some(Command::Pass(next)) = self.compiled.frame.commands.get(self.ended.len() + 1)
        else {
            return false;
        };
        let next = (next, &self.compiled.plans[self.passes_begun][..]);
        self.gpu.config.binner.enabled && !geometry_waits((present.pass, present.plans), next)
    }

    /// Lends the frame's buffers to the units while they do something.
    fn with_buffers<T>(&mut self, action: impl FnOnce(&mut Gpu) -> T) -> T {
        self.gpu.host.borrow_mut().buffers = std::mem::take(&mut self.resources.buffers);
        let result = action(self.gpu);
        self.resources.buffers = std::mem::take(&mut self.gpu.host.borrow_mut().buffers);
        result
    }

    /// Binds the vertex shaders of the command at this index, if it is a pass, and starts them.
    fn begin_geometry(
        &mut self,
        command: usize,
        start: Cycle,
    ) -> Result<Option<Begun<'a>>, SimError> {
        let CompiledFrame { frame, addresses, plans, .. } = self.compiled;
        let Command::Pass(pass) = &frame.commands[command] else { return Ok(None) };
        let (index, numbers) = (self.passes_begun, self.numbers[command].clone());
        let (plans, grid) =
            (&plans[index], Grid { size: pass.size, samples: pass.samples as usize });
        self.passes_begun += 1;
        let draws = plans.iter().enumerate().map(|(index, plan)| {
            let bindings = bind(&plan.vertex, pass, index, &mut self.resources)?;
            Ok(DrawState::new(pass, numbers.start, index, plan.clone(), bindings))
        });
        let draws = draws.collect::<Result<_, SimError>>()?;
        let colors =
            pass.colors.iter().map(|color| addresses.surface(frame, grid, color, Client::Color));
        let depth = needed_depth(pass, plans)
            .map(|depth| addresses.surface(frame, grid, depth, Client::Depth));
        let geometry = GeometryPass {
            log: Rc::new(PassLog::new(numbers.clone(), self.gpu.config.partitions())),
            context: Arc::new(PassContext {
                index,
                numbers,
                draws,
                grid,
                surfaces: colors.chain(depth).collect(),
                addresses: addresses.clone(),
                has_stores: has_stores(plans),
            }),
        };
        if self.uses_graph(pass) {
            self.with_buffers(|gpu| {
                gpu.graph.notify(&Milestone::BeginGeometry(geometry.clone(), start))
            });
        }
        Ok(Some(Begun { pass, plans, geometry }))
    }

    /// Binds a pass's fragment shaders, which may read what the pass before drew, and loads its attachments.
    fn begin_fragments(
        &mut self,
        &Begun { pass, plans, ref geometry }: &Begun,
    ) -> Result<Rc<FragmentPass>, SimError> {
        let (resources, grid) = (&mut self.resources, geometry.grid);
        let bindings = plans.iter().enumerate().map(|(index, plan)| match &plan.fragment {
            Some(code) => bind(code, pass, index, resources),
            None => Ok(Default::default()),
        });
        let fragments = Rc::new(FragmentPass {
            geometry: geometry.clone(),
            bindings: bindings.collect::<Result<_, _>>()?,
            checkers: RefCell::new(
                plans.iter().map(|plan| plan.fragment.as_ref()?.checker.clone()).collect(),
            ),
            colors: RefCell::new(
                pass.colors.iter().map(|color| resources.load_color(grid, color)).collect(),
            ),
            depth: needed_depth(pass, plans)
                .map(|depth| DepthUnit::new(resources.load_depth(grid, depth)).into()),
            observer: self
                .gpu
                .probes
                .begin_pass(&geometry.context)
                .then(|| self.gpu.probes.clone() as _),
        });
        for surface in geometry.surfaces.iter().filter(|surface| surface.is_cleared) {
            self.gpu.memory.discard(surface.bytes.clone());
        }
        if self.uses_graph(pass) {
            self.gpu.graph.notify(&Milestone::BeginFragments(fragments.clone(), self.gpu.now));
        }
        Ok(fragments)
    }

    /// Runs the graph until a pass's log shows something, and returns that.
    #[inline(never)]
    fn run_until(
        &mut self,
        present: &Begun,
        shown: impl Fn(&PassLog) -> Option<Cycle>,
    ) -> Result<Cycle, SimError> {
        const CYCLES_PER_REPORT: u32 = 1 << 14;
        let (pass, passes) = (&present.geometry, self.compiled.plans.len());
        self.with_buffers(|Gpu { graph, arbiter, memory, options, .. }| {
            let (mut cycles, mut share_done) = (0u32, 0.0);
            loop {
                if let Some(cycle) = shown(&pass.log) {
                    return Ok(cycle);
                } else if !graph.step()? {
                    let cause = format!(
                        "the pipeline is deadlocked, with full links before: {}",
                        graph.full_links().join(", ")
                    );
                    let draw = pass.draws.get(pass.log.last_retired.get() - pass.numbers.start);
                    let place = draw.map_or(format!("pass {}", pass.index), |state| {
                        state.draw.place(state.index)
                    });
                    return Err(SimError { place, cause });
                }
                arbiter.serve(memory);
                cycles = cycles.wrapping_add(1);
                if let Some(tell) =
                    options.progress.filter(|_| cycles.is_multiple_of(CYCLES_PER_REPORT))
                {
                    share_done = f64::from(pass.log.share_done.get()).max(share_done);
                    tell((pass.index as f64 + share_done) / passes as f64);
                }
            }
        })
    }

    /// Stores a pass's attachments, and gathers its results. `drained` is when it left the graph.
    fn end_pass(
        &mut self,
        Begun { pass, plans, geometry }: Begun,
        fragments: Rc<FragmentPass>,
        drained: Option<Cycle>,
    ) -> Result<(), SimError> {
        let (memory, mut end) =
            (&mut self.gpu.memory, Time::cycles(drained.unwrap_or(self.gpu.now)));
        if !self.gpu.config.binner.enabled {
            end = resolve_traffic(&geometry.surfaces, end, geometry.last_draw(), memory);
        }
        for surface in geometry.surfaces.iter().filter(|surface| !surface.is_kept) {
            memory.discard(surface.bytes.clone());
        }
        let FragmentPass { checkers, colors, depth, .. } =
            Rc::into_inner(fragments).expect("units let go of a pass that has ended");
        store_attachments(
            pass,
            plans,
            colors.into_inner(),
            depth.map(RefCell::into_inner),
            &mut self.resources,
        );
        self.resources.take_back_images();

        let (log, seen) = (&geometry.log, self.gpu.probes.end_pass());
        let mut pixels = seen.pixels.into_iter();
        let draws = geometry.draws.iter().zip(checkers.into_inner()).map(|(state, checker)| {
            let mut stats = Stats::for_draw();
            let derivative_warnings = checker.map_or(Vec::new(), |checker| {
                let report = checker.finish();
                stats.add("helpers_at_side_effects", report.helper_side_effects as f64);
                stats.add("derivatives.warnings", report.warnings.len() as f64);
                stats.add(
                    "derivatives.broken_quads",
                    report.warnings.iter().map(|warning| warning.quads as f64).sum(),
                );
                report
                    .warnings
                    .iter()
                    .map(|warning| DerivativeWarning::new(warning, state.fragment().program()))
                    .collect()
            });
            DrawResult {
                name: state.draw.name.clone(),
                depth_placement: state.plan.placement,
                derivative_warnings,
                stats,
                pixels: pixels.next().unwrap_or_default(),
            }
        });
        let result = PassResult {
            name: pass.name.clone(),
            stats: Stats::default(),
            draws: draws.collect(),
            distributions: Distributions {
                warp_latency_cycles: log.warp_latency_cycles.take().finish(),
                resident_warps: log.resident_warps.take().finish(),
            },
            size: pass.size,
            maps: seen.maps,
            shaders: seen.shaders,
            quads: seen.quads,
        };
        self.end_command(end.ceil(), drained.map(|_| PassTiming::take(log)), result)
    }
}
