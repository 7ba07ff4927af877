//! A fixed share of a sweep's work.

use std::{fmt, str::FromStr};

/// Every Nth frame from frame I, counting from 0 through the frames of all points. It is written
/// `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub(super) fn holds(&self, slot: usize) -> bool {
        slot % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (index, count) = text.split_once('/').unwrap_or_default();
        match (index.parse(), count.parse()) {
            (Ok(index), Ok(count)) if index < count => Ok(Self { index, count }),
            (Ok(_), Ok(_)) => Err("I must be below N, as shards count from 0"),
            _ => Err("expected I/N, such as 0/4"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}
