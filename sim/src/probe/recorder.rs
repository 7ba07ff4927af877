//! Records when things happen in a frame, for the timeline and the samples.

use super::{MOST_INTERVALS, Probe, Sampler, Samples};
use crate::engine::{Cycle, SimError, Time};
use crate::gpu::STAGES;
use crate::stats::Stats;
use crate::units::Config;
use crate::units::cores::{Cores, LaneCounters};
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

/// The most stretches in a frame's timeline.
const MOST_STRETCHES: usize = 1_000_000;

/// What one stage or scheduler did within the timeline's window.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Track {
    /// The prefix of a stage's counters, or `scheduler N`.
    pub name: String,
    /// A scheduler's core.
    pub core: Option<u32>,
    /// When it was busy, in order and without overlap.
    pub busy: Vec<Stretch>,
    /// A scheduler's warps from launch to end, each with the number of its live lanes.
    pub warps: Vec<(Stretch, u32)>,
}

/// Some time spent on one draw.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    /// An index into the frame's passes.
    pub pass: usize,
    /// An index into that pass's draws.
    pub draw: usize,
    /// Of the frame, cut to the window.
    pub cycles: Range<f64>,
}

/// The sampled columns, which each stage's busy time follows.
#[derive(Clone, Copy)]
enum Column {
    Fragments,
    Warps,
    Resident,
    LaneSlots,
    LanesLive,
    DramRead,
    DramWritten,
    CoreBusy,
}

/// In the order of [`Column`], up to the busy times.
const COLUMN_NAMES: [&str; Column::CoreBusy as usize] = [
    "fragments_shaded",
    "warps",
    "resident_warp_cycles",
    "lane_slots",
    "lanes_live",
    "dram.read_bytes",
    "dram.written_bytes",
];

struct Log {
    window: Range<f64>,
    /// By number on the agenda.
    tracks: Vec<Track>,
    stretches: usize,
    sampler: Option<Sampler>,
    pass: usize,
    pass_start: Time,
    /// By draw of the pass, the lane slots and live lanes that have been sampled.
    lanes_seen: Vec<[u64; 2]>,
}

impl Log {
    fn in_frame(&self, span: Range<Time>) -> Range<Time> {
        self.pass_start + span.start..self.pass_start + span.end
    }

    fn stretch(&self, draw: usize, span: &Range<Time>) -> Option<Stretch> {
        let cycles = span.start.as_cycles().max(self.window.start)
            ..span.end.as_cycles().min(self.window.end);
        let is_kept = !cycles.is_empty() && self.stretches <= MOST_STRETCHES;
        is_kept.then_some(Stretch { pass: self.pass, draw, cycles })
    }
}

/// A handle on the frame's log. Units are numbered as on the agenda, and times count from the start
/// of the present pass.
#[derive(Clone)]
pub struct Recorder(Rc<RefCell<Log>>);

impl Recorder {
    /// `None` if neither a timeline nor samples are asked for.
    pub fn new(probe: &Probe, config: &Config) -> Result<Option<Self>, SimError> {
        if probe.sample_cycles == Some(0) {
            return Err(refusal("samples", "an interval takes at least one cycle".into()));
        } else if probe.timeline.is_none() && probe.sample_cycles.is_none() {
            return Ok(None);
        }
        let stages = STAGES.iter().map(|&name| Track { name: name.into(), ..Track::default() });
        let schedulers = (0..config.core.count.get()).flat_map(|core| {
            (0..config.core.schedulers()).map(move |index| Track {
                name: format!("scheduler {index}"),
                core: Some(core),
                ..Track::default()
            })
        });
        let Range { start, end } = probe.timeline.clone().unwrap_or_default();
        let columns = COLUMN_NAMES.len() + 1 + STAGES.len();
        Ok(Some(Self(Rc::new(RefCell::new(Log {
            window: start as f64..end as f64,
            tracks: stages.chain(schedulers).collect(),
            stretches: 0,
            sampler: probe.sample_cycles.map(|cycles| Sampler::new(cycles, columns)),
            pass: 0,
            pass_start: Time::ZERO,
            lanes_seen: Vec::new(),
        })))))
    }

