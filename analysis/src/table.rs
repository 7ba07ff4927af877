//! Tables of text: CSV files for programs, and aligned columns for people.

use crate::{Error, Result};

/// A spreadsheet takes a cell that starts with one of these for a formula.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// A name as a CSV cell that a spreadsheet shows as text.
pub fn text_cell(name: &str) -> String {
    if name.starts_with(FORMULA_STARTS) { format!("'{name}") } else { name.into() }
}

/// Undoes [`text_cell`].
pub fn name_in_cell(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|name| name.starts_with(FORMULA_STARTS)).unwrap_or(cell)
}

/// A number as a CSV cell, which is empty where there is none.
pub fn number_cell(number: Option<impl ToString>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

/// The contents of a CSV file.
pub fn to_csv<Heading: AsRef<[u8]>>(
    headings: impl IntoIterator<Item = Heading>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(headings).map_err(Error::new)?;
    rows.into_iter().try_for_each(|row| writer.write_record(row)).map_err(Error::new)?;
    writer.into_inner().map_err(Error::new)
}

/// What `--json` prints.
pub fn to_json(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value).map_err(Error::new)? + "\n")
}

/// Lines up cells in columns. `alignment` has a `<` or `>` for each column.
pub fn aligned(alignment: &str, rows: &[Vec<String>]) -> Vec<String> {
    /// A longer cell pushes the rest of its own row along.
    const WIDEST_COLUMN: usize = 200;
    let width = |column| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell: &String| cell.chars().count())
            .max()
    };
    let columns: Vec<_> = alignment
        .chars()
        .enumerate()
        .map(|(column, side)| (side, width(column).unwrap_or(0).min(WIDEST_COLUMN)))
        .collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&columns).map(|(cell, &(side, width))| match side {
            '>' => format!("{cell:>width$}"),
            _ => format!("{cell:<width$}"),
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_string()
    };
    rows.iter().map(line).collect()
}

/// What a table for people shows where there is no value.
pub const NO_VALUE: &str = "–";

/// With its first letter in upper case.
pub fn capitalized(text: &str) -> String {
    let mut text = text.to_string();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

/// A whole number with commas between its thousands.
pub fn grouped(number: f64) -> String {
    let mut digits = format!("{number:.0}");
    (1..digits.len()).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, ','));
    digits
}

/// A whole number and its noun, as in `1 draw` and `1,024 triangles`.
pub fn counted(number: f64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1.0 { "" } else { "s" })
}

/// A ratio as a percentage.
pub fn percent(ratio: Option<f64>) -> String {
    ratio.map_or(NO_VALUE.into(), |ratio| format!("{:.1}%", 100.0 * ratio))
}

/// A name from a trace must not steer the terminal.
pub fn printable(name: &str) -> String {
    name.replace(char::is_control, " ")
}

/// An index and the name that goes with it, which may be empty.
pub fn numbered(index: impl std::fmt::Display, name: &str) -> String {
    format!("{index} {}", printable(name)).trim_end().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_are_grouped() {
        assert_eq!(
            [0.0, 999.0, 1000.0, 123_456_789.0].map(grouped),
            ["0", "999", "1,000", "123,456,789"]
        );
    }

    #[test]
    fn formulas_become_text_and_come_back() {
        assert_eq!(text_cell("=1+1"), "'=1+1");
        for name in ["=1+1", "-a", "'quoted", "plain"] {
            assert_eq!(name_in_cell(&text_cell(name)), name);
        }
    }
}
