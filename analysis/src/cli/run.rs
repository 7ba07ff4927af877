//! `fragsim run`.

use super::{ConfigArguments, claim, progress::Progress};
use fragsim::run::{self, FrameRange, Run, RunOptions};
use fragsim::{Result, report};
use fragsim_sim::Probe;
use std::{num::NonZeroUsize, path::PathBuf};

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
}

impl Arguments {
    pub fn execute(self) -> Result<String> {
        let (mut trace_settings, mut config_settings) = (Vec::new(), Vec::new());
        for setting in &self.config.set {
            match setting.trim_start().strip_prefix("trace.") {
                Some(rest) => trace_settings.push(rest.to_string()),
                None => config_settings.push(setting),
            }
        }
        let config = fragsim::config::load(&self.config.config, &config_settings)?;
        let loaded = run::load_with(&self.trace, &trace_settings, self.frames.as_ref())?;
        let mut names = run::file_names(&loaded.trace);
        names.push(report::PAGE_NAME.into());
        let out = claim(self.out.as_deref(), "run", &names)?;
        let progress = Progress::new("Simulating");
        let options =
            RunOptions { threads: self.threads, progress: Some(&|share| progress.advance(share)) };
        let probe = Probe { maps: out.is_some(), profile: out.is_some(), ..Probe::default() };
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
            out.write(&files)?;
        }
        if self.json { run.to_json() } else { Ok(run.summary(&self.config.name())) }
    }
}
