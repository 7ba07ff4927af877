//! A run's results as files.

use super::Run;
use crate::{Error, Result, config, picture, table};
use fragsim_sim::{Config, counters};
use fragsim_trace::Trace;

const TABLES: [&str; 3] = ["stats.json", "draws.csv", "config.ron"];

const PLACEMENT_FIELDS: [&str; 4] = ["reject", "update", "hiz", "reason"];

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

    fn draws_csv(&self) -> Result<Vec<u8>> {
        let headings = ["frame", "pass", "draw", "name", "limiter"];
        let placement = PLACEMENT_FIELDS.map(|field| format!("depth_placement.{field}"));
        let mut rows = Vec::new();
        for frame in &self.frames {
            for (pass_index, pass) in frame.passes.iter().enumerate() {
                for (draw_index, draw) in pass.draws.iter().enumerate() {
                    let place = [frame.number as usize, pass_index, draw_index]
                        .map(|index| index.to_string());
                    let limiter = draw.limiter.map_or("", |limiter| limiter.stage);
                    let placement =
                        serde_json::to_value(draw.depth_placement).map_err(Error::new)?;
                    let placement = PLACEMENT_FIELDS
                        .map(|field| placement[field].to_string().trim_matches('"').to_string());
                    let values = counters()
                        .iter()
                        .map(|counter| table::number_cell(draw.totals.get(&counter.name)));
                    rows.push(
                        place
                            .into_iter()
                            .chain([table::text_cell(&draw.name), limiter.into()])
                            .chain(placement)
                            .chain(values)
                            .collect(),
                    );
                }
            }
        }
        table::to_csv(
            headings
                .into_iter()
                .chain(placement.iter().map(String::as_str))
                .chain(counters().iter().map(|counter| &*counter.name)),
            rows,
        )
    }
}
