//! The list of all counters, and how their values add up over draws, passes and frames.

mod catalogue;
mod reader;
mod table;

pub use catalogue::{Counter, Kind, counters};
pub use reader::TableReader;
pub use table::{Limiter, Stats, Value};

use catalogue::{busy_counters, find, least_counters, position};
