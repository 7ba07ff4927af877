//! A run's results as files.

use super::{DrawResult, Run};
use crate::{Error, Result, config, picture, table};
use fragsim_sim::{Config, Stats, counters};
use fragsim_trace::Trace;

const TABLES: [&str; 3] = ["stats.json", "draws.csv", "config.ron"];

const PLACEMENT_FIELDS: [&str; 4] = ["reject", "update", "hiz", "reason"];

/// The columns that say which draw a row is of.
pub(crate) const DRAW_HEADINGS: [&str; 4] = ["frame", "pass", "draw", "name"];

pub(crate) fn counter_headings() -> impl Iterator<Item = &'static str> {
    counters().iter().map(|counter| &*counter.name)
}

pub(crate) fn counter_cells(stats: &Stats) -> impl Iterator<Item = String> {
    counter_headings().map(|name| table::number_cell(stats.get(name)))
}

pub(crate) fn picture_name(frame: u32) -> String {
    format!("frame-{frame:04}.png")
}

/// The names of the files that a run of `trace` may write.
pub fn file_names(trace: &Trace) -> Vec<String> {
    let pictures = trace.frames.iter().map(|frame| picture_name(frame.number));
    TABLES.into_iter().map(String::from).chain(pictures).collect()
}

impl Run {
    /// The text of `stats.json`.
    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self).map_err(Error::new)? + "\n")
    }

    /// The name and contents of each file that `--out` writes.
    pub fn files(&self, config: &Config) -> Result<Vec<(String, Vec<u8>)>> {
        let tables = [self.to_json()?.into(), self.draws_csv()?, config::to_ron(config)?.into()];
        let mut files: Vec<_> = TABLES.into_iter().map(String::from).zip(tables).collect();
        for frame in &self.frames {
            if let Some(picture) = &frame.picture {
                files.push((picture_name(frame.number), picture::to_png(picture)?));
            }
        }
        Ok(files)
    }

    /// Every draw in order, with its cells under [`DRAW_HEADINGS`].
    pub(crate) fn named_draws(&self) -> impl Iterator<Item = ([String; 4], &DrawResult)> {
        let passes = self.frames.iter().flat_map(|frame| {
            frame.passes.iter().enumerate().map(|(index, pass)| (frame.number, index, pass))
        });
        passes.flat_map(|(frame, pass_index, pass)| {
            pass.draws.iter().enumerate().map(move |(index, draw)| {
                let name = table::text_cell(&draw.name);
                ([frame.to_string(), pass_index.to_string(), index.to_string(), name], draw)
            })
        })
    }

    fn draws_csv(&self) -> Result<Vec<u8>> {
        let mut rows = Vec::new();
        for (first, draw) in self.named_draws() {
            let limiter = draw.limiter.map_or("", |limiter| limiter.stage);
            let placement = serde_json::to_value(draw.depth_placement).map_err(Error::new)?;
            let placement = PLACEMENT_FIELDS
                .map(|field| placement[field].to_string().trim_matches('"').to_string());
            let cells = first.into_iter().chain([limiter.into()]).chain(placement);
            rows.push(cells.chain(counter_cells(&draw.totals)).collect());
        }
        let placement = PLACEMENT_FIELDS.map(|field| format!("depth_placement.{field}"));
        let headings = DRAW_HEADINGS.into_iter().chain(["limiter"]).map(String::from);
        table::to_csv(headings.chain(placement).chain(counter_headings().map(String::from)), rows)
    }
}
