//! What differs between two saved runs, A and B.

mod saved;
mod summary;

use crate::Result;
use crate::picture::{self, Difference};
use crate::run::{HEADLINES, picture_name};
use crate::trace::LeftOut;
use fragsim_sim::counters;
use saved::{PlacedDraw, SavedRun};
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
    /// Whether the trace is a recording that lost its end.
    pub cut_short: bool,
    /// The work that its results lack.
    pub left_out: Vec<LeftOut>,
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

/// A draw's cycles in each run. Draws are paired by frame and name, and then by their number if
/// both runs have it under that name, or else in order.
#[derive(Clone, Debug, Serialize)]
pub struct DrawChange {
    /// Its frame's number.
    pub frame: u32,
    /// Its pass's index.
    pub pass: usize,
    /// Its number in the frame: in A, unless only B has it.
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
            cut_short: run.cut_short,
            left_out: run.left_out.clone(),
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
    let (a, mut b) = (a.draws(), b.draws());
    let mut pairs = Vec::new();
    for (key, mut ours) in a {
        let mut theirs = b.remove(&key).unwrap_or_default();
        // Edits keep the numbers of draws, but a changed scene keeps only their names.
        for (number, draw) in std::mem::take(&mut ours) {
            match theirs.remove(&number) {
                Some(other) => pairs.push((key, Some(draw), Some(other))),
                None => _ = ours.insert(number, draw),
            }
        }
        let mut theirs = theirs.into_values();
        pairs.extend(ours.into_values().map(|draw| (key, Some(draw), theirs.next())));
        pairs.extend(theirs.map(|other| (key, None, Some(other))));
    }
    for (key, theirs) in b {
        pairs.extend(theirs.into_values().map(|other| (key, None, Some(other))));
    }
    let changes = pairs.into_iter().filter_map(|((frame, name), a, b)| {
        let PlacedDraw { pass, number, .. } = a.or(b)?;
        let [a, b] = [a, b].map(|draw| draw.map(|draw| draw.cycles));
        let cycles = Change { name: name.into(), a, b };
        (a != b).then_some(DrawChange { frame, pass, draw: number, cycles })
    });
    let mut changes: Vec<_> = changes.collect();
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
    let difference = (a.dimensions() == b.dimensions()).then(|| Difference::between(&b, &a));
    let sizes = [a, b].map(|picture| picture.dimensions().into());
    Ok(Some(PictureError { frame, sizes, difference }))
}
