//! One warp scheduler: the warps that it holds, and the issue of their segments.

use super::machine::Pipe;
use super::resident::{Job, Resident};
use super::scheduling::{Candidate, Scheduling, Setting};
use super::texture_unit::TextureUnit;
use super::{
    CrossbarCounters, Distributions, LaneCounters, ReconvergenceCounters, TextureCounters,
};
use crate::draw_plan::ShaderCode;
use crate::engine::{Activity, Cycle, Link, Throttle, Time};
use crate::message::WarpMessage;
use crate::pass::Shared;
use crate::probe::Recorder;
use crate::stats::{PerDraw, Stats, declare_counters};
use crate::{Config, SimError};
use std::collections::VecDeque;

declare_counters! {
    pub struct CoreCounters {
        "core." {
            /// Time in which a scheduler had warps but none was ready. Like the core's other
            /// times it is a mean over the schedulers; with busy, starved and blocked time it adds
            /// up to the cycles.
            stalled_cycles: Time = "cycles",
            /// The part of the busy time that went to vertex shaders.
            vertex_cycles: Time = "cycles",
            /// How much longer the busiest core was busy than the mean. It counts for a pass's last draw.
            imbalance_cycles: Time = "cycles",
            /// Segments of fragment shaders issued.
            segments: u64 = "segments",
        }
    }
}

/// What all schedulers count into.
pub struct Ledger {
    pub activity: PerDraw<Activity>,
    pub core: PerDraw<CoreCounters>,
    pub pipes: PerDraw<[Time; Pipe::LIMITED]>,
    pub lanes: PerDraw<LaneCounters>,
    pub reconvergence: PerDraw<ReconvergenceCounters>,
    pub crossbar: PerDraw<CrossbarCounters>,
    pub texture: PerDraw<TextureCounters>,
    pub distributions: Distributions,
    pub recorder: Option<Recorder>,
}

/// What the schedulers of one core share.
pub struct Units {
    pub texture: TextureUnit,
    pub crossbar: Throttle,
}

/// What warps take up in a scheduler.
#[derive(Clone, Copy, Debug, Default)]
struct Occupancy {
    lanes: u32,
    register_bytes: u32,
}

impl Occupancy {
    fn of(code: &ShaderCode) -> Self {
        Self { lanes: code.warp_width, register_bytes: code.register_bytes }
    }
}

pub struct Scheduler {
    /// Its number on the agenda.
    sleeper: usize,
    policy: Box<dyn Scheduling>,
    /// Dealt to it, and waiting for a place.
    queue: VecDeque<Job>,
    /// The warps that have more to issue, oldest first.
    candidates: Vec<Candidate>,
    /// In the same order.
    #[expect(clippy::vec_box, reason = "they are shifted often, and are large")]
    residents: Vec<Box<Resident>>,
    #[expect(clippy::vec_box, reason = "the boxes are what is reused")]
    spare: Vec<Box<Resident>>,
    /// Warps that have issued everything: when each ends, and what it frees then.
    leaving: VecDeque<(Time, Occupancy)>,
    free: Occupancy,
    /// When the last of `free` was given up.
    freed_at: Time,
    next_id: u64,
    pipes: [Throttle; Pipe::Crossbar as usize],
    /// The issue port is taken, or known to be idle, until then.
    port_free: Time,
    busy: Time,
    vertices_done: Time,
    /// When the last of the warps that have left `residents` ends.
    drained: Time,
}

impl Scheduler {
    pub fn new(sleeper: usize, config: &Config, draws: usize) -> Self {
        let core = &config.core;
        Self {
            sleeper,
            policy: core.scheduler.build(Setting { draws }),
            queue: VecDeque::new(),
            candidates: Vec::new(),
            residents: Vec::new(),
            spare: Vec::new(),
            leaving: VecDeque::new(),
            free: Occupancy {
                lanes: core.max_resident_lanes.get() / core.schedulers(),
                register_bytes: core.scheduler_register_bytes(),
            },
            freed_at: Time::ZERO,
            next_id: 1,
            pipes: Default::default(),
            port_free: Time::ZERO,
            busy: Time::ZERO,
            vertices_done: Time::ZERO,
            drained: Time::ZERO,
        }
    }

    /// The first cycle in which it can issue.
    #[inline(always)]
    pub fn next_issue(&self) -> Option<Cycle> {
        self.candidates
            .iter()
            .map(|warp| warp.ready_at)
            .min()
            .map(|ready| ready.max(self.port_free.floor()))
    }

    /// Warps that wait for a place.
    #[inline]
    pub fn queued(&self) -> usize {
        self.queue.len()
    }

    /// Warps that it holds, queued ones included.
    pub fn held(&self) -> usize {
        self.queue.len() + self.residents.len()
    }

    /// How long it has issued.
    pub fn busy(&self) -> Time {
        self.busy
    }

    /// When it has issued the vertex work that it was given.
    pub fn vertices_done(&self) -> Time {
        self.vertices_done
    }

    /// Accounts for the time up to `until` in which it issued nothing, for work that came at `arrival`.
    #[inline(always)]
    fn idle(&mut self, arrival: Time, until: Time, draw: usize, ledger: &mut Ledger) {
        if until > self.port_free {
            let stalled_until =
                if self.candidates.is_empty() { self.drained.min(until) } else { until };
            ledger.core[draw].stalled_cycles += stalled_until - self.port_free;
            ledger.activity[draw].wait(stalled_until.max(self.port_free), arrival, until);
            self.port_free = until;
        }
    }

