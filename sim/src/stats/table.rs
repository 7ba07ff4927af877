//! The value of every counter for one draw, pass, frame or run.

use super::{Counter, Kind, counters, find, least_counters, position};
use crate::engine::Cycle;
use serde::{Serialize, Serializer};
use std::ops::AddAssign;

/// No counter is negative, so this is free to stand for null. It adds as 0, and keeps a draw's stats
/// half the size that an `Option` would.
const NULL: f64 = -0.0;

fn known(sum: f64) -> Option<f64> {
    (sum.to_bits() != NULL.to_bits()).then_some(sum)
}

/// A value for every counter. It serialises as a flat map from name to number or null.
#[derive(Clone, Debug)]
pub struct Stats {
    /// By position in [`counters`]; [`NULL`] for ratios and for units that are switched off.
    sums: Box<[f64]>,
    clock_mhz: f64,
    is_draw: bool,
}

/// One counter's value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value {
    /// A ratio with nothing to divide by, or a counter of a unit that is switched off.
    Null,
    /// A whole number.
    Count(u64),
    /// A time or a ratio.
    Real(f64),
}

impl Default for Stats {
    /// Nothing counted: the start of a sum.
    fn default() -> Self {
        Self { sums: vec![NULL; counters().len()].into(), clock_mhz: 0.0, is_draw: false }
    }
}

impl Stats {
    pub(crate) fn for_draw() -> Self {
        Self { is_draw: true, ..Self::default() }
    }

    pub(crate) fn add_cycles(&mut self, cycles: Cycle, clock_mhz: f64) {
        self.clock_mhz = clock_mhz;
        self.add_at(position("cycles"), cycles as f64);
    }

    /// Adds to a counter that the simulator itself names.
    pub(crate) fn add(&mut self, name: &str, value: f64) {
        self.add_at(position(name), value);
    }

    pub(super) fn add_at(&mut self, position: usize, value: f64) {
        self.sums[position] += value;
    }

    pub(super) fn is_draw(&self) -> bool {
        self.is_draw
    }

    /// A counter that the simulator itself names, with null as 0.
    pub(super) fn sum(&self, name: &str) -> f64 {
        known(self.sums[position(name)]).unwrap_or(0.0)
    }

    pub(super) fn microseconds(&self) -> Option<f64> {
        self.get("cycles").map(|cycles| cycles / self.clock_mhz)
    }

    pub(super) fn number_at(&self, position: usize) -> Option<f64> {
        match counters()[position].kind {
            Kind::Count | Kind::Amount | Kind::Least => known(self.sums[position]),
            Kind::Derived(derive) => derive(self),
        }
    }

    /// A counter's value, or `None` if it is null or there is no such counter.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.number_at(find(name)?)
    }

    /// Every counter with its value, in the order of [`counters`].
    pub fn iter(&self) -> impl Iterator<Item = (&'static Counter, Value)> {
        counters().iter().enumerate().map(|(position, counter)| {
            let value = match (self.number_at(position), counter.kind) {
                (None, _) => Value::Null,
                (Some(count), Kind::Count | Kind::Least) => Value::Count(count as u64),
                (Some(real), _) => Value::Real(real),
            };
            (counter, value)
        })
    }

    /// The exact sums, for [`Self::from_bits`] in the same build of fragsim.
    pub fn to_bits(&self) -> (u64, Vec<u64>) {
        (self.clock_mhz.to_bits(), self.sums.iter().map(|sum| sum.to_bits()).collect())
    }

    /// The stats of a pass, frame or run, from [`Self::to_bits`].
    pub fn from_bits((clock_mhz, sums): &(u64, Vec<u64>)) -> Self {
        let sums = sums.iter().map(|&sum| f64::from_bits(sum)).collect();
        Self { sums, clock_mhz: f64::from_bits(*clock_mhz), is_draw: false }
    }
}

impl PartialEq for Stats {
    fn eq(&self, other: &Self) -> bool {
        self.is_draw == other.is_draw && self.to_bits() == other.to_bits()
    }
}

/// Adds results of the same config. Null adds as 0.
impl AddAssign<&Stats> for Stats {
    fn add_assign(&mut self, other: &Stats) {
        self.clock_mhz = self.clock_mhz.max(other.clock_mhz);
        self.is_draw = false;
        let least = |&at: &usize| Some((at, known(self.sums[at])?.min(known(other.sums[at])?)));
        let least = Vec::from_iter(least_counters().iter().filter_map(least));
        self.sums.iter_mut().zip(&other.sums).for_each(|(sum, other)| *sum += other);
        least.into_iter().for_each(|(at, value)| self.sums[at] = value);
    }
}

impl<'a> std::iter::Sum<&'a Stats> for Stats {
    fn sum<Parts: Iterator<Item = &'a Stats>>(parts: Parts) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}

impl Serialize for Stats {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(counter, value)| (&counter.name, value)))
    }
}
