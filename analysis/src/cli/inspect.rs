//! `fragsim inspect`.

use super::{ReplayArguments, progress::Progress};
use fragsim::Result;
use fragsim::inspect::Inspection;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A scene file, a model, a recording or the name of a built-in scene
    trace: PathBuf,
    /// The pixel's column and row, from 0,0 at the top left
    #[arg(long, value_name = "X,Y", value_parser = pixel)]
    pixel: [u32; 2],
    #[command(flatten)]
    replay: ReplayArguments,
    /// Print JSON, with every digit and the fate of every sample
    #[arg(long)]
    json: bool,
}

fn pixel(text: &str) -> Result<[u32; 2], &'static str> {
    let pair = text
        .split_once(',')
        .and_then(|(x, y)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?]));
    pair.ok_or("expected two whole numbers, as in 320,240")
}

impl Arguments {
    pub fn execute(self) -> Result<String> {
        let (config, trace) = self.replay.load(&self.trace)?;
        let progress = Progress::new("Simulating");
        let inspection =
            Inspection::of(&trace, &config, self.pixel, &|share| progress.advance(share))?;
        if self.json { inspection.to_json() } else { Ok(inspection.to_string()) }
    }
}
