//! Deals warps to the cores, within their occupancy limits and the reorder buffer's.

use super::attribute_setup::AttributeSetup;
use super::config::Dealing;
use super::findings::{Distributions, Findings};
use super::machine::Pipe;
use super::resident::Job;
use super::scheduler::{Ledger, Scheduler, Units};
use super::shading::Shading;
use super::texture_unit::TextureUnit;
use crate::engine::{Agenda, Alarm, Cycle, Link, Server, Throttle, Time};
use crate::geometry::VertexWork;
use crate::message::{Mark, Message, WarpMessage};
use crate::pass::Shared;
use crate::stats::{Counter, Kind, PerDraw, Stats};
use crate::{Options, SimError};
use fearless_simd::Simd;
use fearless_simd_macros::simd;

struct Core {
    units: Units,
    /// The scheduler to try first.
    turn: usize,
}

/// All cores, and the dispatcher in front of them. Each scheduler sleeps and wakes on its own.
pub struct Cores {
    dispatcher: Server,
    shading: Shading,
    cores: Vec<Core>,
    /// By core.
    schedulers: Vec<Scheduler>,
    schedulers_per_core: usize,
    attribute_setup: AttributeSetup,
    awaits_place: bool,
    /// Whether the next warp is the first of its bin.
    starts_bin: bool,
    /// The core that took the last warp.
    last_core: usize,
    /// The scheduler that takes the next batch of vertices.
    vertex_turn: usize,
    agenda: Agenda,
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

