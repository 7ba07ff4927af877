//! `report.html`, and the heatmaps beside it.
//!
//! The page is the files of `page/` around one JSON value, which `data.rs` builds and
//! `page/data.js` describes.

mod data;
mod embed;
mod heatmap;
mod source;

use crate::run::Run;
use crate::{Result, parallel};
use fragsim_sim::Config;
use fragsim_trace::Trace;
use serde_json::Value;
use std::num::NonZeroUsize;

/// The page's file name.
pub const PAGE_NAME: &str = "report.html";

/// The bytes that the page spends on all pictures, on all maps, and on the pixels of all draws.
/// Each gets an equal share, and loses resolution until it fits.
const PICTURE_BYTES: usize = 900_000;
const MAP_BYTES: usize = 5_000_000;
const FOOTPRINT_BYTES: usize = 600_000;

/// Each after those that it imports. They are joined into one module.
const SCRIPTS: [&str; 9] = [
    include_str!("page/data.js"),
    include_str!("page/dom.js"),
    include_str!("page/decode.js"),
    include_str!("page/overview.js"),
    include_str!("page/pipeline.js"),
    include_str!("page/viewer.js"),
    include_str!("page/draws.js"),
    include_str!("page/shaders.js"),
    include_str!("page/main.js"),
];

type Files = Vec<(String, Vec<u8>)>;
/// Encodes something large: its files, and its value in the page's data.
type Job<'a> = Box<dyn Fn() -> Result<(Files, Value)> + Sync + 'a>;

/// The name and contents of the page and of each heatmap. `run` must be a run of `trace`, and has
/// heatmaps and shader profiles if [`Run::probed`] was asked for them.
pub fn files(
    run: &Run,
    trace: &Trace,
    config: &Config,
    config_name: &str,
    threads: NonZeroUsize,
) -> Result<Files> {
    let mut data = data::of(run, trace, config, config_name)?;
    let (places, jobs): (Vec<_>, Vec<_>) = jobs(run).into_iter().unzip();
    let mut files = Vec::new();
    for (place, (saved, value)) in places.iter().zip(parallel::map(&jobs, threads, |job| job())?) {
        *data.pointer_mut(place).expect("`data::of` leaves a place for each job") = value;
        files.extend(saved);
    }
    files.push((PAGE_NAME.into(), page(&data).into()));
    Ok(files)
}

/// Each job, after the JSON pointer to its place in the data.
fn jobs(run: &Run) -> Vec<(String, Job<'_>)> {
    let passes = run.frames.iter().flat_map(|frame| &frame.passes);
    let share = |bytes: usize, count: usize| (bytes / count.max(1)).max(2000);
    let picture_bytes = share(PICTURE_BYTES, run.frames.len());
    let map_bytes = share(MAP_BYTES, passes.clone().map(|pass| pass.maps.len()).sum());
    let footprint_bytes =
        share(FOOTPRINT_BYTES, passes.filter(|pass| !pass.maps.is_empty()).count());

    let mut jobs: Vec<(String, Job)> = Vec::new();
    for (frame_index, frame) in run.frames.iter().enumerate() {
        if let Some(picture) = &frame.picture {
            let job = move || Ok((Vec::new(), embed::picture(picture, picture_bytes)?));
            jobs.push((format!("/frames/{frame_index}/picture"), Box::new(job)));
        }
        let mapped = frame.passes.iter().enumerate().filter(|(_, pass)| !pass.maps.is_empty());
        for (pass_index, pass) in mapped {
            let place = format!("/frames/{frame_index}/passes/{pass_index}");
            let job = move || Ok((Vec::new(), embed::footprints(pass, footprint_bytes)?));
            jobs.push((format!("{place}/footprints"), Box::new(job)));
            for (map_index, map) in pass.maps.iter().enumerate() {
                let stem =
                    format!("maps/frame-{:04}-pass-{pass_index:02}-{}", frame.number, map.name);
                let job = move || heatmap::encode(map, pass.size, &stem, map_bytes);
                jobs.push((format!("{place}/maps/{map_index}"), Box::new(job)));
            }
        }
    }
    jobs
}

fn page(data: &Value) -> String {
    // With no `<`, no name can end the element that holds the data, or open a comment in it.
    let data = data.to_string().replace('<', "\\u003c");
    let script = SCRIPTS.iter().flat_map(|script| script.split_inclusive('\n'));
    let script: String = script.filter(|line| !line.starts_with("import ")).collect();
    format!(
        include_str!("page/report.html"),
        style = include_str!("page/report.css"),
        data = data,
        script = script
    )
}
