//! Which columns place a row in the chart. Rows are never averaged: a column that still tells
//! two of them apart becomes a series or a panel.

use super::{Table, names};
use crate::Result;
use crate::plot::{Chart, Kind};

/// What a sweep says about a point, beside its counters.
const OUTCOMES: [&str; 2] = ["error", "limiter"];

pub struct Roles {
    pub kind: Kind,
    pub x: usize,
    pub y: Vec<usize>,
    pub series: Vec<usize>,
    pub panels: Vec<usize>,
    /// Whether each y column has panels of its own, in place of series.
    pub y_has_panels: bool,
    /// The columns that say what a row is, as opposed to what was measured.
    pub settings: Vec<usize>,
}

impl Roles {
    pub fn new(
        chart: &Chart,
        table: &Table,
        rows: &[usize],
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let (x, y) = (table.column(&chart.x)?, table.columns(&chart.y)?);
        let (series, panels) = (table.columns(&chart.by)?, table.columns(&chart.panel)?);
        let kind =
            chart.kind.unwrap_or(if table.is_numeric(rows, x) { Kind::Line } else { Kind::Bar });
        let y_has_panels = y.len() > 1 && (kind == Kind::Heatmap || !names::share_a_unit(&chart.y));
        let mut roles = Self { kind, x, y, series, panels, y_has_panels, settings: Vec::new() };
        roles.settings = roles.find_settings(table, rows);
        // The colours of such a stack are taken by its columns.
        let can_take_series = kind != Kind::Stacked || roles.y.len() == 1;
        if !can_take_series {
            roles.panels.append(&mut roles.series);
        }
        if kind == Kind::Scatter {
            return Ok(roles);
        }
        for column in roles.settings.clone() {
            let placing = [&[x], &*roles.series, &*roles.panels].concat();
            if table.distinct(rows, &[&*placing, &[column]].concat())
                == table.distinct(rows, &placing)
            {
                continue;
            }
            // Different settings are no parts of a whole, so they are stacked only on request.
            let (role, noun) = match roles.series.is_empty() && kind != Kind::Stacked {
                true => (&mut roles.series, if kind == Kind::Heatmap { "row" } else { "colour" }),
                false => (&mut roles.panels, "panel"),
            };
            role.push(column);
            notes.push(format!(
                "`{}` also varies, so each of its values has a {noun}",
                table.names[column]
            ));
        }
        Ok(roles)
    }

    /// Those before the first counter. In a table with no counters, those that hold text.
    fn find_settings(&self, table: &Table, rows: &[usize]) -> Vec<usize> {
        let first_counter = table.names.iter().position(|name| names::is_counter(name));
        let is_setting = |&column: &usize| {
            let name = &*table.names[column];
            let is_chosen = self.series.contains(&column)
                || self.panels.contains(&column)
                || column == self.x && self.kind != Kind::Scatter;
            let is_result =
                names::is_counter(name) || OUTCOMES.contains(&name) || self.y.contains(&column);
            let is_likely = || {
                first_counter
                    .map_or_else(|| !table.is_numeric(rows, column), |first| column < first)
            };
            !is_result && (is_chosen || is_likely())
        };
        (0..table.names.len()).filter(is_setting).collect()
    }
}
