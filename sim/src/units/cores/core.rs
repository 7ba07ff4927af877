//! One core: its warp schedulers, and the units that they share.

use super::{
    CoreContext, Crossbar, CrossbarCounters, Job, Scheduler, SchedulerCounters, TextureCounters,
    TextureUnit,
};
use crate::engine::{CounterInfo, CounterSet, Cycle, Label, SimError};
use crate::units::GpuBuilder;
use crate::units::cores::scheduling::SchedulingPolicy;
use std::collections::VecDeque;

/// A warp whose request L2 has yet to answer.
#[derive(Clone, Copy)]
pub struct Requester {
    /// In its core.
    pub scheduler: usize,
    /// As [`Candidate::id`].
    pub warp: u64,
    /// The segment that made the request.
    pub segment: u32,
}

/// What the schedulers of one core share.
pub struct CoreUnits {
    pub texture: TextureUnit,
    pub crossbar: Crossbar,
    /// One for each outstanding request of the texture unit, oldest first.
    pub requesters: VecDeque<Requester>,
}

pub struct Core {
    units: CoreUnits,
    schedulers: Vec<Scheduler>,
    /// The scheduler that is offered the next fragment warp first.
    next_scheduler: usize,
    /// Fragment warps that wait at its schedulers for a slot.
    queued: usize,
    /// Warps of either kind that it has taken, and that have more to issue.
    held: usize,
    /// The most that wait at one scheduler.
    most_queued: usize,
}

impl Core {
    pub const NAME: &str = "core";

    pub fn counters() -> Vec<CounterInfo> {
        let shared = [CrossbarCounters::COUNTERS, TextureCounters::COUNTERS].concat();
        [SchedulerCounters::counters(), SchedulingPolicy::counters(), shared].concat()
    }

    /// The core of this number in the GPU.
    pub fn new(number: usize, gpu: &mut GpuBuilder) -> Self {
        let (config, graph) = (&gpu.config, &mut gpu.graph);
        let units = CoreUnits {
            texture: TextureUnit::new(config, gpu.arbiter.port(), graph.counters.table()),
            crossbar: Crossbar::new(graph.counters.table()),
            requesters: VecDeque::new(),
        };
        let scheduler = |index| {
            let waker = graph.waker(Label { name: Self::NAME, copy: number });
            Scheduler::new(index, waker, config, &mut graph.counters)
        };
        let schedulers = (0..config.core.schedulers() as usize).map(scheduler).collect();
        Self {
            units,
            schedulers,
            next_scheduler: 0,
            queued: 0,
            held: 0,
            most_queued: config.core.queued_warps.get() as usize,
        }
    }

    pub fn schedulers(&mut self) -> &mut [Scheduler] {
        &mut self.schedulers
    }

    /// Fragment warps that wait for a slot.
    #[inline(always)]
    pub fn queued(&self) -> usize {
        self.queued
    }

    /// Warps that wait or have more to issue.
    #[inline(always)]
    pub fn held(&self) -> usize {
        self.held
    }

    /// Whether it can take a fragment warp.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.queued < self.most_queued * self.schedulers.len()
    }

    /// Gives a fragment warp to the next scheduler that has room. There is one.
    #[inline(always)]
    pub fn take_fragments(&mut self, job: Job, context: &mut CoreContext) {
        loop {
            let index = self.next_scheduler;
            self.next_scheduler = if index + 1 == self.schedulers.len() { 0 } else { index + 1 };
            let scheduler = &mut self.schedulers[index];
            let queued = scheduler.queued();
            if queued < self.most_queued {
                scheduler.take(job, &self.units, context);
                self.held += 1;
                self.queued += scheduler.queued() - queued;
                return;
            }
        }
    }

    #[inline(always)]
    pub fn take_vertices(&mut self, scheduler: usize, job: Job, context: &mut CoreContext) {
        self.schedulers[scheduler].take(job, &self.units, context);
        self.held += 1;
    }

    /// Tells the warps that wait for L2 what it has answered.
    #[inline(always)]
    pub fn take_late_replies(&mut self, context: &CoreContext) {
        while let Some(&requester) = self.units.requesters.front()
            && let Some(ready) = self.units.texture.take_late_reply()
        {
            self.units.requesters.pop_front();
            self.schedulers[requester.scheduler].delay_result(requester, ready, context);
        }
    }

    /// Lets one scheduler issue all that it can in this cycle, and returns whether any warp ended.
    #[inline(always)]
    pub fn tick(
        &mut self,
        now: Cycle,
        scheduler: usize,
        context: &mut CoreContext,
    ) -> Result<bool, SimError> {
        self.take_late_replies(context);
        let scheduler = &mut self.schedulers[scheduler];
        let (queued, held) = (scheduler.queued(), self.held);
        while scheduler.can_issue(now) {
            self.held -= usize::from(scheduler.issue(now, &mut self.units, context)?);
        }
        self.queued -= queued - scheduler.queued();
        Ok(self.held < held)
    }

    pub fn invalidate_cache(&mut self, memory_bytes: u64, context: &CoreContext) {
        self.take_late_replies(context);
        self.units.texture.invalidate(memory_bytes);
    }
}
