//! `fragsim compare`.

use fragsim::{Result, compare::Comparison};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The baseline: a folder that `fragsim run --out` wrote
    #[arg(value_name = "RUN_DIR")]
    a: PathBuf,
    /// The run to compare with it
    #[arg(value_name = "RUN_DIR")]
    b: PathBuf,
    /// Print every difference as JSON, in place of the summary
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn execute(self) -> Result<String> {
        let comparison = Comparison::new(&self.a, &self.b)?;
        if self.json { fragsim::table::to_json(&comparison) } else { Ok(comparison.summary()) }
    }
}
