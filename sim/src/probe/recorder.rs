//! Records when things happen in a frame, for the timeline and the samples.

use super::{MOST_INTERVALS, Probe, Sampler, Samples};
use crate::engine::{Cycle, Label, SimError, Time};
use crate::stats::Stats;
use crate::units::cores::Core;
use std::ops::Range;

/// The most stretches in a frame's timeline.
const MOST_STRETCHES: usize = 1_000_000;

/// What one stage or scheduler did within the timeline's window.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Track {
    /// The prefix of a stage's counters, or `scheduler N`.
    pub name: String,
    /// A stage's partition, where there are several.
    pub partition: Option<u32>,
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

/// The sampled columns, which the busy time of each kind of unit follows.
#[derive(Clone, Copy)]
enum Column {
    Fragments,
    Warps,
    Resident,
    LaneSlots,
    LanesLive,
    DramRead,
    DramWritten,
    FirstBusy,
}

/// In the order of [`Column`], up to the busy times.
const COLUMN_NAMES: [&str; Column::FirstBusy as usize] = [
    "fragments_shaded",
    "warps",
    "resident_warp_cycles",
    "lane_slots",
    "lanes_live",
    "dram.read_bytes",
    "dram.written_bytes",
];

/// The log of one frame.
pub struct Recorder {
    start: Time,
    window: Range<f64>,
    /// By waker.
    tracks: Vec<Track>,
    /// Likewise: an index into `kinds`.
    kind_of: Vec<usize>,
    /// The name of each kind of unit, and how many there are of it.
    kinds: Vec<(&'static str, usize)>,
    /// By the number of a draw: its command, and its index there.
    draws: Vec<(usize, usize)>,
    /// Likewise: the lane slots and live lanes that have been sampled.
    lanes_seen: Vec<[u64; 2]>,
    stretches: usize,
    sampler: Option<Sampler>,
}

impl Recorder {
    pub fn new(probe: &Probe, labels: &[Label], numbers: &[Range<usize>], start: Cycle) -> Self {
        let (mut kinds, mut kind_of) = (vec![(Core::NAME, 0)], Vec::new());
        for label in labels {
            let kind = kinds.iter().position(|kind| kind.0 == label.name).unwrap_or(kinds.len());
            kinds.resize(kinds.len().max(kind + 1), (label.name, 0));
            kinds[kind].1 += 1;
            kind_of.push(kind);
        }
        let mut tracks: Vec<Track> = Vec::new();
        for (label, &kind) in labels.iter().zip(&kind_of) {
            let copy = Some(label.copy as u32);
            tracks.push(if label.name == Core::NAME {
                let index = tracks.iter().rev().take_while(|track| track.core == copy).count();
                Track { name: format!("scheduler {index}"), core: copy, ..Track::default() }
            } else {
                Track {
                    name: label.name.into(),
                    partition: copy.filter(|_| kinds[kind].1 > 1),
                    ..Track::default()
                }
            });
        }
        let draws = numbers
            .iter()
            .enumerate()
            .flat_map(|(command, numbers)| (0..numbers.len()).map(move |index| (command, index)));
        let (draws, window): (Vec<_>, _) =
            (draws.collect(), probe.timeline.clone().unwrap_or_default());
        Self {
            start: Time::cycles(start),
            window: window.start as f64..window.end as f64,
            tracks,
            kind_of,
            lanes_seen: vec![[0; 2]; draws.len()],
            draws,
            stretches: 0,
            sampler: probe
                .sample_cycles
                .map(|cycles| Sampler::new(cycles, COLUMN_NAMES.len() + kinds.len())),
            kinds,
        }
    }

    fn in_frame(&self, span: Range<Time>) -> Range<Time> {
        span.start - self.start..span.end - self.start
    }

    fn stretch(&self, number: usize, span: &Range<Time>) -> Option<Stretch> {
        let cycles = span.start.as_cycles().max(self.window.start)
            ..span.end.as_cycles().min(self.window.end);
        let (pass, draw) = self.draws[number];
        (!cycles.is_empty() && self.stretches <= MOST_STRETCHES).then_some(Stretch {
            pass,
            draw,
            cycles,
        })
    }

