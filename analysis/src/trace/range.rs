//! Which frames of a trace to simulate.

use std::{fmt, ops::Range, str::FromStr};

/// Frame numbers, written as `A..B`, which excludes B, or as one number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameRange(pub Range<u64>);

impl FromStr for FrameRange {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| {
            text.parse::<u32>().map(u64::from).map_err(|_| "expected a frame number, or A..B")
        };
        let range = match text.split_once("..") {
            Some((first, end)) => number(first)?..number(end)?,
            None => number(text)?..number(text)? + 1,
        };
        if range.is_empty() { Err("this range is empty: A..B excludes B") } else { Ok(Self(range)) }
    }
}

impl fmt::Display for FrameRange {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}", self.0)
    }
}
