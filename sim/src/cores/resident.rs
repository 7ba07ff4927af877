//! A warp in a core: its place on its path, and its scoreboard.

use super::machine::{Pipe, Request};
use super::path::{Path, Walk};
use super::scheduler::{Ledger, Units};
use super::segments::Segment;
use super::texture_unit::Lookup;
use crate::Config;
use crate::draw_plan::ShaderCode;
use crate::engine::{Ticket, Time};
use crate::in_flight::WarpBatch;
use crate::memory::Memory;
use fragsim_shader::Record;
use std::ops::Range;

/// What a scheduler needs to run a warp. The warp itself waits in the reorder buffer.
#[derive(Clone, Copy, Default)]
pub struct Job {
    pub draw: usize,
    /// The place of the batch that executed it.
    pub batch: u32,
    /// The warp's index in that batch.
    pub warp: usize,
    pub quads: u32,
    pub ticket: Ticket,
    /// When the warp reached the dispatcher.
    pub arrival: Time,
    /// When it could start, given a place.
    pub dealt: Time,
}

impl Job {
    /// The lanes that it launched live.
    #[cold]
    pub fn fragments(&self, batch: &WarpBatch) -> u32 {
        batch.record.states[0].live.group(self.warp, batch.warp_lanes).count_ones()
    }
}

/// A register's place on the scoreboard.
#[derive(Clone, Copy, Default)]
struct Pending {
    ready: Time,
    from_memory: bool,
}

#[derive(Default)]
pub struct Resident {
    pub job: Job,
    pub launched: Time,
    /// When its next segment may start.
    pub ready: Time,
    /// What is left of the present block.
    segments: Range<usize>,
    /// Where the present block's footprints start, divided by the batch's warps.
    footprints: usize,
    path: Path,
    /// By register. What an earlier warp left here lies in the past.
    scoreboard: Vec<Pending>,
}

impl Resident {
    /// Starts a warp, in the place of one that has ended or of the default.
    #[inline(always)]
    pub fn launch(&mut self, job: Job, launched: Time, code: &ShaderCode, config: &Config) {
        self.path.restart(job.warp, job.quads);
        self.ready = launched + Time::cycles(config.core.launch_cycles.get().into());
        (self.job, self.launched) = (job, launched);
        let registers = code.program().register_count as usize;
        if self.scoreboard.len() < registers {
            self.scoreboard.resize(registers, Pending::default());
        }
    }

    /// The segment that it issues next.
    #[inline(always)]
    pub fn segment<'a>(&self, code: &'a ShaderCode) -> &'a Segment {
        &code.schedule.segments[self.segments.start]
    }

    /// Puts the request that starts its segment to the texture unit.
    #[inline(always)]
    pub fn request(
        &mut self,
        start: Time,
        request: &Request,
        batch: &WarpBatch,
        units: &mut Units,
        ledger: &mut Ledger,
        memory: &mut Memory,
    ) {
        let Job { draw, warp, .. } = &self.job;
        let footprint =
            &batch.record.footprints[(self.footprints + request.index) * batch.warps + warp];
        let lines =
            &batch.record.lines[footprint.lines.start as usize..footprint.lines.end as usize];
        let lookup = Lookup {
            op: request.op,
            warp_width: batch.warp_lanes as u32,
            footprint,
            lines,
            draw: *draw,
        };
        let mut start = start;
        if request.exchanging > Time::ZERO {
            start = units.crossbar.reserve(start, request.exchanging);
            ledger.pipes[*draw][Pipe::Crossbar as usize] += request.exchanging;
        }
        let ready = units.texture.request(start, lookup, &mut ledger.texture[*draw], memory);
        for result in &request.results {
            self.scoreboard[result.0 as usize] = Pending { ready, from_memory: true };
        }
    }

    /// Steps past its segment, which ran as if alone from `start`.
    #[inline(always)]
    pub fn complete(&mut self, segment: &Segment, start: Time) {
        for &(register, at) in &segment.produces {
            self.scoreboard[register.0 as usize] =
                Pending { ready: start + at, from_memory: false };
        }
        self.ready = start + segment.span;
        self.segments.start += 1;
    }

    /// Finds the next segment, if there is one, and puts `ready` off until its operands are. It
    /// returns whether memory is what the warp then waits for.
    #[inline(always)]
    pub fn find_segment(
        &mut self,
        code: &ShaderCode,
        record: &Record,
        ledger: &mut Ledger,
        config: &Config,
    ) -> Option<bool> {
        let draw = self.job.draw;
        while self.segments.is_empty() {
            let mut walk = Walk {
                record,
                code,
                config: &config.reconvergence,
                lanes: &mut ledger.lanes[draw],
                counters: &mut ledger.reconvergence[draw],
            };
            let stop = self.path.advance(&mut walk)?;
            let block = &code.schedule.blocks[stop.block as usize];
            ledger.crossbar[draw].derivatives += u64::from(block.derivatives);
            (self.segments, self.footprints) = (block.segments.clone(), stop.footprints);
            self.ready += stop.delay;
        }
        let mut awaits_memory = false;
        for &(register, first_read) in &self.segment(code).needs {
            let pending = self.scoreboard[register.0 as usize];
            if pending.ready - first_read > self.ready {
                (self.ready, awaits_memory) = (pending.ready - first_read, pending.from_memory);
            }
        }
        Some(awaits_memory)
    }
}