    /// A stage has worked, or a scheduler has issued.
    #[cold]
    pub fn busy(&self, unit: usize, draw: usize, span: Range<Time>) {
        let log = &mut *self.0.borrow_mut();
        let span = log.in_frame(span);
        if let Some(new) = log.stretch(draw, &span) {
            let busy = &mut log.tracks[unit].busy;
            match busy.last_mut() {
                Some(last)
                    if (last.pass, last.draw, last.cycles.end)
                        == (new.pass, draw, new.cycles.start) =>
                {
                    last.cycles.end = new.cycles.end
                }
                _ => {
                    busy.push(new);
                    log.stretches += 1;
                }
            }
        }
        let Some(sampler) = &mut log.sampler else { return };
        if unit < STAGES.len() {
            sampler.spread(Column::CoreBusy as usize + 1 + unit, span, 1.0);
        } else {
            let schedulers = log.tracks.len() - STAGES.len();
            sampler.spread(Column::CoreBusy as usize, span, 1.0 / schedulers as f64);
        }
    }

    /// A scheduler has issued, and the draw's counts of lanes now stand at `lanes`.
    #[cold]
    pub fn issued(&self, unit: usize, draw: usize, span: Range<Time>, lanes: &LaneCounters) {
        self.busy(unit, draw, span.clone());
        let log = &mut *self.0.borrow_mut();
        let Some(sampler) = &mut log.sampler else { return };
        log.lanes_seen.resize(log.lanes_seen.len().max(draw + 1), [0; 2]);
        let [slots, live] =
            std::mem::replace(&mut log.lanes_seen[draw], [lanes.lane_slots, lanes.lanes_live]);
        let at = log.pass_start + span.start;
        sampler.add(Column::LaneSlots as usize, at, (lanes.lane_slots - slots) as f64);
        sampler.add(Column::LanesLive as usize, at, (lanes.lanes_live - live) as f64);
    }

    /// A warp that was launched with `fragments` live lanes has ended.
    #[cold]
    pub fn warp(&self, unit: usize, draw: usize, span: Range<Time>, fragments: u32) {
        let log = &mut *self.0.borrow_mut();
        let span = log.in_frame(span);
        if let Some(stretch) = log.stretch(draw, &span) {
            log.tracks[unit].warps.push((stretch, fragments));
            log.stretches += 1;
        }
        let Some(sampler) = &mut log.sampler else { return };
        sampler.add(Column::Fragments as usize, span.start, fragments.into());
        sampler.add(Column::Warps as usize, span.start, 1.0);
        sampler.spread(Column::Resident as usize, span, 1.0);
    }

    /// DRAM has moved some bytes, at a time that counts from the start of the frame.
    #[cold]
    pub fn transferred(&self, in_frame: Time, bytes: u64, is_write: bool) {
        if let Some(sampler) = &mut self.0.borrow_mut().sampler {
            let column = if is_write { Column::DramWritten } else { Column::DramRead };
            sampler.add(column as usize, in_frame, bytes as f64);
        }
    }

    /// A pass or copy has ended, and the next starts in this cycle of the frame.
    pub fn end_command(&self, next_start: Cycle) -> Result<(), SimError> {
        let log = &mut *self.0.borrow_mut();
        (log.pass, log.pass_start) = (log.pass + 1, Time::cycles(next_start));
        log.lanes_seen.clear();
        if log.stretches > MOST_STRETCHES {
            let cause =
                format!("the window holds more than {MOST_STRETCHES} spans; choose a shorter one");
            Err(refusal("timeline", cause))
        } else if log.sampler.as_ref().is_some_and(|sampler| !sampler.can_hold(next_start)) {
            let cause = format!(
                "{next_start} cycles make more than {MOST_INTERVALS} intervals; choose longer ones"
            );
            Err(refusal("samples", cause))
        } else {
            Ok(())
        }
    }

    /// The timeline and the samples of a frame with these `stats`, less the stages that are off.
    pub fn finish(&self, probe: &Probe, stats: &Stats) -> (Vec<Track>, Option<Samples>) {
        let log = &mut *self.0.borrow_mut();
        let busy = |stage: &str| {
            Some(format!("{stage}.busy_cycles")).filter(|name| stats.get(name).is_some())
        };
        let mut tracks = std::mem::take(&mut log.tracks);
        tracks.retain(|track| {
            probe.timeline.is_some() && (track.core.is_some() || busy(&track.name).is_some())
        });
        let names = (COLUMN_NAMES.into_iter().map(|name| Some(name.into())))
            .chain([Cores::NAME].into_iter().chain(STAGES).map(busy));
        (tracks, log.sampler.take().map(|sampler| sampler.finish(log.pass_start.floor(), names)))
    }
}

fn refusal(place: &str, cause: String) -> SimError {
    SimError { place: place.into(), cause }
}
