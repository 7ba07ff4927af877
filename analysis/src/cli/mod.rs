//! The command line. Each command does its work, writes its files, and returns the text to print.

mod compare;
mod inspect;
mod measure;
mod plot;
mod progress;
mod reference;
mod run;
mod sweep;
mod validate;

use fragsim::{Result, output::OutputFolder};
use std::io::Write;
use std::path::Path;

/// A cycle-approximate simulator of a GPU's fragment stage.
#[derive(clap::Parser)]
#[command(
    name = "fragsim",
    version,
    after_help = "Start with `fragsim run`, which simulates the built-in demo."
)]
pub enum Command {
    /// Simulate a scene, and summarise where its cycles and lanes went
    Run(run::Arguments),
    /// Simulate every combination of traces, configs and settings in a sweep file
    Sweep(sweep::Arguments),
    /// Draw a chart of a sweep's results, as SVG, PNG or PDF
    Plot(Box<plot::Arguments>),
    /// Show what differs between two runs
    Compare(compare::Arguments),
    /// Show every quad that touched one pixel, and what became of it
    Inspect(inspect::Arguments),
    /// List the presets, or show one
    Configs(reference::ConfigsArguments),
    /// List the counters, with their units and meanings
    Counters,
    /// Time a folder of scenes on a real Vulkan device
    Measure(measure::Arguments),
    /// Simulate a folder of scenes, and compare with measurements
    Validate(validate::Arguments),
}

impl Command {
    pub fn execute(self) -> Result<String> {
        match self {
            Self::Run(arguments) => arguments.execute(),
            Self::Sweep(arguments) => arguments.execute(),
            Self::Plot(arguments) => arguments.execute(),
            Self::Compare(arguments) => arguments.execute(),
            Self::Inspect(arguments) => arguments.execute(),
            Self::Configs(arguments) => arguments.execute(),
            Self::Counters => Ok(reference::counters()),
            Self::Measure(arguments) => arguments.execute(),
            Self::Validate(arguments) => arguments.execute(),
        }
    }
}

#[derive(clap::Args)]
struct ConfigArguments {
    /// The GPU: a preset (see `fragsim configs`) or a RON file
    #[arg(long, value_name = "NAME|FILE", default_value = fragsim_configs::DEFAULT_PRESET)]
    config: String,
    /// Change one setting, such as core.warp_width=8 or, in `run` and `inspect`,
    /// trace.target.samples=4; may be repeated
    #[arg(long, value_name = "PATH=VALUE")]
    set: Vec<String>,
}

impl ConfigArguments {
    fn load(&self) -> Result<fragsim_sim::Config> {
        fragsim::config::load(&self.config, &self.set)
    }

    /// What results call the config.
    fn name(&self) -> String {
        match &self.set[..] {
            [] => self.config.clone(),
            overlays => format!("{} with {}", self.config, overlays.join(", ")),
        }
    }
}

fn claim(
    out: Option<&Path>,
    command: &str,
    names: &[impl AsRef<str>],
) -> Result<Option<OutputFolder>> {
    out.map(|path| OutputFolder::claim(path, command, names)).transpose()
}

/// Writes a line to standard error, which may be closed.
pub fn note(line: &str) {
    _ = writeln!(std::io::stderr(), "{line}");
}