    /// A stage has worked, or a scheduler has issued.
    pub fn busy(&mut self, waker: usize, draw: usize, span: Range<Time>) {
        let span = self.in_frame(span);
        if let Some(new) = self.stretch(draw, &span) {
            let busy = &mut self.tracks[waker].busy;
            match busy.last_mut() {
                Some(last)
                    if (last.pass, last.draw, last.cycles.end)
                        == (new.pass, new.draw, new.cycles.start) =>
                {
                    last.cycles.end = new.cycles.end
                }
                _ => {
                    busy.push(new);
                    self.stretches += 1;
                }
            }
        }
        let (Some(sampler), kind) = (&mut self.sampler, self.kind_of[waker]) else { return };
        sampler.spread(Column::FirstBusy as usize + kind, span, 1.0 / self.kinds[kind].1 as f64);
    }

    /// A draw's lane slots and live lanes stand at `lanes` from some moment.
    pub fn issued(&mut self, draw: usize, at: Time, lanes: [u64; 2]) {
        let Some(sampler) = &mut self.sampler else { return };
        let [slots, live] = std::mem::replace(&mut self.lanes_seen[draw], lanes);
        sampler.add(Column::LaneSlots as usize, at - self.start, (lanes[0] - slots) as f64);
        sampler.add(Column::LanesLive as usize, at - self.start, (lanes[1] - live) as f64);
    }

    /// A warp that was launched with `fragments` live lanes has ended.
    pub fn warp(&mut self, scheduler: usize, draw: usize, span: Range<Time>, fragments: u32) {
        let span = self.in_frame(span);
        if let Some(stretch) = self.stretch(draw, &span) {
            self.tracks[scheduler].warps.push((stretch, fragments));
            self.stretches += 1;
        }
        let Some(sampler) = &mut self.sampler else { return };
        sampler.add(Column::Fragments as usize, span.start, fragments.into());
        sampler.add(Column::Warps as usize, span.start, 1.0);
        sampler.spread(Column::Resident as usize, span, 1.0);
    }

    pub fn transferred(&mut self, at: Time, bytes: u64, is_write: bool) {
        if let Some(sampler) = &mut self.sampler {
            let column = if is_write { Column::DramWritten } else { Column::DramRead };
            sampler.add(column as usize, at - self.start, bytes as f64);
        }
    }

    pub fn check_limits(&self, now: Cycle) -> Result<(), SimError> {
        let cycles = now - self.start.floor();
        let (place, cause) = if self.stretches > MOST_STRETCHES {
            (
                "timeline",
                format!("the window holds more than {MOST_STRETCHES} spans; choose a shorter one"),
            )
        } else if self.sampler.as_ref().is_some_and(|sampler| !sampler.can_hold(cycles)) {
            (
                "samples",
                format!(
                    "{cycles} cycles make more than {MOST_INTERVALS} intervals; choose longer ones"
                ),
            )
        } else {
            return Ok(());
        };
        Err(SimError { place: place.into(), cause })
    }

    /// The timeline and the samples of a frame with these `stats`, less the stages that are off.
    pub fn finish(
        mut self,
        probe: &Probe,
        end: Cycle,
        stats: &Stats,
    ) -> (Vec<Track>, Option<Samples>) {
        let busy = |stage: &str| {
            Some(format!("{stage}.busy_cycles")).filter(|name| stats.get(name).is_some())
        };
        self.tracks.retain(|track| {
            probe.timeline.is_some() && (track.core.is_some() || busy(&track.name).is_some())
        });
        self.tracks.sort_by_key(|track| (track.core, track.partition));
        let names = (COLUMN_NAMES.into_iter().map(|name| Some(name.into())))
            .chain(self.kinds.iter().map(|kind| busy(kind.0)));
        (self.tracks, self.sampler.map(|sampler| sampler.finish(end - self.start.floor(), names)))
    }
}
