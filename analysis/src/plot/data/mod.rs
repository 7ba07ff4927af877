//! From a table to the numbers and names that a chart shows.

mod baseline;
mod condition;
mod names;
mod roles;
mod stacks;
mod table;
mod values;

pub use condition::Condition;
pub use names::share_a_unit;
pub use table::{Table, find_column};

use super::{Chart, Kind};
use crate::table::{number_cell, text_cell, to_csv};
use crate::{Error, Result};
use baseline::Baseline;
use roles::Roles;
use std::collections::HashMap;
use table::parse_number;

const POINTS_LIMIT: usize = 100_000;
const PANELS_LIMIT: usize = 64;

/// What a chart shows, before any layout.
pub struct Figure<'a> {
    pub kind: Kind,
    pub x_label: String,
    /// The places along the bottom.
    pub xs: Vec<String>,
    /// Present if they are all numbers, which then ascend.
    pub x_numbers: Option<Vec<f64>>,
    /// What tells the series apart. It may be empty.
    pub series_label: String,
    pub series: Vec<String>,
    pub panels: Vec<Panel>,
    /// By panel, series and x.
    pub points: Vec<Point>,
    pub is_relative: bool,
    /// Whether the last place holds geometric means.
    pub has_means: bool,
    table: &'a Table,
    roles: Roles,
}

pub struct Panel {
    pub title: String,
    pub y_label: String,
    /// Panels with the same number have the same y range.
    pub scale: usize,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub panel: usize,
    pub series: usize,
    pub x: usize,
    pub value: Option<f64>,
    row: usize,
    column: usize,
}

impl<'a> Figure<'a> {
    pub fn new(chart: &Chart, table: &'a Table, notes: &mut Vec<String>) -> Result<Self> {
        let refuse = |cause: String| Error::at(table.path.display(), cause);
        let chosen = condition::select(table, &Condition::all(&chart.filter, table)?);
        if chosen.is_empty() {
            let cause = if table.rows().is_empty() {
                "it has no rows"
            } else {
                "no row passes every filter"
            };
            return Err(refuse(cause.into()));
        } else if chosen.len() * chart.y.len() > POINTS_LIMIT {
            return Err(refuse(format!(
                "a chart holds at most {POINTS_LIMIT} points; add a filter"
            )));
        }
        let roles = Roles::new(chart, table, &chosen, notes)?;
        let baseline = (!chart.baseline.is_empty())
            .then(|| Baseline::new(&chart.baseline, table, &roles.settings));
        let baseline = baseline.transpose()?;
        let is_continuous = matches!(roles.kind, Kind::Line | Kind::Scatter);
        if chart.log_x && !is_continuous {
            notes.push(
                "bars and cells are evenly spaced, so a logarithmic x changes nothing".into(),
            );
        }

        let mut values = values::Values {
            chart,
            table,
            roles: &roles,
            baseline: baseline.as_ref(),
            missing: Vec::new(),
        };
        let (mut rows, mut numbers) = (Vec::new(), Vec::new());
        for row in chosen {
            if values.has_place(row, chart.log_x && is_continuous)? {
                rows.push(row);
                numbers.push(values.of(row)?);
            }
        }
        let missing = values.notes();
        if numbers.iter().flatten().all(Option::is_none) {
            return Err(refuse(format!("there is nothing to draw\n  {}", missing.join("\n  "))));
        }
        notes.extend(missing);

        let mut figure = Self::arrange(chart, table, roles, &rows, &numbers, baseline.as_ref());
        if figure.panels.len() > PANELS_LIMIT {
            let count = figure.panels.len();
            return Err(refuse(format!(
                "{count} panels pass the limit of {PANELS_LIMIT}; add a filter"
            )));
        }
        figure.check_no_overlap()?;
        if chart.percent {
            figure.scale_to_percent();
        }
        let compares_places =
            baseline.is_some_and(|baseline| !baseline.columns.contains(&figure.roles.x));
        if compares_places
            && matches!(figure.kind, Kind::Bar | Kind::Stacked)
            && figure.xs.len() > 1
        {
            figure.add_means(notes);
        }
        figure.points.sort_by_key(|point| (point.panel, point.series, point.x));
        Ok(figure)
    }

