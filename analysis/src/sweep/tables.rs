//! Merges the points' results into the sweep's tables, one point in memory at a time.

use super::file::SweepFile;
use super::plan::Job;
use super::store::Store;
use super::{Event, Options, points, record};
use crate::{Error, Result, table};
use std::path::PathBuf;

pub const NAMES: [&str; 3] = ["results.csv", "frames.csv", "draws.csv"];

/// In the order of [`NAMES`].
pub fn headings(file: &SweepFile) -> [Vec<&str>; 3] {
    let first = [vec!["trace", "config"], points::varied_paths(file)].concat();
    let mut headings =
        record::headings(file.reference.is_some()).map(|own| [&first, &own[..]].concat());
    headings[0].push("error");
    headings
}

/// Writes the tables of [`NAMES`] to `paths`.
pub fn write(
    file: &SweepFile,
    jobs: &[Job],
    store: &Store,
    paths: &[PathBuf; 3],
    options: &Options,
) -> Result<()> {
    let (varied, headings) = (points::varied_paths(file), headings(file));
    let failed = |table: usize, error| Error::at(NAMES[table], format!("cannot write it: {error}"));
    let mut writers = Vec::new();
    for (table, path) in paths.iter().enumerate() {
        writers.push(csv::Writer::from_path(path).map_err(|error| failed(table, error))?);
        writers[table].write_record(&headings[table]).map_err(|error| failed(table, error))?;
    }
    options.tell(Event::Started("Merging"));
    for job in jobs {
        options.tell(Event::Advanced(1.0 / jobs.len() as f64));
        let first = job.point.cells(&varied);
        let lost = || Error::at(job.point, "its result has gone; run the sweep again");
        let rows = match store.get(job.key).ok_or_else(lost)? {
            Ok(rows) => [vec![[rows.total, vec![String::new()]].concat()], rows.frames, rows.draws],
            Err(cause) => {
                let mut row = vec![String::new(); headings[0].len() - first.len() - 1];
                row.push(table::text_cell(&cause.replace('\n', " ")));
                [vec![row], Vec::new(), Vec::new()]
            }
        };
        for (table, rows) in rows.iter().enumerate() {
            let mut write = |row| writers[table].write_record(first.iter().chain(row));
            rows.iter().try_for_each(&mut write).map_err(|error| failed(table, error))?;
        }
    }
    let mut writers = writers.iter_mut().enumerate();
    writers
        .try_for_each(|(table, writer)| writer.flush().map_err(|error| failed(table, error.into())))
}
