//! `fragsim plot`.

use fragsim::plot::{self, Chart};
use fragsim::{Error, Result};
use std::fs;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// A sweep's folder or its results.csv, or any CSV file with a row of column names
    results: PathBuf,
    #[command(flatten)]
    chart: Chart,
}

impl Arguments {
    pub fn execute(self) -> Result<String> {
        let drawing = plot::draw(&self.chart, &self.results)?;
        let numbers = self.chart.data.as_ref().map(|name| (name, &drawing.numbers));
        let files: Vec<_> =
            [(&self.chart.out, &drawing.bytes)].into_iter().chain(numbers).collect();
        let table = plot::table_path(&self.results).canonicalize().ok();
        for (name, _) in &files {
            if table.is_some() && Path::new(name).canonicalize().ok() == table {
                return Err(Error::at(
                    name,
                    "this is the table being plotted; choose another name",
                ));
            }
            if Path::new(name).is_file()
                && !fs::read(name).is_ok_and(|held| plot::is_drawing(&held))
            {
                let cause =
                    "this file was not written by `fragsim plot`; move it, or choose another name";
                return Err(Error::at(name, cause));
            }
        }
        for (name, bytes) in files {
            let folder = fs::create_dir_all(Path::new(name).parent().unwrap_or(Path::new("")));
            let written = folder.and_then(|()| fs::write(name, bytes));
            written.map_err(|error| Error::at(name, format!("cannot write here: {error}")))?;
        }
        drawing.notes.iter().for_each(|note| super::note(&format!("note: {note}")));
        Ok(String::new())
    }
}
