//! Reads a CSV file as people and spreadsheets save it.

use crate::{Error, Result, table::name_in_cell};
use std::path::{Path, PathBuf};

/// The rows of a file that are not blank, under its column names.
pub struct Sheet {
    pub path: PathBuf,
    pub names: Vec<String>,
    /// The line of the column names, from 1.
    pub names_line: usize,
    /// Each after its line.
    records: Vec<(usize, csv::StringRecord)>,
}

impl Sheet {
    /// The names are on the first line that has two cells and is not a comment.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|error| Error::unreadable(path, error))?;
        let whole = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        let is_names = |line: &str| {
            let cells = line.split([',', ';', '\t']).filter(|cell| !cell.trim().is_empty());
            !line.starts_with('#') && cells.count() > 1
        };
        let preamble = whole.split_inclusive('\n').take_while(|line| !is_names(line));
        let (names_line, start) =
            preamble.fold((1, 0), |(lines, at), line| (lines + 1, at + line.len()));
        let text = &whole.as_bytes()[start..];
        let delimiter = text.iter().find(|byte| b",;\t".contains(byte));
        let delimiter = delimiter
            .ok_or_else(|| Error::at(path.display(), "there is no row of column names"))?;
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(*delimiter)
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(text);
        let malformed = |error| Error::at(path.display(), error);
        let names = reader.headers().map_err(malformed)?.iter().map(|name| plain(name).into());
        let names = Vec::from_iter(names);
        let mut sheet = Self { path: path.into(), names, names_line, records: Vec::new() };
        for record in reader.into_records() {
            let record = record.map_err(malformed)?;
            // A record's position is that of the blank lines before it.
            let (line, byte) = record.position().map_or((1, 0), |at| (at.line(), at.byte()));
            let blank = text[byte as usize..].iter().take_while(|&&byte| byte == b'\n').count();
            if !record.as_slice().is_empty() {
                sheet.records.push((names_line - 1 + line as usize + blank, record));
            }
        }
        Ok(sheet)
    }

    pub fn rows(&self) -> std::ops::Range<usize> {
        0..self.records.len()
    }

    /// Empty where the row ends early.
    pub fn cell(&self, row: usize, column: usize) -> &str {
        plain(self.records[row].1.get(column).unwrap_or_default())
    }

    /// Refuses a row with fewer than `least` cells, or with something past the last column.
    pub fn check_width(&self, row: usize, least: usize) -> Result<()> {
        let (record, columns) = (&self.records[row].1, self.names.len());
        if record.len() < least || record.iter().skip(columns).any(|cell| !cell.is_empty()) {
            let cause = format!("there are {columns} columns, but this row has {}", record.len());
            return Err(self.error(row, cause));
        }
        Ok(())
    }

    pub fn line(&self, row: usize) -> usize {
        self.records[row].0
    }

    pub fn error(&self, row: usize, cause: impl std::fmt::Display) -> Error {
        Error::at(format!("{}:{}", self.path.display(), self.line(row)), cause)
    }
}

/// A space before a quoted cell leaves its quotes in it.
fn plain(cell: &str) -> &str {
    name_in_cell(cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell))
}
