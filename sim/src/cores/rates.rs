//! What one machine instruction of one warp costs its scheduler.

use super::machine::{Pipe, Step};
use crate::Config;
use crate::engine::Time;

pub struct Rates {
    /// One issue slot.
    pub slot: Time,
    wide_slot: Time,
    intervals: [Time; Pipe::LIMITED],
    /// By pipe.
    latencies: [Time; 8],
    schedulers: u32,
}

impl Rates {
    pub fn new(config: &Config, warp_width: u32) -> Self {
        let core = &config.core;
        let lanes = warp_width * core.schedulers();
        let slot_cycles = f64::from(lanes) / f64::from(core.alu_lanes.get());
        let pipes = [core.logic, core.multiplier, core.special, core.interpolator];
        let [logic, multiplier, special, interpolator] =
            pipes.map(|pipe| pipe.lanes.time_for(lanes));
        let intervals =
            [logic, multiplier, special, interpolator, config.crossbar.lanes.time_for(warp_width)];
        let [logic, multiplier, special, interpolator] =
            pipes.map(|pipe| pipe.latency_cycles.time());
        let (crossbar, alu) =
            (config.crossbar.latency_cycles.time(), core.alu_latency_cycles.time());
        Self {
            slot: Time::from_cycles(slot_cycles),
            wide_slot: Time::from_cycles(slot_cycles)
                + core.bank_conflict_slots.time().scaled(slot_cycles),
            intervals,
            latencies: [
                logic,
                multiplier,
                special,
                interpolator,
                crossbar,
                alu,
                Time::ZERO,
                core.branch_cycles.time(),
            ],
            schedulers: core.schedulers(),
        }
    }

    /// How long a step holds the issue port.
    pub fn issue(&self, step: &Step) -> Time {
        if step.is_wide { self.wide_slot } else { self.slot }
    }

    /// How long a step holds its pipe, if that has a rate of its own.
    pub fn interval(&self, pipe: Pipe) -> Option<Time> {
        self.intervals.get(pipe as usize).copied()
    }

    /// Likewise, while the core's other schedulers take their turns at what they share.
    pub fn contended_interval(&self, pipe: Pipe) -> Option<Time> {
        self.interval(pipe)
            .map(|interval| interval * if pipe == Pipe::Crossbar { self.schedulers } else { 1 })
    }

    /// From a step's issue to its result.
    pub fn latency(&self, pipe: Pipe) -> Time {
        self.latencies[pipe as usize]
    }
}
