//! Uses fragsim as a library: compares GPUs on one trace, and names the draw that wastes most.
//!
//! ```sh
//! cargo run --release --example library -- [TRACE] [PATH=VALUE]...
//! ```
//!
//! Each `PATH=VALUE` makes one more GPU from the default.

use fragsim::config;
use fragsim::run::{DrawResult, Run, RunOptions};

fn main() -> fragsim::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let trace = arguments.next().unwrap_or("demo".into());
    for setting in [None].into_iter().chain(arguments.map(Some)) {
        let gpu = config::load("simd32", setting.as_slice())?;
        let run = Run::new(trace.as_ref(), &gpu, &RunOptions::default())?;
        let wasted = |draw: &&DrawResult| {
            let count = |name| draw.totals.get(name).unwrap_or(0.0);
            (count("lane_slots") - count("lanes_live")) as u64
        };
        let Some(DrawResult { number, name, .. }) = run.draws().max_by_key(wasted) else {
            continue;
        };
        println!(
            "{}: {} cycles; draw {number} ({name}) wastes the most lanes",
            setting.as_deref().unwrap_or("default"),
            run.totals.get("cycles").unwrap_or(0.0),
        );
    }
    Ok(())
}
