//! Counters: how stages declare them, and how results add up.

mod catalogue;
mod counter;
mod table;

pub use catalogue::counters;
pub use counter::{Counter, Kind};
pub(crate) use counter::{CounterSet, PerDraw, Tally, declare_counters};
pub use table::{Limiter, Stats, Value};

use catalogue::{busy_counters, find, position};
