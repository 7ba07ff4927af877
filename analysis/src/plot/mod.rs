//! Charts of a results table, as SVG, PNG or PDF.
//!
//! `data` turns a table into the numbers to show, `draw` lays them out on a `page`, and `export`
//! converts that page, so the three formats always agree.

mod chart;
mod data;
mod draw;
mod export;
pub(crate) mod page;

pub use chart::{Chart, Kind};

use crate::{Error, Result};
use std::path::{Path, PathBuf};

/// A finished chart.
#[derive(Clone, Debug)]
pub struct Drawing {
    /// The contents of the file [`Chart::out`].
    pub bytes: Vec<u8>,
    /// The contents of the file [`Chart::data`]: the plotted numbers, as CSV.
    pub numbers: Vec<u8>,
    /// What its author should know, such as the points that are missing and why.
    pub notes: Vec<String>,
}

/// Draws a chart of a CSV file, or of the `results.csv` in a folder. It writes nothing.
pub fn draw(chart: &Chart, results: &Path) -> Result<Drawing> {
    let table = data::Table::read(&table_path(results))?;
    chart.check(&table.names).map_err(|error| Error::at(table.path.display(), error))?;
    // Units are looked up by the table's own spelling.
    let y = table.columns(&chart.y)?.into_iter().map(|column| table.names[column].clone());
    let chart = &Chart { y: y.collect(), ..chart.clone() };
    let mut notes = Vec::new();
    let figure = data::Figure::new(chart, &table, &mut notes)?;
    let svg = draw::figure(chart, &figure)?;
    let bytes = export::Format::of(&chart.out)?.convert(svg, chart.dpi, &mut notes)?;
    Ok(Drawing { bytes, numbers: figure.to_csv()?, notes })
}

/// The file that [`draw`] reads for `results`.
pub fn table_path(results: &Path) -> PathBuf {
    if results.is_dir() { results.join("results.csv") } else { results.into() }
}

/// Whether a file's contents are those of a [`Drawing`]'s chart or numbers, or nothing.
pub fn is_drawing(bytes: &[u8]) -> bool {
    let headings = bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
    bytes.is_empty()
        || headings.trim_ascii_end().ends_with(b"column,value")
        || export::is_unedited(bytes)
}
