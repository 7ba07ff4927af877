//! What differs between two saved runs, A and B.

mod saved;
mod summary;

use crate::run::{HEADLINES, picture_name};
use crate::{Result, picture};
use fragsim_sim::counters;
use saved::SavedRun;
use serde::Serialize;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

/// Two runs side by side.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// A, then B.
    pub runs: [Side; 2],
    /// The cycles, the time and the headline ratios, whether or not they differ.
    pub headlines: Vec<Change<f64>>,
    /// The config fields that differ.
    pub config: Vec<Change<String>>,
    /// The other counters that differ. They are ranked by their change as a share of the largest
    /// counter of their unit, or of the cycles if those are more, so that a rare event that doubles
    /// does not head the list.
    pub counters: Vec<Change<f64>>,
    /// The draws whose cycles differ, the largest change first.
    pub draws: Vec<DrawChange>,
    /// One for each frame of which both runs hold a picture.
    pub pictures: Vec<PictureError>,
}

/// One of the two runs.
#[derive(Clone, Debug, Serialize)]
pub struct Side {
    /// Where it is saved.
    pub folder: String,
    /// The version of fragsim that made it.
    pub version: String,
    /// The trace's name.
    pub trace: String,
    /// The numbers of the frames simulated.
    pub frames: Vec<u32>,
    /// The stage that held it back most.
    pub limiter: Option<String>,
}

/// Something's value in each run, or `None` where it has none.
#[derive(Clone, Debug, Serialize)]
pub struct Change<Value> {
    /// A counter's or a draw's name, or a field's path.
    pub name: String,
    /// In the first run.
    pub a: Option<Value>,
    /// In the second.
    pub b: Option<Value>,
}

/// A draw's cycles in each run. Draws are paired by frame, pass and name, and then in order.
#[derive(Clone, Debug, Serialize)]
pub struct DrawChange {
    /// Its frame's number.
    pub frame: u32,
    /// Its pass's index.
    pub pass: usize,
    /// Its index in that pass: in A, unless only B has it.
    pub draw: usize,
    /// Its name and cycles.
    #[serde(flatten)]
    pub cycles: Change<f64>,
}

/// How far one frame's pictures differ.
#[derive(Clone, Debug, Serialize)]
pub struct PictureError {
    /// The frame's number.
    pub frame: u32,
    /// Width and height in A and in B.
    pub sizes: [[u32; 2]; 2],
    /// `None` if the sizes differ.
    pub difference: Option<Difference>,
}

/// The difference of two pictures, over red, green and blue.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Difference {
    /// Pixels that differ at all.
    pub pixels: usize,
    /// The largest difference in a channel, of 255.
    pub largest_levels: u8,
    /// The peak signal-to-noise ratio: infinite, and null in JSON, for equal pictures.
    pub psnr_decibels: f64,
}

impl Change<f64> {
    fn amount(&self) -> f64 {
        self.b.unwrap_or(0.0) - self.a.unwrap_or(0.0)
    }
}

impl Comparison {
    /// Reads two folders that `fragsim run --out` wrote.
    pub fn new(folder_a: &Path, folder_b: &Path) -> Result<Self> {
        let (a, b) = (SavedRun::read(folder_a)?, SavedRun::read(folder_b)?);
        let runs = [(folder_a, &a), (folder_b, &b)].map(|(folder, run)| Side {
            folder: folder.display().to_string(),
            version: run.version.clone(),
            trace: run.trace.clone(),
            frames: run.frames.iter().map(|frame| frame.number).collect(),
            limiter: run.limiter.as_ref().map(|limiter| limiter.stage.clone()),
        });
        let paths: BTreeSet<_> = a.config.keys().chain(b.config.keys()).collect();
        let fields = paths.into_iter().map(|path| Change {
            name: path.clone(),
            a: a.config.get(path).cloned(),
            b: b.config.get(path).cloned(),
        });
        let headlines = ["cycles", "microseconds"].into_iter().chain(HEADLINES.map(|row| row[1]));
        let headlines: Vec<_> = headlines.map(|name| counter_change(name, &a, &b)).collect();
        let mut counters = counter_changes(&a, &b);
        counters.retain(|counter| headlines.iter().all(|headline| headline.name != counter.name));
        let pictures = (runs[0].frames.iter())
            .filter_map(|&frame| picture_error(frame, [folder_a, folder_b]).transpose());
        Ok(Self {
            headlines,
            config: fields.filter(|field| field.a != field.b).collect(),
            counters,
            draws: draw_changes(&a, &b),
            pictures: pictures.collect::<Result<_>>()?,
            runs,
        })
    }
}

fn counter_change(name: &str, a: &SavedRun, b: &SavedRun) -> Change<f64> {
    Change { name: name.into(), a: a.counter(name), b: b.counter(name) }
}

fn counter_changes(a: &SavedRun, b: &SavedRun) -> Vec<Change<f64>> {
    let cycles = a.counter("cycles").into_iter().chain(b.counter("cycles")).fold(0.0, f64::max);
    let mut largest = HashMap::new();
    let mut changes = Vec::new();
    for counter in counters() {
        let change = counter_change(&counter.name, a, b);
        let of_unit = largest.entry(counter.unit).or_insert(cycles);
        *of_unit = change.a.into_iter().chain(change.b).fold(*of_unit, f64::max);
        if change.amount() != 0.0 {
            changes.push((counter.unit, change));
        }
    }
    let weight = |(unit, change): &(&str, Change<f64>)| change.amount().abs() / largest[unit];
    changes.sort_by(|first, second| weight(second).total_cmp(&weight(first)));
    changes.into_iter().map(|(_, change)| change).collect()
}

fn draw_changes(a: &SavedRun, b: &SavedRun) -> Vec<DrawChange> {
    let (a, b) = (a.draws(), b.draws());
    let all = a.iter().chain(b.iter().filter(|(key, _)| !a.contains_key(key)));
    let changes = all.map(|(key, &(draw, _))| {
        let [a, b] = [&a, &b].map(|draws| draws.get(key).map(|&(_, cycles)| cycles));
        let cycles = Change { name: key.name.into(), a, b };
        DrawChange { frame: key.frame, pass: key.pass, draw, cycles }
    });
    let mut changes: Vec<_> = changes.filter(|draw| draw.cycles.a != draw.cycles.b).collect();
    let size = |draw: &DrawChange| draw.cycles.amount().abs();
    changes.sort_by(|first, second| size(second).total_cmp(&size(first)));
    changes
}

fn picture_error(frame: u32, folders: [&Path; 2]) -> Result<Option<PictureError>> {
    let paths = folders.map(|folder| folder.join(picture_name(frame)));
    if !paths.iter().all(|path| path.exists()) {
        return Ok(None);
    }
    let (a, b) = (picture::read(&paths[0])?, picture::read(&paths[1])?);
    let difference = picture::psnr(&a, &b).map(|psnr_decibels| {
        let levels = a
            .pixels()
            .zip(b.pixels())
            .map(|(a, b)| (0..3).map(|channel| a[channel].abs_diff(b[channel])).fold(0, u8::max));
        Difference {
            pixels: levels.clone().filter(|&levels| levels > 0).count(),
            largest_levels: levels.fold(0, u8::max),
            psnr_decibels,
        }
    });
    let sizes = [a, b].map(|picture| picture.dimensions().into());
    Ok(Some(PictureError { frame, sizes, difference }))
}
