//! Counters over the intervals of a frame.

use crate::engine::{Cycle, Time};
use std::ops::Range;

/// The most intervals in a frame.
pub const MOST_INTERVALS: usize = 500_000;

/// Counters over equal intervals of a frame, the last of which may be shorter.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Samples {
    /// The cycles of each.
    pub intervals: Vec<Range<u64>>,
    /// The counters.
    pub series: Vec<Series>,
}

/// One counter over time.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// A counter's name, in which case its values add up to that counter, or else
    /// `resident_warp_cycles`: the time that warps spent in the cores.
    pub name: String,
    /// One for each interval.
    pub values: Vec<f64>,
}

/// Sums by column and then by interval.
pub struct Sampler {
    interval_cycles: Cycle,
    columns: Vec<Vec<f64>>,
}

impl Sampler {
    pub fn new(interval_cycles: Cycle, columns: usize) -> Self {
        Self { interval_cycles, columns: vec![Vec::new(); columns] }
    }

    /// Whether the intervals of so many cycles are within the limit.
    pub fn can_hold(&self, cycles: Cycle) -> bool {
        cycles.div_ceil(self.interval_cycles) <= MOST_INTERVALS as u64
    }

    pub fn add(&mut self, column: usize, at: Time, amount: f64) {
        let (values, interval) = (&mut self.columns[column], at.floor() / self.interval_cycles);
        let interval = interval.min(MOST_INTERVALS as u64) as usize;
        values.resize(values.len().max(interval + 1), 0.0);
        values[interval] += amount;
    }

    /// Adds to each interval the cycles that it shares with `span`, times `weight`.
    pub fn spread(&mut self, column: usize, mut span: Range<Time>, weight: f64) {
        while span.start < span.end && self.can_hold(span.start.floor()) {
            let boundary = (span.start.floor() / self.interval_cycles + 1) * self.interval_cycles;
            let until = span.end.min(Time::cycles(boundary.min(span.end.ceil())));
            self.add(column, span.start, (until - span.start).as_cycles() * weight);
            span.start = until;
        }
    }

    /// The columns that have a name. What came after the frame's `cycles` joins the last interval.
    pub fn finish(self, cycles: Cycle, names: impl Iterator<Item = Option<String>>) -> Samples {
        let (step, count) = (self.interval_cycles, cycles.div_ceil(self.interval_cycles).max(1));
        let series = self.columns.into_iter().zip(names).filter_map(|(mut values, name)| {
            let last = count as usize - 1;
            values.resize(values.len().max(last + 1), 0.0);
            let rest = values.drain(last..).sum();
            values.push(rest);
            Some(Series { name: name?, values })
        });
        let intervals = (0..count).map(|at| at * step..cycles.min((at + 1) * step));
        Samples { intervals: intervals.collect(), series: series.collect() }
    }
}
