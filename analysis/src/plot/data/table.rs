//! A CSV file, as text.

use crate::{Error, Result, sheet::Sheet};
use fragsim_import::wording;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// How programs write that there is no number.
const NULLS: [&str; 6] = ["", "null", "NaN", "NA", "N/A", "#N/A"];

/// A sheet whose rows are all complete.
pub struct Table(Sheet);

impl std::ops::Deref for Table {
    type Target = Sheet;

    fn deref(&self) -> &Sheet {
        &self.0
    }
}

impl Table {
    pub fn read(path: &Path) -> Result<Self> {
        let sheet = Sheet::read(path)?;
        let named =
            sheet.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        sheet.rows().try_for_each(|row| sheet.check_width(row, named))?;
        Ok(Self(sheet))
    }

    pub fn column(&self, name: &str) -> Result<usize> {
        find_column(&self.names, name)
    }

    pub fn columns(&self, names: &[String]) -> Result<Vec<usize>> {
        names.iter().map(|name| self.column(name)).collect()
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
