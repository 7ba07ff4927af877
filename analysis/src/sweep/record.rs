//! Simulates one point, and gives its part of each table.

use crate::run::{DRAW_HEADINGS, LoadedTrace, Run, RunOptions, counter_cells, counter_headings};
use crate::table::number_cell;
use crate::{Result, picture};
use fragsim_sim::{Config, Stats};
use serde::{Deserialize, Serialize};
use std::panic::{AssertUnwindSafe, catch_unwind};

type Row = Vec<String>;

/// A point's rows, without the cells that name the point, or else why it failed.
pub type Record = Result<Rows, String>;

#[derive(Serialize, Deserialize)]
pub struct Rows {
    pub total: Row,
    pub frames: Vec<Row>,
    pub draws: Vec<Row>,
}

/// The headings of [`Rows`].
pub fn headings(has_reference: bool) -> [Vec<&'static str>; 3] {
    let around = |before: &[&'static str], after: Option<&'static str>| {
        before.iter().copied().chain(counter_headings()).chain(["limiter"]).chain(after).collect()
    };
    [
        around(&[], has_reference.then_some("picture_error")),
        around(&["frame"], None),
        around(&DRAW_HEADINGS, None),
    ]
}

pub fn simulate(
    trace: &LoadedTrace,
    config: &Config,
    reference: Option<&Config>,
    options: &RunOptions,
) -> Record {
    let rows = || -> Result<Rows> {
        let run = Run::of(trace, config, options)?;
        let mut rows = Rows::of(&run);
        if let Some(reference) = reference {
            let reference = Run::of(trace, reference, &RunOptions { progress: None, ..*options })?;
            rows.total.push(number_cell(picture_error(&run, &reference)));
        }
        Ok(rows)
    };
    // A slip in a policy that someone is developing must not cost the other points.
    match catch_unwind(AssertUnwindSafe(rows)) {
        Ok(rows) => rows.map_err(|error| error.to_string()),
        Err(_) => Err("the simulator panicked; `fragsim run` on this point shows where".into()),
    }
}

impl Rows {
    fn of(run: &Run) -> Self {
        let frames = run.frames.iter().map(|frame| row([frame.number.to_string()], &frame.totals));
        let draws = run.named_draws().map(|(first, draw)| row(first, &draw.totals));
        Self { total: row([], &run.totals), frames: frames.collect(), draws: draws.collect() }
    }
}

fn row(first: impl IntoIterator<Item = String>, stats: &Stats) -> Row {
    let limiter = stats.limiter().map_or("", |limiter| limiter.stage);
    first.into_iter().chain(counter_cells(stats)).chain([limiter.into()]).collect()
}

/// The root-mean-square difference of the pictures, in 8-bit levels.
fn picture_error(run: &Run, reference: &Run) -> Option<f64> {
    let squares = run.frames.iter().zip(&reference.frames).filter_map(|(frame, reference)| {
        let psnr = picture::psnr(frame.picture.as_ref()?, reference.picture.as_ref()?)?;
        Some(255.0 * 255.0 * 10f64.powf(-psnr / 10.0))
    });
    let squares: Vec<_> = squares.collect();
    let error = (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
    // Rounding hides how the hosts' logarithms differ.
    (!squares.is_empty()).then(|| (error * 1e6).round() / 1e6)
}
