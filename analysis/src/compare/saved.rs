//! Reads back the folder of a run.

use crate::{Error, Result, config, trace::LeftOut};
use serde::Deserialize;
use std::collections::{BTreeMap, HashMap};
use std::{fs, path::Path};

/// What a comparison needs of `stats.json` and `config.ron`.
#[derive(Deserialize)]
pub struct SavedRun {
    pub version: String,
    pub trace: String,
    pub cut_short: bool,
    pub left_out: Vec<LeftOut>,
    pub limiter: Option<Limiter>,
    pub totals: HashMap<String, Option<f64>>,
    pub frames: Vec<Frame>,
    /// Each field's value by its path, as `--set` takes them.
    #[serde(skip)]
    pub config: BTreeMap<String, String>,
}

#[derive(Deserialize)]
pub struct Limiter {
    pub stage: String,
}

#[derive(Deserialize)]
pub struct Frame {
    pub number: u32,
    passes: Vec<Pass>,
}

#[derive(Deserialize)]
struct Pass {
    draws: Vec<Draw>,
}

#[derive(Deserialize)]
struct Draw {
    name: String,
    number: usize,
    totals: DrawTotals,
}

#[derive(Deserialize)]
struct DrawTotals {
    cycles: f64,
}

#[derive(Clone, Copy)]
pub struct PlacedDraw {
    pub pass: usize,
    pub number: usize,
    pub cycles: f64,
}

impl SavedRun {
    pub fn read(folder: &Path) -> Result<Self> {
        folder.metadata().map_err(|error| Error::unreadable(folder, error))?;
        let paths = ["stats.json", "config.ron"].map(|name| {
            let path = folder.join(name);
            let cause = if folder.is_dir() {
                format!("this is not a run, as it has no {name}")
            } else {
                "this is a file".into()
            };
            let advice = "give a folder that `fragsim run --out` wrote";
            let refusal = Error::at(folder.display(), format!("{cause}; {advice}"));
            if path.is_file() { Ok(path) } else { Err(refusal) }
        });
        let [stats_path, config_path] = paths;
        let (stats_path, config_path) = (stats_path?, config_path?);
        let bytes = fs::read(&stats_path).map_err(|error| Error::unreadable(&stats_path, error))?;
        let mut run: Self = serde_json::from_slice(&bytes).map_err(|error| {
            Error::at(stats_path.display(), format!("these are not the stats of a run: {error}"))
        })?;
        run.config = config::fields(&config::load(&config_path.to_string_lossy(), &[""; 0])?)?;
        Ok(run)
    }

    pub fn counter(&self, name: &str) -> Option<f64> {
        self.totals.get(name).copied().flatten()
    }

    /// The draws of each frame and name, by number. The parts that an edit makes of one are added.
    pub fn draws(&self) -> BTreeMap<(u32, &str), BTreeMap<usize, PlacedDraw>> {
        let mut draws = BTreeMap::<_, BTreeMap<_, _>>::new();
        for frame in &self.frames {
            let mut by_number = BTreeMap::new();
            for (pass, Pass { draws: listed }) in frame.passes.iter().enumerate() {
                for &Draw { ref name, number, ref totals } in listed {
                    let new = ("", PlacedDraw { pass, number, cycles: 0.0 });
                    // A pre-pass has a name of its own, and comes first.
                    let (last_name, draw) = by_number.entry(number).or_insert(new);
                    (*last_name, draw.cycles) = (name, draw.cycles + totals.cycles);
                }
            }
            for (number, (name, draw)) in by_number {
                draws.entry((frame.number, name)).or_default().insert(number, draw);
            }
        }
        draws
    }
}
