//! One warp scheduler: the warps that it holds, and the issue of their segments.

use super::{
    CrossbarCounters, HistogramTally, Job, LaneCounters, ReconvergenceCounters, Resident,
    TextureCounters, TextureUnit,
};
use crate::driver::ShaderCode;
use crate::driver::schedule::Pipe;
use crate::engine::{Activity, Cycle, Link, SimError, Throttle, Time};
use crate::gpu::Shared;
use crate::probe::Recorder;
use crate::stats::{PerDraw, Stats, declare_counters};
use crate::units::Config;
use crate::units::cores::scheduling::{Candidate, Scheduling, Setting};
use crate::work::WarpMessage;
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

/// What all schedulers count for one draw.
#[derive(Clone, Default)]
pub struct Counts {
    pub activity: Activity,
    pub core: CoreCounters,
    pub pipes: [Time; Pipe::LIMITED],
    pub lanes: LaneCounters,
    pub reconvergence: ReconvergenceCounters,
    pub crossbar: CrossbarCounters,
    pub texture: TextureCounters,
}

/// What all schedulers count into.
pub struct Ledger {
    pub counts: PerDraw<Counts>,
    pub warp_latency_cycles: HistogramTally,
    pub resident_warps: HistogramTally,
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
    /// Dealt to it, and waiting for a slot.
    queue: VecDeque<Job>,
    /// The warps that have more to issue, oldest first.
    candidates: Vec<Candidate>,
    /// No candidate can issue before both this cycle and the port is free, and one can then.
    ready_at: Cycle,
    /// By [`Candidate::slot`].
    residents: Vec<Resident>,
    /// The slots that no candidate has.
    vacant: Vec<u32>,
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
            vacant: Vec::new(),
            ready_at: Cycle::MAX,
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
        (!self.candidates.is_empty()).then(|| self.ready_at.max(self.port_free.floor()))
    }

    /// Brings `ready_at` up to date. Any warp that is ready once the port is will do.
    #[inline(always)]
    fn find_ready(&mut self) {
        let (mut ready_at, port_free) = (Cycle::MAX, self.port_free.floor());
        for warp in &self.candidates {
            ready_at = ready_at.min(warp.ready_at);
            if warp.ready_at <= port_free {
                break;
            }
        }
        self.ready_at = ready_at;
    }

    /// Warps that wait for a slot.
    #[inline]
    pub fn queued(&self) -> usize {
        self.queue.len()
    }

    /// Warps that it holds, queued ones included.
    #[inline]
    pub fn held(&self) -> usize {
        self.queue.len() + self.candidates.len()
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
    fn idle(&mut self, arrival: Time, until: Time, counts: &mut Counts) {
        if until > self.port_free {
            let stalled_until =
                if self.candidates.is_empty() { self.drained.min(until) } else { until };
            counts.core.stalled_cycles += stalled_until - self.port_free;
            counts.activity.wait(stalled_until.max(self.port_free), arrival, until);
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
        counts: &mut Counts,
        recorder: Option<&Recorder>,
    ) -> Time {
        self.idle(arrival, earliest, counts);
        counts.activity.busy += duration;
        self.busy += duration;
        if let Some(recorder) = recorder {
            recorder.issued(
                self.sleeper,
                draw,
                self.port_free..self.port_free + duration,
                &counts.lanes,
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
        let (counts, recorder) = (&mut ledger.counts[draw], ledger.recorder.as_ref());
        self.occupy(Time::cycles(arrival), Time::cycles(now), duration, draw, counts, recorder);
        counts.core.vertex_cycles += duration;
        self.vertices_done = self.port_free;
    }

    /// Takes a warp. If that brings the next issue forward, it returns the new cycle.
    #[inline(always)]
    pub fn deal(&mut self, job: Job, ledger: &mut Ledger, shared: &Shared) -> Option<Cycle> {
        let code = shared.draws[job.draw].fragment().code;
        if !(self.queue.is_empty() && self.make_room(code, job.dealt)) {
            self.queue.push_back(job);
            return None;
        }
        let before = self.ready_at;
        self.launch(job, code, ledger, shared);
        self.next_issue().filter(|&cycle| cycle < before)
    }

    /// Whether a warp that could start at `dealt` fits, once the warps that are leaving have left.
    #[inline(always)]
    fn make_room(&mut self, code: &ShaderCode, dealt: Time) -> bool {
        let need = Occupancy::of(code);
        loop {
            let fits =
                need.lanes <= self.free.lanes && need.register_bytes <= self.free.register_bytes;
            match self.leaving.front() {
                Some(&(end, freed)) if !fits || end <= dealt => {
                    self.leaving.pop_front();
                    self.free.lanes += freed.lanes;
                    self.free.register_bytes += freed.register_bytes;
                    self.freed_at = self.freed_at.max(end);
                }
                _ => return fits,
            }
        }
    }

    /// Starts a warp for which there is room.
    #[inline(always)]
    fn launch(&mut self, job: Job, code: &ShaderCode, ledger: &mut Ledger, shared: &Shared) {
        self.free.lanes -= code.warp_width;
        self.free.register_bytes -= code.register_bytes;
        let (draw, launched) = (job.draw, job.dealt.max(self.freed_at));
        let counts = &mut ledger.counts[draw];
        if self.candidates.is_empty() {
            self.idle(job.arrival, launched, counts);
        }
        let slot = self.vacant.pop().unwrap_or_else(|| self.add_slot());
        let resident = &mut self.residents[slot as usize];
        let record = &shared.batches[job.batch].record;
        resident.launch(&job, launched, code, record, shared.config);
        let awaits_memory = resident
            .find_segment(code, record, counts, shared.config)
            .expect("every path has an exit");
        let ready_at = resident.ready.floor();
        self.candidates.push(Candidate { id: self.next_id, draw, ready_at, awaits_memory, slot });
        self.ready_at = self.ready_at.min(ready_at);
        self.next_id += 1;
        ledger.resident_warps.add((self.candidates.len() + self.leaving.len()) as u64);
    }

    #[cold]
    fn add_slot(&mut self) -> u32 {
        self.residents.push(Resident::default());
        self.residents.len() as u32 - 1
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
        let Candidate { draw, slot, .. } = self.candidates[index];
        let (code, resident) = (shared.draws[draw].fragment().code, &self.residents[slot as usize]);
        let (segment, ready) = (resident.segment(code), resident.ready);
        let (counts, recorder) = (&mut ledger.counts[draw], ledger.recorder.as_ref());
        let start = self.occupy(ready, ready, segment.issue, draw, counts, recorder);
        counts.core.segments += 1;

        let mut held_up = Time::ZERO;
        for used in &segment.pipes {
            let pipe = self.pipes.get_mut(used.pipe as usize).unwrap_or(&mut units.crossbar);
            held_up = held_up.max(pipe.reserve(start, used.busy) - (start + used.done));
            counts.pipes[used.pipe as usize] += used.busy;
        }
        let resident = &mut self.residents[slot as usize];
        let batch = &shared.batches[resident.batch];
        if let Some(request) = &segment.request {
            resident.request(start, request, batch, units, counts, shared.memory);
        }
        resident.complete(segment, start + held_up);
        if let Some(awaits_memory) =
            resident.find_segment(code, &batch.record, counts, shared.config)
        {
            let candidate = &mut self.candidates[index];
            (candidate.ready_at, candidate.awaits_memory) = (resident.ready.floor(), awaits_memory);
            self.find_ready();
            return Ok(());
        }

        let end = resident.ready.max(self.port_free).max(resident.stored);
        ledger.warp_latency_cycles.add((end - resident.launched).ceil());
        if let Some(recorder) = &ledger.recorder {
            recorder.warp(self.sleeper, draw, resident.launched..end, resident.fragments(batch));
        }
        reorder.release(resident.ticket, end);
        self.drained = self.drained.max(end);
        self.leaving.push_back((end, Occupancy::of(code)));
        if index + 1 == self.candidates.len() {
            self.candidates.pop();
        } else {
            self.candidates.remove(index);
        }
        self.vacant.push(slot);
        while let Some(&Job { draw, dealt, .. }) = self.queue.front()
            && let code = shared.draws[draw].fragment().code
            && self.make_room(code, dealt)
            && let Some(job) = self.queue.pop_front()
        {
            self.launch(job, code, ledger, shared);
        }
        self.find_ready();
        Ok(())
    }

    /// Accounts for the time to the end of the pass, whose last draw is `draw`.
    pub fn report(&mut self, end: Cycle, draw: usize, ledger: &mut Ledger, stats: &mut [Stats]) {
        self.idle(Time::cycles(end), Time::cycles(end), &mut ledger.counts[draw]);
        self.policy.report(stats);
    }
}
