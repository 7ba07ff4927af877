//! `fragsim verify`.

use super::{ReplayArguments, claim, note, progress::Progress};
use fragsim::trace::LeftOut;
use fragsim::{Result, measure::Gpu, picture, verify::Verification};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A recording, or any other trace that `run` takes
    trace: PathBuf,
    #[command(flatten)]
    replay: ReplayArguments,
    /// The PSNR under which two pictures differ
    #[arg(long, value_name = "DECIBELS", default_value = "45", value_parser = decibels)]
    below: f64,
    /// Write both pictures of each frame's first difference here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The device's number, or part of its name [default: a discrete GPU, if there is one]
    #[arg(long, value_name = "NUMBER|NAME")]
    device: Option<String>,
}

fn decibels(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&value| value > 0.0).ok_or("it must be a number above 0")
}

fn picture_names(frame: u32) -> [String; 2] {
    ["simulated", "device"].map(|side| format!("{side}-{frame:04}.png"))
}

impl Arguments {
    pub fn execute(self) -> Result<String> {
        let (config, trace) = self.replay.load(&self.trace)?;
        let gpu = Gpu::open_robust(self.device.as_deref())?;
        let names = Vec::from_iter(trace.numbers().iter().copied().flat_map(picture_names));
        let out = claim(self.out.as_deref(), "verify", &names)?;
        note(&format!("Comparing with {}", gpu.name()));

        let (progress, frames) = (Progress::new("Verifying"), trace.numbers().len());
        let mut summaries = Vec::new();
        for index in 0..frames {
            let frame = Verification::new(&trace, index, &config, &gpu, self.below)?;
            for group in LeftOut::by_cause([(frame.number, &frame.left_out)]) {
                progress.note(&format!("Left out {group}"));
            }
            if let Some((out, check)) = out.as_ref().zip(frame.first_failure()) {
                for (name, drawn) in
                    picture_names(frame.number).iter().zip(check.pictures.iter().flatten())
                {
                    out.save(name, &[&picture::to_png(drawn)?])?;
                }
            }
            summaries.push(frame.summary(self.below));
            progress.advance(1.0 / frames as f64);
        }
        out.map_or(Ok(()), |out| out.write(&[]))?;
        Ok(summaries.join("\n"))
    }
}
