//! `fragsim explain`.

use super::{ReplayArguments, progress::Progress};
use fragsim::{Result, explain::Explanation, run::RunOptions, table};
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A scene file, a model, a recording or a built-in scene, as for `fragsim run`
    #[arg(default_value = "demo")]
    trace: PathBuf,
    #[command(flatten)]
    replay: ReplayArguments,
    /// Print every resource with its settings and speedup as JSON, in place of the summary
    #[arg(long)]
    json: bool,
    /// Simulations to run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Arguments {
    pub fn execute(self) -> Result<String> {
        let (_, trace) = self.replay.load(&self.trace)?;
        let gpu = &self.replay.config;
        let progress = Progress::new("Simulating");
        let options =
            RunOptions { threads: self.threads, progress: Some(&|share| progress.advance(share)) };
        let explanation = Explanation::new(&trace, &gpu.config, &gpu.overlays(), &options)?;
        if !self.json {
            return Ok(explanation.summary(&gpu.name()));
        }
        explanation.cautions().iter().for_each(|line| progress.note(line));
        table::to_json(&explanation.gains)
    }
}
