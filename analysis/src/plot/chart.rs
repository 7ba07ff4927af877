//! What to draw: the options of `fragsim plot`, which are also the fields of a sweep's chart.

use super::{data, export::Format};
use crate::{Error, Result};
use serde::{Deserialize, Deserializer, Serialize};

/// One chart. In RON, a list of one name may be written as that name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(deny_unknown_fields)]
pub struct Chart {
    /// The file to write: .svg, .png or .pdf
    #[arg(long, value_name = "FILE")]
    pub out: String,
    /// The column along the bottom
    #[arg(long, value_name = "COLUMN")]
    pub x: String,
    /// The columns of numbers to show
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', required = true)]
    #[serde(deserialize_with = "one_or_more")]
    pub y: Vec<String>,
    /// Give each value of these columns a colour, or a row of a heatmap
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    #[serde(default, deserialize_with = "one_or_more")]
    pub by: Vec<String>,
    /// Give each value of these columns a panel
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    #[serde(default, deserialize_with = "one_or_more")]
    pub panel: Vec<String>,
    /// By default, lines if x holds numbers and otherwise bars
    #[arg(long)]
    pub kind: Option<Kind>,
    /// Keep the rows that meet a condition, such as config=simd8,simd16 or 'trace.area<=32'; may be repeated
    #[arg(long, value_name = "CONDITION")]
    #[serde(default, deserialize_with = "one_or_more")]
    pub filter: Vec<String>,
    /// Divide by the row of the same trace that has this value, such as config=simd32; may be repeated
    #[arg(long, value_name = "COLUMN=VALUE")]
    #[serde(default, deserialize_with = "one_or_more")]
    pub baseline: Vec<String>,
    /// Scale each stacked bar to 100%
    #[arg(long)]
    #[serde(default)]
    pub percent: bool,
    /// Make the x axis logarithmic
    #[arg(long)]
    #[serde(default)]
    pub log_x: bool,
    /// Make the y axis, or a heatmap's colours, logarithmic
    #[arg(long)]
    #[serde(default)]
    pub log_y: bool,
    /// Give each panel a y range of its own
    #[arg(long)]
    #[serde(default)]
    pub free_y: bool,
    /// A heading above the chart
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// In place of the x column's name and unit
    #[arg(long, value_name = "TEXT")]
    pub x_label: Option<String>,
    /// In place of the y column's name and unit
    #[arg(long, value_name = "TEXT")]
    pub y_label: Option<String>,
    /// By default 85, a paper's column, or more if the chart needs it
    #[arg(long, value_name = "MM")]
    pub width_mm: Option<f64>,
    /// By default, what the chart needs
    #[arg(long, value_name = "MM")]
    pub height_mm: Option<f64>,
    /// The size of the text; 7 by default
    #[arg(long, value_name = "POINTS")]
    pub font_pt: Option<f64>,
    /// A PNG's dots per inch; 300 by default
    #[arg(long, value_name = "N")]
    pub dpi: Option<u32>,
    /// Also write the plotted numbers to this CSV file
    #[arg(long, value_name = "FILE")]
    pub data: Option<String>,
}

/// How numbers become marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Kind {
    /// A line for each series
    Line,
    /// A group of bars for each x
    Bar,
    /// One bar for each x, made of the series
    Stacked,
    /// A mark for each row
    Scatter,
    /// A coloured cell for each x and series
    Heatmap,
}

impl Chart {
    /// Finds the faults that show without data, given the names of the table's columns.
    pub fn check(&self, columns: &[impl AsRef<str>]) -> Result<()> {
        Format::of(&self.out)?;
        let named = [&self.x].into_iter().chain(&self.y).chain(&self.by).chain(&self.panel);
        for name in named {
            data::find_column(columns, name)?;
        }
        for condition in self.filter.iter().chain(&self.baseline) {
            data::Condition::parse(condition, columns)?;
        }
        for (name, value, low, high) in [
            ("the width in mm", self.width_mm, 20.0, 2000.0),
            ("the height in mm", self.height_mm, 20.0, 2000.0),
            ("the font size in points", self.font_pt, 3.0, 48.0),
            ("the dpi", self.dpi.map(f64::from), 30.0, 2400.0),
        ] {
            if value.is_some_and(|value| !(low..=high).contains(&value)) {
                return Err(Error::new(format!("{name} must be from {low} to {high}")));
            }
        }
        let is_stacked = self.kind == Some(Kind::Stacked);
        let repeats = (1..self.y.len()).any(|at| self.y[..at].contains(&self.y[at]));
        let faults = [
            (self.y.is_empty(), "`y` needs at least one column"),
            (repeats, "`y` names a column twice"),
            (self.percent && !is_stacked, "`percent` needs the stacked kind"),
            (self.percent && !self.baseline.is_empty(), "choose either `percent` or a `baseline`"),
            (self.log_y && is_stacked, "stacked bars do not add up on a logarithmic axis"),
            (is_stacked && !data::share_a_unit(&self.y), "stacked columns must have the same unit"),
            (
                is_stacked && self.y.len() == 1 && !self.by.is_empty() && !self.baseline.is_empty(),
                "with a `baseline`, the parts of a stack must be `y` columns; use `panel` for `by`",
            ),
            (self.data.as_ref() == Some(&self.out), "`data` and `out` name the same file"),
        ];
        faults.iter().find(|fault| fault.0).map_or(Ok(()), |fault| Err(Error::new(fault.1)))
    }
}

fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string in double quotes, or a list of them")]
    enum Names {
        One(String),
        More(Vec<String>),
    }
    Ok(match Names::deserialize(deserializer)? {
        Names::One(name) => vec![name],
        Names::More(names) => names,
    })
}