    /// Holds the issue port from `earliest` or once it is free, and returns the start.
    #[inline(always)]
    fn occupy(
        &mut self,
        arrival: Time,
        earliest: Time,
        duration: Time,
        draw: usize,
        ledger: &mut Ledger,
    ) -> Time {
        self.idle(arrival, earliest, draw, ledger);
        ledger.activity[draw].busy += duration;
        self.busy += duration;
        if let Some(recorder) = &ledger.recorder {
            recorder.issued(
                self.sleeper,
                draw,
                self.port_free..self.port_free + duration,
                &ledger.lanes[draw],
            );
        }
        self.port_free += duration;
        self.port_free - duration
    }

    /// Gives issue time to a batch of vertices, ahead of any fragment warp.
    pub fn shade_vertices(
        &mut self,
        now: Cycle,
        arrival: Cycle,
        duration: Time,
        draw: usize,
        ledger: &mut Ledger,
    ) {
        self.occupy(Time::cycles(arrival), Time::cycles(now), duration, draw, ledger);
        ledger.core[draw].vertex_cycles += duration;
        self.vertices_done = self.port_free;
    }

    /// Takes a warp, and returns the cycle in which it can first issue if it has a place already.
    #[inline(always)]
    pub fn deal(&mut self, job: Job, ledger: &mut Ledger, shared: &Shared) -> Option<Cycle> {
        self.queue.push_back(job);
        let launched = self.queue.len() == 1 && self.launch_next(ledger, shared);
        self.candidates
            .last()
            .filter(|_| launched)
            .map(|warp| warp.ready_at.max(self.port_free.floor()))
    }

    /// Launches the first queued warp if it fits once the warps that are leaving have left.
    #[inline(always)]
    fn launch_next(&mut self, ledger: &mut Ledger, shared: &Shared) -> bool {
        let Some(job) = self.queue.front() else { return false };
        let (draw, dealt) = (job.draw, job.dealt);
        let code = shared.draws[draw].fragment().code;
        let need = Occupancy::of(code);
        loop {
            let fits =
                need.lanes <= self.free.lanes && need.register_bytes <= self.free.register_bytes;
            match self.leaving.pop_front_if(|(end, _)| !fits || *end <= dealt) {
                Some((end, freed)) => {
                    self.free.lanes += freed.lanes;
                    self.free.register_bytes += freed.register_bytes;
                    self.freed_at = self.freed_at.max(end);
                }
                None if fits => break,
                None => return false,
            }
        }
        let Some(job) = self.queue.pop_front() else { return false };
        self.free.lanes -= need.lanes;
        self.free.register_bytes -= need.register_bytes;
        let launched = dealt.max(self.freed_at);
        if self.candidates.is_empty() {
            self.idle(job.arrival, launched, draw, ledger);
        }
        let mut resident = Resident::launch(self.spare.pop(), job, launched, code, shared.config);
        let awaits_memory =
            resident.find_segment(code, ledger, shared.config).expect("every path has an exit");
        self.candidates.push(Candidate {
            id: self.next_id,
            draw,
            ready_at: resident.ready.floor(),
            awaits_memory,
        });
        self.residents.push(resident);
        self.next_id += 1;
        ledger.distributions.resident_warps += (self.residents.len() + self.leaving.len()) as u64;
        true
    }

    /// Issues one segment of a warp that is ready now. A warp that ends is released from `reorder`.
    #[inline(always)]
    pub fn issue(
        &mut self,
        now: Cycle,
        units: &mut Units,
        reorder: &mut Link<WarpMessage>,
        ledger: &mut Ledger,
        shared: &mut Shared,
    ) -> Result<(), SimError> {
        let picked = self.policy.pick(now, &self.candidates);
        let Some(index) = picked
            .filter(|&index| self.candidates.get(index).is_some_and(|warp| warp.ready_at <= now))
        else {
            return Err(shared.draws[self.candidates[0].draw]
                .error("the scheduling policy picked no ready warp".into()));
        };
        let draw = self.candidates[index].draw;
        let code = shared.draws[draw].fragment().code;
        let (segment, ready) = (self.residents[index].segment(code), self.residents[index].ready);
        let start = self.occupy(ready, ready, segment.issue, draw, ledger);
        ledger.core[draw].segments += 1;

        let mut held_up = Time::ZERO;
        for used in &segment.pipes {
            let pipe = self.pipes.get_mut(used.pipe as usize).unwrap_or(&mut units.crossbar);
            held_up = held_up.max(pipe.reserve(start, used.busy) - (start + used.done));
            ledger.pipes[draw][used.pipe as usize] += used.busy;
        }
        let resident = &mut *self.residents[index];
        resident.request(start, code, units, ledger, shared.memory);
        resident.complete(segment, start + held_up);
        if let Some(awaits_memory) = resident.find_segment(code, ledger, shared.config) {
            let candidate = &mut self.candidates[index];
            (candidate.ready_at, candidate.awaits_memory) = (resident.ready.floor(), awaits_memory);
            return Ok(());
        }

        let end = resident.ready.max(self.port_free);
        ledger.distributions.warp_latency_cycles += (end - resident.launched).ceil();
        if let Some(recorder) = &ledger.recorder {
            recorder.warp(self.sleeper, draw, resident.launched..end, resident.job.fragments(code));
        }
        reorder.release(resident.job.ticket, end);
        resident.job.shaded = None;
        self.drained = self.drained.max(end);
        self.leaving.push_back((end, Occupancy::of(code)));
        self.candidates.remove(index);
        self.spare.push(self.residents.remove(index));
        while self.launch_next(ledger, shared) {}
        Ok(())
    }

    /// Accounts for the time to the end of the pass, whose last draw is `draw`.
    pub fn report(&mut self, end: Cycle, draw: usize, ledger: &mut Ledger, stats: &mut [Stats]) {
        self.idle(Time::cycles(end), Time::cycles(end), draw, ledger);
        self.policy.report(stats);
    }
}
