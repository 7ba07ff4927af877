//! Declaring counters.

use super::{Stats, position};
use crate::engine::{Activity, Time};
use std::borrow::Cow;
use std::ops::{Index, IndexMut};

/// One reported number.
#[derive(Clone, Debug)]
pub struct Counter {
    /// Its key in results. A stage's own counters carry the stage's prefix.
    pub name: Cow<'static, str>,
    /// What it counts, or `ratio`.
    pub unit: &'static str,
    /// What it means, in a sentence or two.
    pub meaning: &'static str,
    /// How it adds up.
    pub kind: Kind,
}

/// How a counter adds up over draws, passes and frames.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// A sum of whole numbers.
    Count,
    /// A sum that may have a fraction.
    Amount,
    /// Worked out from the sums.
    Derived(fn(&Stats) -> Option<f64>),
}

/// A type in which a stage keeps a counter.
pub(crate) trait Tally: Copy {
    const KIND: Kind;

    /// The reported number. Time is the mean over the `units` copies of the hardware that spent it.
    fn value(self, units: usize) -> f64;
}

impl Tally for u64 {
    const KIND: Kind = Kind::Count;

    fn value(self, _units: usize) -> f64 {
        self as f64
    }
}

impl Tally for Time {
    const KIND: Kind = Kind::Amount;

    fn value(self, units: usize) -> f64 {
        self.as_cycles() / units as f64
    }
}

/// A struct made by [`declare_counters`].
pub(crate) trait CounterSet {
    const COUNTERS: &[Counter];

    /// In the order of [`Self::COUNTERS`].
    fn values(&self, units: usize) -> impl Iterator<Item = f64>;
}

/// Declares a struct of counters. Each field's doc comment is its meaning, and its name follows
/// the prefix of its group.
macro_rules! declare_counters {
    ($visibility:vis struct $set:ident {
        $($prefix:literal { $($(#[doc = $doc:literal])+ $field:ident: $tally:ty = $unit:literal,)+ })+
    }) => {
        #[derive(Clone, Default)]
        $visibility struct $set { $($($(#[doc = $doc])+ pub $field: $tally,)+)+ }

        impl $crate::stats::CounterSet for $set {
            const COUNTERS: &[$crate::stats::Counter] = &[$($($crate::stats::Counter {
                name: std::borrow::Cow::Borrowed(concat!($prefix, stringify!($field))),
                unit: $unit,
                meaning: concat!($($doc),+).trim_ascii(),
                kind: <$tally as $crate::stats::Tally>::KIND,
            },)+)+];

            fn values(&self, units: usize) -> impl Iterator<Item = f64> {
                [$($($crate::stats::Tally::value(self.$field, units),)+)+].into_iter()
            }
        }
    };
}

pub(crate) use declare_counters;

/// One value for each draw of a pass.
pub(crate) struct PerDraw<T>(Vec<T>);

impl<T: Clone + Default> PerDraw<T> {
    pub fn new(draws: usize) -> Self {
        Self(vec![T::default(); draws])
    }

    /// One part of each draw's value.
    pub fn part<Part: Clone>(&self, part: impl Fn(&T) -> &Part) -> PerDraw<Part> {
        PerDraw(self.0.iter().map(part).cloned().collect())
    }

    /// Adds one counter to each draw's stats.
    pub fn report_one(&self, name: &str, value: impl Fn(&T) -> f64, stats: &mut [Stats]) {
        let at = position(name);
        self.0.iter().zip(stats).for_each(|(kept, stats)| stats.add_at(at, value(kept)));
    }
}

impl<T: CounterSet> PerDraw<T> {
    /// Adds the counters to each draw's stats. Counters that nobody reports stay null.
    pub fn report(&self, stats: &mut [Stats]) {
        self.report_mean(1, stats);
    }

    /// Like [`Self::report`], for hardware of which there are `units` copies.
    pub fn report_mean(&self, units: usize, stats: &mut [Stats]) {
        let positions: Vec<_> = T::COUNTERS.iter().map(|counter| position(&counter.name)).collect();
        for (set, stats) in self.0.iter().zip(stats) {
            positions
                .iter()
                .zip(set.values(units))
                .for_each(|(&at, value)| stats.add_at(at, value));
        }
    }
}

impl PerDraw<Activity> {
    /// Adds a stage's busy, starved and blocked time to each draw's stats.
    pub fn report_activity(&self, stage: &str, units: usize, stats: &mut [Stats]) {
        for (state, counter) in Counter::of_activity(stage).iter().enumerate() {
            self.report_one(
                &counter.name,
                |time| [time.busy, time.starved, time.blocked][state].value(units),
                stats,
            );
        }
    }
}

impl Counter {
    /// The three counters that every stage has.
    pub(crate) fn of_activity(stage: &str) -> [Self; 3] {
        [
            ("busy", "Time that the stage worked."),
            ("starved", "Time that the stage waited for input."),
            (
                "blocked",
                "Time that the stage held input, but waited for room or for a shared resource.",
            ),
        ]
        .map(|(state, meaning)| Self {
            name: format!("{stage}.{state}_cycles").into(),
            unit: "cycles",
            meaning,
            kind: Kind::Amount,
        })
    }
}

impl<T> Index<usize> for PerDraw<T> {
    type Output = T;

    #[inline]
    fn index(&self, draw: usize) -> &T {
        &self.0[draw]
    }
}

impl<T> IndexMut<usize> for PerDraw<T> {
    #[inline]
    fn index_mut(&mut self, draw: usize) -> &mut T {
        &mut self.0[draw]
    }
}
