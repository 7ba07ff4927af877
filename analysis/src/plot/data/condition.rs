//! A test of one cell in a row, such as `config=simd8,simd16` or `trace.area<=32`.

use super::table::{Table, find_column, parse_number};
use crate::{Error, Result};
use fragsim_import::wording;

pub struct Condition<'a> {
    text: &'a str,
    pub column: usize,
    operator: &'static str,
    pub value: &'a str,
}

impl<'a> Condition<'a> {
    pub fn parse(text: &'a str, columns: &[impl AsRef<str>]) -> Result<Self> {
        let refuse = |cause| Error::at(format!("`{text}`"), cause);
        let (name, rest) = text.split_at(text.find(['=', '!', '<', '>']).unwrap_or(text.len()));
        let operator =
            ["!=", "<=", ">=", "=", "<", ">"].into_iter().find(|sign| rest.starts_with(sign));
        let operator = operator
            .ok_or_else(|| refuse("expected a column, one of = != < <= > >=, and a value"))?;
        let value = rest[operator.len()..].trim();
        if operator.starts_with(['<', '>']) && parse_number(value).is_none() {
            return Err(refuse("only numbers compare by size"));
        }
        Ok(Self { text, column: find_column(columns, name)?, operator, value })
    }

    /// The conditions, provided that each value that they name is in the table.
    pub fn all(texts: &'a [String], table: &Table) -> Result<Vec<Self>> {
        let parse = |text: &'a String| {
            let condition = Self::parse(text, &table.names)?;
            condition.check_values(table).map(|()| condition)
        };
        texts.iter().map(parse).collect()
    }

    fn check_values(&self, table: &Table) -> Result<()> {
        let occurs =
            |value: &str| table.rows().any(|row| is_same(table.cell(row, self.column), value));
        if self.operator.starts_with(['<', '>']) {
            return table.rows().try_for_each(|row| table.number(row, self.column).map(drop));
        }
        match self.value.split(',').map(str::trim).find(|value| !occurs(value)) {
            Some(absent) if !occurs(self.value) => {
                let (rows, _) = table.group(&table.rows().collect::<Vec<_>>(), &[self.column]);
                let values = rows.iter().map(|&row| table.cell(row, self.column));
                Err(Error::at(
                    format!("`{}`", self.text),
                    wording::unknown("value", absent, values),
                ))
            }
            _ => Ok(()),
        }
    }

    pub fn holds(&self, table: &Table, row: usize) -> bool {
        let cell = table.cell(row, self.column);
        // A value such as `InOrder(a: 1, b: 2)` has commas of its own.
        let is_listed = || {
            is_same(cell, self.value)
                || self.value.split(',').any(|value| is_same(cell, value.trim()))
        };
        match (self.operator, parse_number(cell).zip(parse_number(self.value))) {
            ("=", _) => is_listed(),
            ("!=", _) => !is_listed(),
            (_, None) => false,
            (sign, Some((cell, limit))) if cell == limit => sign.ends_with('='),
            (sign, Some((cell, limit))) => sign.starts_with('<') == (cell < limit),
        }
    }
}

fn is_same(cell: &str, value: &str) -> bool {
    cell == value || parse_number(cell).is_some_and(|number| parse_number(value) == Some(number))
}

/// The rows that meet every condition.
pub fn select(table: &Table, conditions: &[Condition]) -> Vec<usize> {
    table
        .rows()
        .filter(|&row| conditions.iter().all(|condition| condition.holds(table, row)))
        .collect()
}
