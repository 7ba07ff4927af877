//! Merges the stored results into the sweep's tables, with one frame's draws in memory at a time.

use super::columns::{Columns, Sum};
use super::plan::Plan;
use super::record::{Record, Results, Row};
use super::store::Store;
use super::{Event, Options, Outcome};
use crate::{Error, Result, table};
use serde::de::IgnoredAny;
use std::path::PathBuf;

pub const NAMES: [&str; 3] = ["results.csv", "frames.csv", "draws.csv"];
const RESULTS: usize = 0;
const FRAMES: usize = 1;
const DRAWS: usize = 2;

/// Writes the tables of [`NAMES`] to `paths`, and notes the points that failed or lack work.
pub fn write(
    columns: &Columns,
    plan: &Plan,
    store: &Store,
    paths: &[PathBuf; 3],
    options: &Options,
    outcome: &mut Outcome,
) -> Result<()> {
    let headings = columns.headings();
    let failed = |table: usize, error| Error::at(NAMES[table], format!("cannot write it: {error}"));
    let mut writers = Vec::new();
    for (table, path) in paths.iter().enumerate() {
        writers.push(csv::Writer::from_path(path).map_err(|error| failed(table, error))?);
        writers[table].write_record(&headings[table]).map_err(|error| failed(table, error))?;
    }
    options.tell(Event::Started("Merging"));
    for units in plan.units.chunk_by(|a, b| a.job == b.job) {
        options.tell(Event::Advanced(units.len() as f64 / plan.units.len() as f64));
        let point = plan.jobs[units[0].job].point;
        let is_cut_short = plan.traces.shared[plan.traces.variant(units[0].job).trace].is_cut_short;
        let first = point.cells(&columns.varied);
        let mut write = |table: usize, parts: &[&[String]]| {
            let cells = first.iter().chain(parts.iter().copied().flatten());
            writers[table].write_record(cells).map_err(|error| failed(table, error))
        };
        let lost = || Error::at(point, "its result has gone; run the sweep again");
        let records = units.iter().map(|unit| store.get(unit.key).ok_or_else(lost));
        let records: Vec<Record<IgnoredAny>> = records.collect::<Result<_>>()?;
        let frames = match records.into_iter().collect::<Result<Vec<_>, _>>() {
            Ok(frames) => frames,
            Err(cause) => {
                let blanks = vec![String::new(); headings[RESULTS].len() - first.len() - 1];
                write(RESULTS, &[&blanks, &[table::text_cell(&cause.replace('\n', " "))]])?;
                outcome.failures.push(format!("{point}: {cause}"));
                continue;
            }
        };
        let sum = Sum::of(&frames, is_cut_short);
        outcome.incomplete += usize::from(!sum.left_out.is_empty());
        write(RESULTS, &[&columns.cells(&sum), &[String::new()]])?;
        for unit in units {
            let frame: Results<Vec<Row>> =
                store.get(unit.key).and_then(Result::ok).ok_or_else(lost)?;
            let sum = Sum::of(std::slice::from_ref(&frame), is_cut_short);
            write(FRAMES, &[&[frame.number.to_string()], &columns.cells(&sum)])?;
            frame.draws.iter().try_for_each(|row| write(DRAWS, &[row]))?;
        }
    }
    let mut writers = writers.iter_mut().enumerate();
    writers
        .try_for_each(|(table, writer)| writer.flush().map_err(|error| failed(table, error.into())))
}
