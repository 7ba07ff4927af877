//! Deals warps to the cores, within their occupancy limits and the reorder buffer's.

use super::{
    AttributeSetup, Dealing, Distributions, Findings, HistogramTally, Job, Ledger, Scheduler,
    Shading, TextureUnit, Units,
};
use crate::driver::schedule::Pipe;
use crate::engine::{Cycle, EventQueue, Link, Server, SimError, Slot, Throttle, Time, Waker};
use crate::gpu::Shared;
use crate::stats::{Counter, Kind, PerDraw, Stats};
use crate::units::front_end::VertexWork;
use crate::work::{Message, Token, WarpMessage};
use fearless_simd::Simd;
use fearless_simd_macros::simd;

struct Core {
    units: Units,
    /// The scheduler to try first.
    turn: usize,
    /// Warps that wait at its schedulers for a place.
    queued: usize,
}

/// All cores, and the dispatcher in front of them. Each scheduler sleeps and wakes on its own.
pub struct Cores {
    dispatcher: Server,
    shading: Shading,
    cores: Vec<Core>,
    /// By core.
    schedulers: Vec<Scheduler>,
    schedulers_per_core: usize,
    /// By scheduler.
    core_of: Vec<u8>,
    attribute_setup: AttributeSetup,
    awaits_place: bool,
    /// Whether the next warp is the first of its bin.
    starts_bin: bool,
    /// The core that took the last warp.
    last_core: usize,
    /// The scheduler that takes the next batch of vertices.
    vertex_turn: usize,
    agenda: EventQueue,
    /// The agenda's number for the first scheduler.
    first_sleeper: usize,
    ledger: Ledger,
}

impl Cores {
    pub const NAME: &str = "core";
    pub const DISPATCHER: &str = "dispatch";
    /// The prefixes of the pipes' counters, in the order of [`Pipe`].
    const PIPES: [&str; Pipe::LIMITED] =
        ["logic", "multiplier", "special", "interpolator", "crossbar"];

    /// The counters of the pipes beside the ALU.
    pub fn pipe_counters() -> [Counter; Pipe::LIMITED] {
        Self::PIPES.map(|pipe| Counter {
            name: format!("{pipe}.busy_cycles").into(),
            unit: "cycles",
            meaning: "Time in which this pipe worked for fragment warps, as a mean over all of its kind.",
            kind: Kind::Amount,
        })
    }

    /// `waker` is the dispatcher's. The schedulers are the agenda's sleepers from `first_sleeper` on.
    pub fn new(waker: Waker, agenda: &EventQueue, first_sleeper: usize, shared: &Shared) -> Self {
        let (config, draws) = (shared.config, shared.draws.len());
        let (count, per_core) = (config.core.count.get() as usize, config.core.schedulers());
        let core = |_| Core {
            units: Units {
                texture: TextureUnit::new(&config.texture, shared.memory),
                crossbar: Throttle::default(),
            },
            turn: 0,
            queued: 0,
        };
        let Distributions { warp_latency_cycles, resident_warps } = Distributions::default();
        Self {
            dispatcher: Server::new(waker, draws),
            shading: Shading::new(shared),
            cores: (0..count).map(core).collect(),
            schedulers: (0..count * per_core as usize)
                .map(|index| Scheduler::new(first_sleeper + index, config, draws))
                .collect(),
            schedulers_per_core: per_core as usize,
            core_of: (0..count as u32 * per_core).map(|index| (index / per_core) as u8).collect(),
            attribute_setup: AttributeSetup::new(&config.attribute_setup, count, draws),
            awaits_place: false,
            starts_bin: true,
            last_core: count - 1,
            vertex_turn: 0,
            agenda: agenda.clone(),
            first_sleeper,
            ledger: Ledger {
                counts: PerDraw::new(draws),
                warp_latency_cycles: HistogramTally::new(warp_latency_cycles),
                resident_warps: HistogramTally::new(resident_warps),
                recorder: agenda.recorder(),
            },
        }
    }

