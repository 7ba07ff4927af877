//! A warp in a core: its place on its path, and its scoreboard.

use super::{Counts, Lookup, Path, Units, Walk};
use crate::driver::ShaderCode;
use crate::driver::schedule::{Pipe, Request, Segment};
use crate::engine::{Ticket, Time};
use crate::memory::Memory;
use crate::units::Config;
use crate::work::in_flight::WarpBatch;
use fragsim_shader::Record;
use std::ops::Range;

/// What a scheduler needs to run a warp. The warp itself waits in the reorder buffer.
#[derive(Clone, Copy)]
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

/// A register's place on the scoreboard.
#[derive(Clone, Copy, Default)]
struct Pending {
    ready: Time,
    from_memory: bool,
}

/// What each segment needs comes first, to keep it in the host's cache.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Resident {
    /// When its next segment may start.
    pub ready: Time,
    /// What is left of the present block.
    segments: Range<u32>,
    /// Where the present block's footprints start, divided by the batch's warps.
    footprints: u32,
    /// The place of its batch, and its index there.
    pub batch: u32,
    warp: usize,
    pub ticket: Ticket,
    pub launched: Time,
    /// When its last store has left the core. It cannot end sooner.
    pub stored: Time,
    /// By register. What an earlier warp left here lies in the past.
    scoreboard: Box<[Pending]>,
    path: Path,
}

impl Resident {
    /// Starts a warp, in the place of one that has ended or of the default.
    #[inline(always)]
    pub fn launch(
        &mut self,
        job: &Job,
        launched: Time,
        code: &ShaderCode,
        record: &Record,
        config: &Config,
    ) {
        self.path.start(job.warp, job.quads, record, code);
        self.ready = launched + Time::cycles(config.core.launch_cycles.get().into());
        (self.batch, self.warp, self.ticket, self.launched) =
            (job.batch, job.warp, job.ticket, launched);
        let registers = code.program().register_count as usize;
        if self.scoreboard.len() < registers {
            self.grow_scoreboard(registers);
        }
    }

    #[cold]
    fn grow_scoreboard(&mut self, registers: usize) {
        let mut scoreboard = std::mem::take(&mut self.scoreboard).into_vec();
        scoreboard.resize(registers, Pending::default());
        self.scoreboard = scoreboard.into();
    }

    /// The lanes that it launched live.
    #[cold]
    pub fn fragments(&self, batch: &WarpBatch) -> u32 {
        batch.record.states[0].live.group(self.warp, batch.warp_lanes).count_ones()
    }

    /// The segment that it issues next.
    #[inline(always)]
    pub fn segment<'a>(&self, code: &'a ShaderCode) -> &'a Segment {
        &code.schedule.segments[self.segments.start as usize]
    }

    /// Puts the request that starts its segment to the texture unit.
    #[inline(always)]
    pub fn request(
        &mut self,
        start: Time,
        request: &Request,
        batch: &WarpBatch,
        units: &mut Units,
        counts: &mut Counts,
        memory: &mut Memory,
    ) {
        let footprint = &batch.record.footprints
            [(self.footprints as usize + request.index) * batch.warps + self.warp];
        let lines =
            &batch.record.lines[footprint.lines.start as usize..footprint.lines.end as usize];
        let lookup = Lookup {
            op: request.op,
            warp_width: batch.warp_lanes as u32,
            footprint,
            lines,
            draw: batch.draw,
        };
        let mut start = start;
        if request.exchanging > Time::ZERO {
            start = units.crossbar.reserve(start, request.exchanging);
            counts.pipes[Pipe::Crossbar as usize] += request.exchanging;
        }
        let ready = units.texture.request(start, lookup, &mut counts.texture, memory);
        if request.op.has_side_effect() {
            self.stored = units.texture.free_at();
        }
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
        counts: &mut Counts,
        config: &Config,
    ) -> Option<bool> {
        while self.segments.is_empty() {
            let mut walk = Walk {
                record,
                code,
                config: &config.reconvergence,
                lanes: &mut counts.lanes,
                counters: &mut counts.reconvergence,
            };
            let stop = self.path.advance(&mut walk)?;
            let block = &code.schedule.blocks[stop.block as usize];
            counts.crossbar.derivatives += u64::from(block.derivatives);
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
