//! Finds the row that each row is divided by.

use super::{Condition, Table, condition::select};
use crate::{Error, Result};
use std::collections::HashMap;

pub struct Baseline<'a> {
    /// The columns that its conditions name.
    pub columns: Vec<usize>,
    /// Such as `simd32`, or `warp width 8`.
    pub name: String,
    /// The settings in which a row and its baseline agree.
    shared: Vec<usize>,
    rows: HashMap<Vec<&'a str>, usize>,
}

impl<'a> Baseline<'a> {
    /// Filters do not apply, so a chart can leave out the baseline's own bars.
    pub fn new(texts: &[String], table: &'a Table, settings: &[usize]) -> Result<Self> {
        let conditions = Condition::all(texts, table)?;
        let columns: Vec<_> = conditions.iter().map(|condition| condition.column).collect();
        let all: Vec<_> = table.rows().collect();
        // A setting that changes together with the named ones cannot agree.
        let is_independent = |&column: &usize| {
            table.names[column] == "trace" && !columns.contains(&column)
                || table.distinct(&all, &[&*columns, &[column]].concat())
                    > table.distinct(&all, &columns)
        };
        // Nor can one that no baseline has.
        let chosen = Vec::from_iter(select(table, &conditions));
        let is_given =
            |&column: &usize| chosen.iter().any(|&row| table.cells(row, &[column]) != [""]);
        let shared: Vec<_> =
            settings.iter().copied().filter(is_independent).filter(is_given).collect();
        let mut rows = HashMap::new();
        for row in chosen {
            if let Some(other) = rows.insert(table.cells(row, &shared), row) {
                let line = table.line(other);
                return Err(table.error(
                    row,
                    format!("both this row and line {line} could be a baseline; name one"),
                ));
            }
        }
        if rows.is_empty() {
            return Err(Error::at(
                table.path.display(),
                "no row meets all of the baseline's conditions",
            ));
        }
        let names = conditions
            .iter()
            .map(|condition| super::setting_label(&table.names[condition.column], condition.value));
        Ok(Self { name: names.collect::<Vec<_>>().join(", "), columns, shared, rows })
    }

    pub fn of(&self, table: &Table, row: usize) -> Option<usize> {
        self.rows.get(&table.cells(row, &self.shared)).copied()
    }
}