    /// Launches what has arrived and has a place.
    #[simd]
    pub fn tick<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        input: &mut Link<WarpMessage>,
        vertices: &mut Link<VertexWork>,
        reorder: &mut Link<WarpMessage>,
        shared: &mut Shared,
    ) -> Result<(), SimError> {
        self.launch_vertices(now, vertices);
        while let Some(next) = self.dispatcher.peek_into(now, input, reorder) {
            let (arrival, draw) = (next.arrival, next.draw as usize);
            let &Message::Work(warp) = next.message() else {
                self.starts_bin |= matches!(next.message(), Message::Token(Token::EndBin(_)));
                self.dispatcher.begin(now, arrival, draw);
                let ticket = reorder.hold_from(now, input);
                reorder.release(ticket, Time::cycles(now));
                continue;
            };
            let Some((core, place)) = self.find_place(warp.follows_sibling, shared) else { break };
            if warp.index == 0 {
                self.shading.execute(simd, warp.batch, shared)?;
            }
            let batch = &shared.batches[warp.batch];
            self.dispatcher.begin(now, arrival, draw);
            self.dispatcher
                .work(shared.config.core.launch_lanes_per_cycle.time_for(batch.warp_lanes as u32));
            let (started, varyings) =
                (self.dispatcher.started_at(), shared.draws[draw].plan.fragment_varyings);
            let job = Job {
                draw,
                batch: warp.batch,
                warp: warp.index.into(),
                quads: warp.quads.into(),
                ticket: reorder.hold_from(now, input),
                arrival: Time::cycles(arrival),
                dealt: self.attribute_setup.load(
                    started,
                    &warp,
                    batch.spans_of(&warp),
                    varyings,
                    core,
                ),
            };
            let scheduler = &mut self.schedulers[place];
            let queued = scheduler.queued();
            if let Some(first_issue) = scheduler.deal(job, &mut self.ledger, shared) {
                self.agenda.wake_by(self.first_sleeper + place, first_issue);
            }
            self.cores[core].queued += scheduler.queued() - queued;
        }
        Ok(())
    }

    #[inline(always)]
    fn launch_vertices(&mut self, now: Cycle, vertices: &mut Link<VertexWork>) {
        while let Some(&mut Slot { arrival, .. }) = vertices.head(now) {
            // Across the cores first, as a run of batches would otherwise land on one.
            let (cores, turn) = (self.cores.len(), self.vertex_turn);
            let scheduler =
                &mut self.schedulers[turn % cores * self.schedulers_per_core + turn / cores];
            if !self
                .dispatcher
                .waker()
                .has_reached(now, arrival.max(scheduler.vertices_done().floor()))
            {
                return;
            }
            let (arrival, work) = vertices.pop(now);
            scheduler.shade_vertices(now, arrival, work.issue, work.draw, &mut self.ledger);
            self.vertex_turn = (turn + 1) % self.schedulers.len();
        }
    }

    /// The core and scheduler whose turn it is, if its queue has room. Otherwise the dispatcher
    /// wakes when a queue shortens.
    #[inline(always)]
    fn find_place(&mut self, follows_sibling: bool, shared: &Shared) -> Option<(usize, usize)> {
        let (config, count, per_core) =
            (&shared.config.core, self.cores.len(), self.schedulers_per_core);
        let (mut index, tries) = match config.dealing {
            Dealing::Bins if shared.config.binner.enabled => {
                if std::mem::take(&mut self.starts_bin) {
                    self.last_core = self.next_core_with_fewest(|core| {
                        self.schedulers[core * per_core..][..per_core]
                            .iter()
                            .map(Scheduler::held)
                            .sum()
                    });
                }
                (self.last_core, 1)
            }
            Dealing::NextWithRoom | Dealing::Bins => (after(self.last_core, count), count),
            Dealing::GroupsInTurn if follows_sibling => (self.last_core, 1),
            Dealing::GroupsInTurn => {
                (self.next_core_with_fewest(|core| self.cores[core].queued), 1)
            }
        };
        let most = config.queued_warps.get() as usize;
        for _ in 0..tries {
            let core = &mut self.cores[index];
            if core.queued < most * per_core {
                loop {
                    let place = index * per_core + core.turn;
                    core.turn = after(core.turn, per_core);
                    if self.schedulers[place].queued() < most {
                        (self.last_core, self.awaits_place) = (index, false);
                        return Some((index, place));
                    }
                }
            }
            index = after(index, count);
        }
        self.awaits_place = true;
        None
    }

    /// The first core in turn of those with the fewest `warps`.
    #[inline(always)]
    fn next_core_with_fewest(&self, warps: impl Fn(usize) -> usize) -> usize {
        let (mut core, mut best, mut fewest) = (self.last_core, 0, usize::MAX);
        for _ in 0..self.cores.len() {
            core = after(core, self.cores.len());
            let count = warps(core);
            if count < fewest {
                (best, fewest) = (core, count);
            }
            if count == 0 {
                break;
            }
        }
        best
    }

    /// Lets one scheduler issue all that it can in this cycle, and sets its next wake-up.
    #[simd]
    #[inline(never)]
    pub fn tick_scheduler<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        index: usize,
        reorder: &mut Link<WarpMessage>,
        shared: &mut Shared,
    ) -> Result<(), SimError> {
        let scheduler = &mut self.schedulers[index];
        let core = &mut self.cores[usize::from(self.core_of[index])];
        let (mut next, queued) = (scheduler.next_issue(), scheduler.queued());
        while next.is_some_and(|cycle| cycle <= now) {
            scheduler.issue(now, &mut core.units, reorder, &mut self.ledger, shared)?;
            next = scheduler.next_issue();
        }
        if self.awaits_place && scheduler.queued() < queued {
            self.dispatcher.waker().wake_at(now + 1);
        }
        core.queued -= queued - scheduler.queued();
        if let Some(cycle) = next {
            self.agenda.wake_by(self.first_sleeper + index, cycle);
        }
        Ok(())
    }

    pub fn report(mut self, end: Cycle, shared: &Shared, stats: &mut [Stats]) -> Findings {
        let (ledger, cores, schedulers) =
            (&mut self.ledger, self.cores.len(), self.schedulers.len());
        self.schedulers
            .iter_mut()
            .for_each(|scheduler| scheduler.report(end, stats.len() - 1, ledger, stats));
        let busiest = self
            .schedulers
            .chunks(self.schedulers_per_core)
            .map(|core| core.iter().map(Scheduler::busy).sum::<Time>())
            .max();
        let all: Time = self.schedulers.iter().map(Scheduler::busy).sum();
        ledger.counts[stats.len() - 1].core.imbalance_cycles =
            busiest.unwrap_or_default() * cores as u32 - all;
        ledger.counts.part(|counts| &counts.activity).report_activity(
            Self::NAME,
            schedulers,
            stats,
        );
        ledger.counts.part(|counts| &counts.core).report_mean(schedulers, stats);
        ledger.counts.part(|counts| &counts.lanes).report(stats);
        ledger.counts.part(|counts| &counts.reconvergence).report(stats);
        ledger.counts.part(|counts| &counts.crossbar).report(stats);
        ledger.counts.part(|counts| &counts.texture).report_mean(cores, stats);
        for (pipe, counter) in Self::pipe_counters().iter().enumerate() {
            let copies = if pipe == Pipe::Crossbar as usize { cores } else { schedulers };
            ledger.counts.report_one(
                &counter.name,
                |counts| counts.pipes[pipe].as_cycles() / copies as f64,
                stats,
            );
        }
        let derivative_warnings = self.shading.report(shared, stats);
        self.dispatcher.report(Self::DISPATCHER, end, stats);
        self.attribute_setup.report(stats);
        let distributions = Distributions {
            warp_latency_cycles: self.ledger.warp_latency_cycles.finish(),
            resident_warps: self.ledger.resident_warps.finish(),
        };
        Findings { distributions, derivative_warnings }
    }
}

/// The next of `count` in turn.
#[inline(always)]
fn after(index: usize, count: usize) -> usize {
    if index + 1 == count { 0 } else { index + 1 }
}