    /// Gives each number its panel, series and place, and each of those its name.
    fn arrange(
        chart: &Chart,
        table: &'a Table,
        roles: Roles,
        rows: &[usize],
        numbers: &[Vec<Option<f64>>],
        baseline: Option<&Baseline>,
    ) -> Self {
        let (x_rows, x_of) = table.group(rows, &[roles.x]);
        let (series_rows, series_of) = table.group(rows, &roles.series);
        let (panel_rows, panel_of) = table.group(rows, &roles.panels);
        let mut points = Vec::new();
        for (at, &row) in rows.iter().enumerate() {
            for (y, &column) in roles.y.iter().enumerate() {
                let (panel, series) = match roles.y_has_panels {
                    true => (y * panel_rows.len() + panel_of[at], series_of[at]),
                    false => (panel_of[at], y * series_rows.len() + series_of[at]),
                };
                points.push(Point {
                    panel,
                    series,
                    x: x_of[at],
                    value: numbers[at][y],
                    row,
                    column,
                });
            }
        }

        let settings = |row, columns: &[usize]| -> Vec<_> {
            columns
                .iter()
                .map(|&column| setting_label(&table.names[column], table.cell(row, column)))
                .collect()
        };
        let y_has_series = chart.y.len() > 1 && !roles.y_has_panels;
        let (series_label, series) = match roles.series[..] {
            [column] if !y_has_series => {
                let series = series_rows.iter().map(|&row| cell_label(table.cell(row, column)));
                (names::with_unit(&table.names[column]), series.collect())
            }
            _ => {
                let heads: Vec<Vec<_>> = match y_has_series {
                    true => chart.y.iter().map(|name| vec![names::heading(name)]).collect(),
                    false => vec![Vec::new()],
                };
                let name = |head: &[String], row| {
                    [head, &settings(row, &roles.series)].concat().join(", ")
                };
                let series =
                    heads.iter().flat_map(|head| series_rows.iter().map(|&row| name(head, row)));
                (String::new(), series.collect())
            }
        };
        let mut panels = Vec::new();
        for (y, columns) in
            chart.y.chunks(if roles.y_has_panels { 1 } else { chart.y.len() }).enumerate()
        {
            for &row in &panel_rows {
                let scale = if chart.free_y { panels.len() } else { y };
                let title = settings(row, &roles.panels).join(", ");
                panels.push(Panel { title, y_label: y_label(chart, columns, baseline), scale });
            }
        }
        let x_cells = x_rows.iter().map(|&row| table.cell(row, roles.x));
        Self {
            kind: roles.kind,
            x_label: chart
                .x_label
                .clone()
                .unwrap_or_else(|| names::with_unit(&table.names[roles.x])),
            xs: x_cells.clone().map(cell_label).collect(),
            x_numbers: x_cells.map(parse_number).collect(),
            series_label,
            series,
            panels,
            points,
            is_relative: baseline.is_some(),
            has_means: false,
            table,
            roles,
        }
    }

    fn check_no_overlap(&self) -> Result<()> {
        let mut taken = HashMap::new();
        for point in self.points.iter().filter(|_| self.kind != Kind::Scatter) {
            if let Some(other) = taken.insert((point.panel, point.series, point.x), point.row) {
                let line = self.table.line(other);
                return Err(self.table.error(
                    point.row,
                    format!("this row has the same place in the chart as line {line}; part them with `by`, `panel` or `filter`, or draw a scatter chart"),
                ));
            }
        }
        Ok(())
    }

    /// One row for each point, gaps included.
    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let (table, roles) = (self.table, &self.roles);
        let placing = [&*roles.panels, &*roles.series, &[roles.x]].concat();
        let cell =
            |text: &str| if parse_number(text).is_some() { text.into() } else { text_cell(text) };
        let row = |point: &Point| {
            let mut cells = table.cells(point.row, &placing);
            if self.has_means && point.x + 1 == self.xs.len() {
                cells[placing.len() - 1] = &self.xs[point.x];
            }
            cells.push(&table.names[point.column]);
            cells.into_iter().map(cell).chain([number_cell(point.value)]).collect()
        };
        let headings =
            placing.iter().map(|&column| &*table.names[column]).chain(["column", "value"]);
        to_csv(headings.map(text_cell), self.points.iter().map(row))
    }
}

fn y_label(chart: &Chart, columns: &[String], baseline: Option<&Baseline>) -> String {
    let (words, with_unit) = match (columns, names::unit(&columns[0])) {
        ([column], _) => (names::heading(column), names::with_unit(column)),
        (_, unit) => (
            crate::table::capitalized(unit.unwrap_or("value")),
            crate::table::capitalized(unit.unwrap_or("value")),
        ),
    };
    chart.y_label.clone().unwrap_or(match baseline {
        Some(baseline) => format!("{words} relative to {}", baseline.name),
        None if chart.percent => format!("{words} (%)"),
        None => with_unit,
    })
}

/// A cell without the noise in the last digits of a computed fraction.
fn cell_label(cell: &str) -> String {
    match parse_number(cell) {
        Some(number) if cell.len() > 8 && number.fract() != 0.0 => (number as f32).to_string(),
        _ if cell.is_empty() => crate::table::NO_VALUE.into(),
        _ => cell.into(),
    }
}

/// A value, after its column's name unless it speaks for itself.
fn setting_label(column: &str, cell: &str) -> String {
    let is_name = parse_number(cell).is_none() && !["true", "false", "None", ""].contains(&cell);
    match (is_name, names::unit(column)) {
        (true, _) => cell.into(),
        (false, Some(unit)) => format!("{} = {} {unit}", names::in_words(column), cell_label(cell)),
        (false, None) => format!("{} = {}", names::in_words(column), cell_label(cell)),
    }
}
