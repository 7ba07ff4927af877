//! `fragsim run`.

use super::{ConfigArguments, claim, progress::Progress};
use fragsim::run::{self, FrameRange, LoadedTrace, Run, RunOptions};
use fragsim::{Result, report, timeline};
use fragsim_sim::{Config, Probe};
use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::Range;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// A scene file (.ron), a model (.obj, .ply) or the name of a built-in scene
    #[arg(default_value = "demo")]
    trace: PathBuf,
    #[command(flatten)]
    config: ConfigArguments,
    /// Write report.html, stats.json, draws.csv, config.ron, the pictures and heatmaps here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print every counter as JSON, in place of the summary
    #[arg(long)]
    json: bool,
    /// Simulate only frames A up to but not including B, or one frame
    #[arg(long, value_name = "A..B")]
    frames: Option<FrameRange>,
    /// Frames to simulate at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Also write timeline.json, which Perfetto opens, for cycles A up to B of each frame
    #[arg(long, value_name = "A..B", requires = "out", value_parser = timeline::parse_window)]
    timeline: Option<Range<u64>>,
    /// Also write samples.csv, with counters for each interval of N cycles
    #[arg(long, value_name = "N", requires = "out")]
    sample_cycles: Option<NonZeroU64>,
}

impl Arguments {
    pub fn execute(self) -> Result<String> {
        let (config, loaded) = load(&self.trace, &self.config, self.frames.as_ref())?;
        let probe = Probe {
            maps: self.out.is_some(),
            profile: self.out.is_some(),
            pixel: None,
            timeline: self.timeline,
            sample_cycles: self.sample_cycles.map(NonZeroU64::get),
        };
        let mut names = run::file_names(&loaded.trace);
        names.push(report::PAGE_NAME.into());
        names.extend(timeline::file_names(&probe));
        let out = claim(self.out.as_deref(), "run", &names)?;
        let progress = Progress::new("Simulating");
        let options =
            RunOptions { threads: self.threads, progress: Some(&|share| progress.advance(share)) };
        let run = Run::probed(&loaded, &config, &options, &probe)?;
        if let Some(out) = out {
            let mut files = run.files(&config)?;
            let threads = self.threads.unwrap_or_else(fragsim::all_cores);
            files.extend(report::files(
                &run,
                &loaded.trace,
                &config,
                &self.config.name(),
                threads,
            )?);
            files.extend(timeline::files(&run, &probe)?);
            out.write(&files)?;
        }
        if self.json { run.to_json() } else { Ok(run.summary(&self.config.name())) }
    }
}

/// Loads the config and the trace, each with the settings that are meant for it.
pub fn load(
    trace: &Path,
    config: &ConfigArguments,
    frames: Option<&FrameRange>,
) -> Result<(Config, LoadedTrace)> {
    let (mut trace_settings, mut config_settings) = (Vec::new(), Vec::new());
    for setting in &config.set {
        match setting.trim_start().strip_prefix("trace.") {
            Some(rest) => trace_settings.push(rest.to_string()),
            None => config_settings.push(setting),
        }
    }
    let config = fragsim::config::load(&config.config, &config_settings)?;
    let loaded = run::load_with(trace, &trace_settings, frames)?;
    Ok((config, loaded))
}
