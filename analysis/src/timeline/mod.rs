//! A run over time: `timeline.json` for Perfetto, and `samples.csv`.

mod events;
mod samples;

pub use events::to_json;
pub use samples::samples_csv;

use std::ops::Range;

/// Reads a window of cycles, written as `A..B`, which excludes B. Either end may be left out.
pub fn parse_window(text: &str) -> Result<Range<u64>, &'static str> {
    const FORM: &str = "expected a range of cycles, as in 1000..5000";
    let end = |text: &str, open| if text.is_empty() { Ok(open) } else { text.parse().map_err(|_| FORM) };
    let (first, last) = text.split_once("..").ok_or(FORM)?;
    let window = end(first, 0)?..end(last, u64::MAX)?;
    if window.is_empty() { Err("this range is empty: A..B excludes B") } else { Ok(window) }
}