    /// `alarm` is the dispatcher's. The schedulers are the agenda's sleepers from `first_sleeper` on.
    pub fn new(
        alarm: Alarm,
        agenda: &Agenda,
        first_sleeper: usize,
        options: &Options,
        shared: &Shared,
    ) -> Self {
        let (config, draws) = (shared.config, shared.draws.len());
        let (count, per_core) = (config.core.count.get() as usize, config.core.schedulers());
        let core = |_| Core {
            units: Units {
                texture: TextureUnit::new(&config.texture, shared.memory),
                crossbar: Throttle::default(),
            },
            turn: 0,
        };
        Self {
            dispatcher: Server::new(alarm, draws),
            shading: Shading::new(options.batch_lanes, shared),
            cores: (0..count).map(core).collect(),
            schedulers: (0..count * per_core as usize)
                .map(|index| Scheduler::new(first_sleeper + index, config, draws))
                .collect(),
            schedulers_per_core: per_core as usize,
            attribute_setup: AttributeSetup::new(&config.attribute_setup, count, draws),
            awaits_place: false,
            starts_bin: true,
            last_core: count - 1,
            vertex_turn: 0,
            agenda: agenda.clone(),
            first_sleeper,
            ledger: Ledger {
                activity: PerDraw::new(draws),
                core: PerDraw::new(draws),
                pipes: PerDraw::new(draws),
                lanes: PerDraw::new(draws),
                reconvergence: PerDraw::new(draws),
                crossbar: PerDraw::new(draws),
                texture: PerDraw::new(draws),
                distributions: Distributions::default(),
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
            let Message::Work(warp) = next else {
                let end = self.dispatcher.take(now, input);
                self.starts_bin |= matches!(end, Message::Mark(Mark::EndBin(_)));
                let ticket = reorder.hold(end);
                reorder.release(ticket, Time::cycles(now));
                continue;
            };
            let (draw, is_executed) = (warp.draw, warp.shaded.is_some());
            let Some((core, place)) = self.find_place(warp.follows_sibling, shared) else { break };
            if !is_executed {
                self.shading.execute(simd, draw, input, shared)?;
            }
            let (state, (arrival, message)) = (&shared.draws[draw], input.pop(now));
            self.dispatcher.begin(now, arrival, draw);
            self.dispatcher
                .work(shared.config.core.launch_lanes_per_cycle.time_for(state.warp_width()));
            if let Message::Work(warp) = &message {
                let (shaded, lane) = warp.results();
                let job = Job {
                    draw,
                    shaded: Some(shaded),
                    warp: lane >> state.warp_width().ilog2(),
                    occupied: warp.occupied(),
                    ticket: reorder.next_ticket(),
                    arrival: Time::cycles(arrival),
                    dealt: self.attribute_setup.load(
                        self.dispatcher.started_at(),
                        warp,
                        state.plan.varyings as u32,
                        core,
                    ),
                };
                if let Some(first_issue) =
                    self.schedulers[place].deal(job, &mut self.ledger, shared)
                {
                    self.agenda.wake_by(self.first_sleeper + place, first_issue);
                }
            }
            reorder.hold(message);
        }
        Ok(())
    }

    fn launch_vertices(&mut self, now: Cycle, vertices: &mut Link<VertexWork>) {
        while let Some((arrival, _)) = vertices.head(now) {
            // Across the cores first, as a run of batches would otherwise land on one.
            let (cores, turn) = (self.cores.len(), self.vertex_turn);
            let scheduler =
                &mut self.schedulers[turn % cores * self.schedulers_per_core + turn / cores];
            if !self
                .dispatcher
                .alarm()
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
        let (first, tries) = match config.dealing {
            Dealing::Bins if shared.config.binner.enabled => {
                if std::mem::take(&mut self.starts_bin) {
                    self.last_core = self.next_core_with_fewest(Scheduler::held);
                }
                (self.last_core, 1)
            }
            Dealing::NextWithRoom | Dealing::Bins => (self.last_core + 1, count),
            Dealing::GroupsInTurn if follows_sibling => (self.last_core, 1),
            Dealing::GroupsInTurn => (self.next_core_with_fewest(Scheduler::queued), 1),
        };
        for index in (first..count).chain(0..first).take(tries) {
            let core = &mut self.cores[index];
            let has_room = |&turn: &usize| {
                self.schedulers[index * per_core + turn].queued()
                    < config.queued_warps.get() as usize
            };
            if let Some(turn) = (core.turn..per_core).chain(0..core.turn).find(has_room) {
                (core.turn, self.last_core, self.awaits_place) = (turn + 1, index, false);
                return Some((index, index * per_core + turn));
            }
        }
        self.awaits_place = true;
        None
    }

    /// The first core in turn of those whose schedulers count the fewest `warps`.
    fn next_core_with_fewest(&self, warps: impl Fn(&Scheduler) -> usize) -> usize {
        let per_core = self.schedulers_per_core;
        let count = |&core: &usize| {
            self.schedulers[core * per_core..][..per_core].iter().map(&warps).sum::<usize>()
        };
        (self.last_core + 1..self.cores.len())
            .chain(0..=self.last_core)
            .min_by_key(count)
            .unwrap_or(0)
    }

    /// Lets one scheduler issue all that it can in this cycle, and sets its next wake-up.
    #[simd]
    pub fn tick_scheduler<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        index: usize,
        reorder: &mut Link<WarpMessage>,
        shared: &mut Shared,
    ) -> Result<(), SimError> {
        let scheduler = &mut self.schedulers[index];
        let units = &mut self.cores[index / self.schedulers_per_core].units;
        let (mut next, queued) = (scheduler.next_issue(), scheduler.queued());
        while next.is_some_and(|cycle| cycle <= now) {
            scheduler.issue(now, units, reorder, &mut self.ledger, shared)?;
            next = scheduler.next_issue();
        }
        if self.awaits_place && scheduler.queued() < queued {
            self.dispatcher.alarm().ring_at(now + 1);
        }
        self.agenda.set(self.first_sleeper + index, next);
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
        ledger.core[stats.len() - 1].imbalance_cycles =
            busiest.unwrap_or_default() * cores as u32 - all;
        ledger.activity.report_activity(Self::NAME, schedulers, stats);
        ledger.core.report_mean(schedulers, stats);
        ledger.lanes.report(stats);
        ledger.reconvergence.report(stats);
        ledger.crossbar.report(stats);
        ledger.texture.report_mean(cores, stats);
        for (pipe, counter) in Self::pipe_counters().iter().enumerate() {
            let copies = if pipe == Pipe::Crossbar as usize { cores } else { schedulers };
            ledger.pipes.report_one(
                &counter.name,
                |busy| busy[pipe].as_cycles() / copies as f64,
                stats,
            );
        }
        let derivative_warnings = self.shading.report(shared, stats);
        self.dispatcher.report(Self::DISPATCHER, end, stats);
        self.attribute_setup.report(stats);
        Findings { distributions: self.ledger.distributions, derivative_warnings }
    }
}
