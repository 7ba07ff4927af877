//! A run over time: `timeline.json` for Perfetto, and `samples.csv`.

mod events;
mod samples;

pub use events::to_json;
pub use samples::samples_csv;

use crate::{Result, run::Run};
use fragsim_sim::Probe;
use std::ops::Range;

type Writer = fn(&Run) -> Result<Vec<u8>>;

fn wanted(probe: &Probe) -> impl Iterator<Item = (&'static str, Writer)> {
    let timeline = probe.timeline.as_ref().map(|_| ("timeline.json", to_json as Writer));
    timeline.into_iter().chain(probe.sample_cycles.map(|_| ("samples.csv", samples_csv as Writer)))
}

/// The names of the files that a probe asks for.
pub fn file_names(probe: &Probe) -> impl Iterator<Item = String> {
    wanted(probe).map(|(name, _)| name.into())
}

/// The name and contents of each, for a run that was made with that probe.
pub fn files(run: &Run, probe: &Probe) -> Result<Vec<(String, Vec<u8>)>> {
    wanted(probe).map(|(name, write)| Ok((name.into(), write(run)?))).collect()
}

/// Reads a window of cycles, written as `A..B`, which excludes B. Either end may be left out.
pub fn parse_window(text: &str) -> Result<Range<u64>, &'static str> {
    const FORM: &str = "expected a range of cycles, as in 1000..5000";
    let end =
        |text: &str, open| if text.is_empty() { Ok(open) } else { text.parse().map_err(|_| FORM) };
    let (first, last) = text.split_once("..").ok_or(FORM)?;
    let window = end(first, 0)?..end(last, u64::MAX)?;
    if window.is_empty() { Err("this range is empty: A..B excludes B") } else { Ok(window) }
}
