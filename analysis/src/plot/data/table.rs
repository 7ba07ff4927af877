//! A CSV file, as text.

use crate::{Error, Result, table::name_in_cell};
use fragsim_import::wording;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// How programs write that there is no number.
const NULLS: [&str; 6] = ["", "null", "NaN", "NA", "N/A", "#N/A"];

pub struct Table {
    pub path: PathBuf,
    pub names: Vec<String>,
    records: Vec<csv::StringRecord>,
    lines_before: u64,
}

impl Table {
    /// The headings are on the first line that has two cells and is not a comment.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|error| Error::unreadable(path, error))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let is_headings = |line: &str| {
            let cells = line.split([',', ';', '\t']).filter(|cell| !cell.trim().is_empty());
            !line.starts_with('#') && cells.count() > 1
        };
        let preamble = text.split_inclusive('\n').take_while(|line| !is_headings(line));
        let (lines_before, start) =
            preamble.fold((0, 0), |(lines, at), line| (lines + 1, at + line.len()));
        let text = &text[start..];
        let delimiter = text.bytes().find(|byte| b",;\t".contains(byte));
        let delimiter = delimiter
            .ok_or_else(|| Error::at(path.display(), "there is no row of column names"))?;
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(text.as_bytes());
        let malformed = |error| Error::at(path.display(), error);
        let names = reader
            .headers()
            .map_err(malformed)?
            .iter()
            .map(|name| name_in_cell(name).into())
            .collect();
        let mut records: Vec<_> = reader.records().collect::<Result<_, _>>().map_err(malformed)?;
        records.retain(|record| !record.as_slice().is_empty());
        let table = Self { path: path.into(), names, records, lines_before };
        let expected =
            table.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        for (row, record) in table.records.iter().enumerate() {
            if record.len() < expected
                || record.iter().skip(table.names.len()).any(|cell| !cell.is_empty())
            {
                let found = record.len();
                return Err(table.error(
                    row,
                    format!("there are {expected} columns, but this row has {found}"),
                ));
            }
        }
        Ok(table)
    }

    pub fn rows(&self) -> std::ops::Range<usize> {
        0..self.records.len()
    }

    pub fn column(&self, name: &str) -> Result<usize> {
        find_column(&self.names, name)
    }

    pub fn columns(&self, names: &[String]) -> Result<Vec<usize>> {
        names.iter().map(|name| self.column(name)).collect()
    }

    pub fn cell(&self, row: usize, column: usize) -> &str {
        name_in_cell(self.records[row].get(column).unwrap_or_default())
    }

    pub fn cells(&self, row: usize, columns: &[usize]) -> Vec<&str> {
        columns.iter().map(|&column| self.cell(row, column)).collect()
    }

    pub fn is_null(&self, row: usize, column: usize) -> bool {
        NULLS.iter().any(|null| null.eq_ignore_ascii_case(self.cell(row, column)))
    }

    /// Nothing for a null; text is an error.
    pub fn number(&self, row: usize, column: usize) -> Result<Option<f64>> {
        let (name, cell) = (&self.names[column], self.cell(row, column));
        match parse_number(cell) {
            None if !self.is_null(row, column) => Err(self.error(
                row,
                format!("`{name}` is `{cell}`, but must be a plain number, such as 1234.5"),
            )),
            number => Ok(number),
        }
    }

    pub fn is_numeric(&self, rows: &[usize], column: usize) -> bool {
        rows.iter()
            .all(|&row| self.is_null(row, column) || parse_number(self.cell(row, column)).is_some())
    }

    /// How many different things the rows hold in these columns.
    pub fn distinct(&self, rows: &[usize], columns: &[usize]) -> usize {
        rows.iter().map(|&row| self.cells(row, columns)).collect::<HashSet<_>>().len()
    }

    /// Sorts rows into groups that agree in these columns. Numbers ascend, and text keeps the
    /// table's order. Returns a row of each group, and the group of each row.
    pub fn group(&self, rows: &[usize], columns: &[usize]) -> (Vec<usize>, Vec<usize>) {
        let mut ranks = vec![Vec::new(); rows.len()];
        for &column in columns {
            let (is_numeric, mut firsts) = (self.is_numeric(rows, column), HashMap::new());
            for (&row, ranks) in rows.iter().zip(&mut ranks) {
                let cell = self.cell(row, column);
                ranks.push(match is_numeric {
                    true => parse_number(cell).unwrap_or(f64::INFINITY),
                    false => *firsts.entry(cell).or_insert(row) as f64,
                });
            }
        }
        let mut order: Vec<_> = (0..rows.len()).collect();
        order.sort_by(|&a, &b| ranks[a].partial_cmp(&ranks[b]).expect("no rank is NaN"));
        let (mut leaders, mut groups) = (Vec::new(), vec![0; rows.len()]);
        for members in order.chunk_by(|&a, &b| ranks[a] == ranks[b]) {
            members.iter().for_each(|&member| groups[member] = leaders.len());
            leaders.push(rows[members[0]]);
        }
        (leaders, groups)
    }

    pub fn line(&self, row: usize) -> u64 {
        self.lines_before + self.records[row].position().map_or(0, csv::Position::line)
    }

    pub fn error(&self, row: usize, cause: impl std::fmt::Display) -> Error {
        Error::at(format!("{}:{}", self.path.display(), self.line(row)), cause)
    }
}

pub fn parse_number(cell: &str) -> Option<f64> {
    cell.parse().ok().filter(|&number| is_plottable(number))
}

/// Leaves room for the sums and margins of an axis.
pub fn is_plottable(number: f64) -> bool {
    number == 0.0 || (1e-100..1e100).contains(&number.abs())
}

pub fn find_column(names: &[impl AsRef<str>], name: &str) -> Result<usize> {
    const LISTED_LIMIT: usize = 12;
    let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
    let is_exact = names.contains(&name.trim());
    let is_meant =
        |known: &str| known == name.trim() || !is_exact && known.eq_ignore_ascii_case(name.trim());
    let found: Vec<_> = (0..names.len()).filter(|&at| is_meant(names[at])).collect();
    Err(Error::new(match found[..] {
        [column] => return Ok(column),
        [] if names.len() > LISTED_LIMIT && wording::closest(name, &names).is_none() => {
            let first = names[..LISTED_LIMIT].join("`, `");
            format!(
                "unknown column `{name}`; the first are `{first}`, and `fragsim counters` lists the counters"
            )
        }
        [] => wording::unknown("column", name, names),
        _ => format!("{} columns are called `{name}`", found.len()),
    }))
}
