//! A run's results as JSON and as tables.

use super::{DrawResult, FrameResult, Run, json::Layout};
use crate::{Error, Result, table};
use fragsim_sim::{Stats, Value, counters};
use serde::Serialize;
use std::io::{self, Write};

const PLACEMENT_FIELDS: [&str; 4] = ["reject", "update", "hiz", "reason"];

pub(crate) fn counter_headings() -> impl Iterator<Item = &'static str> {
    counters().iter().map(|counter| &*counter.name)
}

pub(crate) fn counter_cells(stats: &Stats) -> impl Iterator<Item = String> {
    stats.iter().map(|(_, value)| match value {
        Value::Null => String::new(),
        Value::Count(count) => count.to_string(),
        Value::Real(real) => real.to_string(),
    })
}

pub(crate) fn picture_name(frame: u32) -> String {
    format!("frame-{frame:04}.png")
}

impl FrameResult {
    /// The headings of [`Self::draw_rows`], around those of the cells that it is given.
    pub(crate) fn draw_headings<'a>(own: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
        let first = ["frame", "pass", "draw", "name", "draw_in_frame"];
        first.into_iter().chain(own).chain(["left_out"]).collect()
    }

    /// A row for each draw, with the `width` cells that `own` gives it, and then a row for each
    /// draw or command that was left out.
    pub(crate) fn draw_rows(
        &self,
        width: usize,
        own: impl Fn(&DrawResult) -> Vec<String>,
    ) -> Vec<Vec<String>> {
        let (mut rows, frame) = (Vec::new(), self.number.to_string());
        for (pass_index, pass) in self.passes.iter().enumerate() {
            for (index, draw) in pass.draws.iter().enumerate() {
                let [pass, index, number] = [pass_index, index, draw.number].map(|n| n.to_string());
                let first = [frame.clone(), pass, index, table::text_cell(&draw.name), number];
                rows.push(first.into_iter().chain(own(draw)).chain([String::new()]).collect());
            }
        }
        for omission in &self.left_out {
            let mut row = vec![String::new(); Self::draw_headings([]).len() + width - 1];
            (row[0], row[3]) = (frame.clone(), table::text_cell(&omission.place));
            row.push(table::text_cell(&omission.cause));
            rows.push(row);
        }
        rows
    }
}

impl Run {
    /// The text of `stats.json`.
    pub fn to_json(&self) -> Result<String> {
        let mut bytes = Vec::new();
        self.write_json(&mut bytes).map_err(Error::new)?;
        String::from_utf8(bytes).map_err(Error::new)
    }

    pub(super) fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        self.serialize(&mut serde_json::Serializer::with_formatter(&mut out, Layout::default()))?;
        writeln!(out)
    }

    pub(super) fn write_draws(&self, out: impl Write) -> io::Result<()> {
        let placement = PLACEMENT_FIELDS.map(|field| format!("depth_placement.{field}"));
        let mut own = vec!["limiter"];
        own.extend(placement.iter().map(String::as_str));
        counter_headings().for_each(|name| own.push(name));
        let cells = |draw: &DrawResult| {
            let limiter = draw.limiter.map_or("", |limiter| limiter.stage);
            let placement = serde_json::json!(draw.depth_placement);
            let placement = PLACEMENT_FIELDS
                .map(|field| placement[field].to_string().trim_matches('"').to_string());
            let cells = [limiter.into()].into_iter().chain(placement);
            cells.chain(counter_cells(&draw.totals)).collect()
        };
        let (mut writer, width) = (csv::Writer::from_writer(out), own.len());
        writer.write_record(FrameResult::draw_headings(own))?;
        for frame in &self.frames {
            frame.draw_rows(width, cells).iter().try_for_each(|row| writer.write_record(row))?;
        }
        writer.flush()
    }
}
