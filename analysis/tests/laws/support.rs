//! Runs scenes on presets, and gathers the figures by which a law holds or breaks.

use fragsim::run::{Run, RunOptions, StatsOnly};
use fragsim::trace::{Choices, OpenTrace};
use fragsim_sim::{Config, Stats};
use std::fmt::{Debug, Display};
use std::num::NonZeroUsize;
use std::ops::RangeBounds;

/// A width and a height in pixels.
pub type Size = [u32; 2];

/// The tilers whose cores each work through whole bins.
pub const BIN_PER_CORE: [&str; 2] = ["mali-g77", "apple-m1"];

/// The tests themselves run side by side.
pub const ONE_THREAD: RunOptions = RunOptions { threads: Some(NonZeroUsize::MIN), progress: None };

pub fn presets() -> impl Iterator<Item = &'static str> {
    fragsim_configs::PRESETS.iter().map(|preset| preset.name)
}

pub fn tilers() -> impl Iterator<Item = &'static str> {
    presets().filter(|preset| config(preset).binner.enabled)
}

/// A preset's name and then any overlays, as in `simd32 core.count=8`.
pub fn config(gpu: &str) -> Config {
    let words = Vec::from_iter(gpu.split_whitespace());
    fragsim::config::load(words[0], &words[1..]).unwrap()
}

/// A trace at one size.
pub struct Scene {
    pub name: String,
    pub trace: OpenTrace,
}

impl Scene {
    /// Takes a built-in scene or a file, and then any settings, as in `layers count=4`.
    pub fn new(scene: &str, [width, height]: Size) -> Self {
        let mut words = scene.split_whitespace();
        let path = words.next().unwrap();
        let size = [format!("target.width={width}"), format!("target.height={height}")];
        let settings = words.map(String::from).chain(size).collect();
        let trace = OpenTrace::new(path, &Choices { settings, ..Choices::default() }).unwrap();
        Self { name: format!("{scene} at {width}×{height}"), trace }
    }

    /// Takes a GPU as [`config`] does.
    pub fn run(&self, gpu: &str) -> Run {
        let run = Run::observed(&self.trace, &config(gpu), &ONE_THREAD, &StatsOnly);
        run.unwrap_or_else(|error| panic!("{} on {gpu}: {error}", self.name))
    }

    pub fn count(&self, gpu: &str, counter: &str) -> f64 {
        count(&self.run(gpu).totals, counter)
    }

    pub fn cycles(&self, gpu: &str) -> f64 {
        self.count(gpu, "cycles")
    }
}

/// A counter. A null or unknown one is NaN, which is within no limits.
pub fn count(stats: &Stats, counter: &str) -> f64 {
    stats.get(counter).unwrap_or(f64::NAN)
}

/// The figures of one law. All are printed if any breaks it, since the pattern shows the cause.
#[derive(Default)]
pub struct Figures {
    lines: Vec<String>,
    broken: usize,
}

impl Figures {
    pub fn expect(
        &mut self,
        label: impl Display,
        figure: f64,
        limits: impl RangeBounds<f64> + Debug,
    ) {
        self.note(limits.contains(&figure), format!("{label}: {figure:.3}, expected {limits:?}"));
    }

    pub fn note(&mut self, holds: bool, line: impl Display) {
        self.broken += usize::from(!holds);
        self.lines.push(format!("{} {line}", if holds { "holds " } else { "BREAKS" }));
    }

    #[track_caller]
    pub fn assert_all_hold(self) {
        let cases = self.lines.len();
        self.assert_at_least(cases);
    }

    #[track_caller]
    pub fn assert_at_least(self, holding: usize) {
        let Self { lines, broken } = self;
        println!("{}", lines.join("\n"));
        assert!(!lines.is_empty(), "the law was tried on nothing");
        assert!(lines.len() - broken >= holding, "{broken} of {} cases break the law", lines.len());
    }
}
