//! `report.html`, and the heatmaps beside it.
//!
//! The page is the files of `page/` around one JSON value, which `data.rs` builds and
//! `page/data.js` describes. Frames are added as they finish, as far as the `budget` allows.

mod budget;
mod data;
mod embed;
mod heatmap;

use crate::output::OutputFolder;
use crate::run::{FrameResult, Run};
use crate::trace::OpenTrace;
use crate::{Error, Result, parallel};
use budget::{Budget, DETAILED_FRAMES};
use data::Texts;
use fragsim_sim::{Config, Probe};
use fragsim_trace::Frame;
use serde_json::Value;
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};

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

/// Encodes something large, and gives its value in the page's data.
type Job<'a> = Box<dyn Fn() -> Result<Value> + Sync + 'a>;

/// The report of a run that is under way.
pub struct Report {
    budget: Budget,
    /// For the jobs of one frame.
    threads: NonZeroUsize,
    /// The data of the frames that are shown in full, by index, and the texts that it names.
    detailed: Mutex<(HashMap<usize, Value>, Texts)>,
}

impl Report {
    /// `mapped_passes` get heatmaps in every frame. Without them, the report chooses a few.
    pub fn new(
        trace: &OpenTrace,
        mapped_passes: Option<Vec<usize>>,
        threads: NonZeroUsize,
    ) -> Result<Self> {
        let (mut start, mut first, frames) = (0, trace.frame(0)?, trace.numbers().len());
        while first.draws().next().is_none() && start + 1 < frames.min(DETAILED_FRAMES) {
            start += 1;
            first = trace.frame(start)?;
        }
        let passes = first.passes().count();
        if let Some(pass) = mapped_passes.iter().flatten().find(|&&pass| pass >= passes) {
            let cause =
                format!("frame {} has no pass {pass}; `fragsim info` lists them", first.number);
            return Err(Error::at("--maps", cause));
        }
        Ok(Self {
            budget: Budget::new(start, &first, frames, mapped_passes),
            threads: NonZeroUsize::new(threads.get() / frames).unwrap_or(NonZeroUsize::MIN),
            detailed: Mutex::default(),
        })
    }

    /// What the report needs of the run's frame at `index`.
    pub fn probe(&self, index: usize, frame: &Frame) -> Probe {
        let mapped_passes = Some(self.budget.mapped_passes(index, frame));
        let profile = index < self.budget.detailed_frames;
        Probe { maps: true, mapped_passes, profile, ..Probe::default() }
    }

    /// Takes what the page needs of a frame, and saves its heatmaps. Its picture took `png_bytes`.
    pub fn add(
        &self,
        index: usize,
        frame: &Frame,
        result: &FrameResult,
        png_bytes: usize,
        folder: &OutputFolder,
    ) -> Result<()> {
        let is_detailed = index < self.budget.detailed_frames;
        let (places, jobs): (Vec<_>, Vec<_>) =
            self.jobs(result, png_bytes, is_detailed, folder).into_iter().unzip();
        let values = parallel::map(&jobs, self.threads, |job| job())?;
        if is_detailed {
            let mut texts = Texts::default();
            let mut data = data::detailed_frame(result, frame, &mut texts);
            for (place, value) in places.iter().zip(values) {
                *data.pointer_mut(place).expect("the data leaves a place for each job") = value;
            }
            let mut detailed = self.detailed.lock().unwrap_or_else(PoisonError::into_inner);
            detailed.0.insert(index, data);
            detailed.1.extend(texts);
        }
        Ok(())
    }

    /// Each job, after the JSON pointer to its place in the frame's data.
    fn jobs<'a>(
        &self,
        frame: &'a FrameResult,
        png_bytes: usize,
        is_detailed: bool,
        folder: &'a OutputFolder,
    ) -> Vec<(String, Job<'a>)> {
        let share = |bytes: usize, count: usize| (bytes / count.max(1)).max(2000);
        let mapped = frame.passes.iter().enumerate().filter(|(_, pass)| !pass.maps.is_empty());
        let mapped_in_page = mapped.clone().count() * self.budget.mapped_frames;

        let mut jobs: Vec<(String, Job)> = Vec::new();
        if let Some(picture) = frame.picture.as_ref().filter(|_| is_detailed) {
            let bytes = share(PICTURE_BYTES, self.budget.detailed_frames);
            jobs.push((
                "/picture".into(),
                Box::new(move || embed::picture(picture, png_bytes, bytes)),
            ));
        }
        for (pass_index, pass) in mapped {
            let place = format!("/passes/{pass_index}");
            if is_detailed {
                let bytes = share(FOOTPRINT_BYTES, mapped_in_page);
                let job = move || embed::footprints(pass, bytes);
                jobs.push((format!("{place}/footprints"), Box::new(job)));
            }
            let bytes = share(MAP_BYTES, mapped_in_page * pass.maps.len());
            for (map_index, map) in pass.maps.iter().enumerate() {
                let stem =
                    format!("maps/frame-{:04}-pass-{pass_index:02}-{}", frame.number, map.name);
                let job = move || heatmap::save(map, pass.size, folder, &stem, bytes);
                jobs.push((format!("{place}/maps/{map_index}"), Box::new(job)));
            }
        }
        jobs
    }

    /// The text of the page, once each frame of `run` has been added.
    pub fn page(self, run: &Run, config: &Config, config_name: &str) -> Result<String> {
        let (detailed, texts) = self.detailed.into_inner().unwrap_or_else(PoisonError::into_inner);
        let data = data::of(run, detailed, texts, config, config_name)?;
        // With no `<`, no name can end the element that holds the data, or open a comment in it.
        let data = data.to_string().replace('<', "\\u003c");
        let script = SCRIPTS.iter().flat_map(|script| script.split_inclusive('\n'));
        let script: String = script.filter(|line| !line.starts_with("import ")).collect();
        Ok(format!(
            include_str!("page/report.html"),
            style = include_str!("page/report.css"),
            data = data,
            script = script
        ))
    }
}
