//! `fragsim measure`.

use super::{claim, note, progress::Progress};
use fragsim::measure::{FrameMeasurement, Gpu, Measurement};
use fragsim::output::OutputFolder;
use fragsim::suite::{self, SceneFile};
use fragsim::trace::{Choices, FrameRange, LeftOut, OpenTrace, is_recording};
use fragsim::{Error, Result, picture, table};
use std::{num::NonZeroU32, path::PathBuf};

const TABLE_NAME: &str = "measurements.csv";
const CAUTION_LINES: usize = 5;

#[derive(clap::Args)]
pub struct Arguments {
    /// A recording (.ftrace), or a folder that holds scene files or a folder `scenes` of them
    #[arg(value_name = "FOLDER|RECORDING")]
    path: PathBuf,
    /// Write the table as measurements.csv, and the pictures, here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Only the scenes whose names match, such as 'depth_*'
    #[arg(long, value_name = "GLOB")]
    only: Option<String>,
    /// Only frames A up to but not including B of a recording, or one frame
    #[arg(long, value_name = "A..B")]
    frames: Option<FrameRange>,
    /// Measure a recording that lacks some of its program's work, and say what it lacks
    #[arg(long)]
    skip_unsupported: bool,
    /// Times to run each scene or frame, after as many to warm up
    #[arg(long, value_name = "N", default_value = "15",
        value_parser = clap::builder::TypedValueParser::try_map(clap::value_parser!(u32).range(1..=10_000), NonZeroU32::try_from))]
    repeats: NonZeroU32,
    /// Report the shortest time, not the median
    #[arg(long)]
    best: bool,
    /// The device's number, or part of its name [default: a discrete GPU, if there is one]
    #[arg(long, value_name = "NUMBER|NAME")]
    device: Option<String>,
}

impl Arguments {
    pub fn execute(self) -> Result<String> {
        match is_recording(&self.path) {
            true if self.only.is_some() => {
                Err(Error::at("--only", "it chooses scenes; a recording takes --frames"))
            }
            true => self.recording(),
            false if self.frames.is_some() => {
                Err(Error::at("--frames", "only a recording has frames to choose"))
            }
            false => self.scenes(),
        }
    }

    fn recording(self) -> Result<String> {
        let choices = Choices {
            frames: self.frames,
            skip_unsupported: self.skip_unsupported,
            ..Choices::default()
        };
        let trace = OpenTrace::new(&self.path, &choices)?;
        let gpu = Gpu::open_robust(self.device.as_deref())?;
        let out = claim(self.out.as_deref(), "measure", &[TABLE_NAME])?;
        let frames = trace.numbers().len();
        note(&format!("Measuring {} on {}", table::counted(frames as f64, "frame"), gpu.name()));

        let progress = Progress::new("Measuring");
        let (mut rows, mut omissions) = (Vec::new(), Vec::new());
        for index in 0..frames {
            let frame = trace.frame(index)?;
            trace.replay.refuse_omissions(&frame)?;
            let (number, placed) = (frame.number, |error| trace.replay.placed(&frame, error));
            let measured = gpu.measure_passes(&frame, self.repeats).map_err(placed)?;
            if let Some(difference) = measured.against_reference {
                progress
                    .note(&format!("Frame {number} against the recorded picture: {difference}"));
            }
            rows.extend(measured.rows(self.best));
            if let Some(out) = &out {
                let passes = gpu.pass_pictures(&frame).map_err(placed)?.into_iter().enumerate();
                let passes = passes.map(|(pass, drawn)| (format!("-pass-{pass}"), drawn));
                for (suffix, drawn) in passes.chain([(String::new(), measured.picture)]) {
                    let Some(drawn) = drawn else { continue };
                    out.save(
                        &format!("images/frame-{number:04}{suffix}.png"),
                        &[&picture::to_png(&drawn)?],
                    )?;
                }
            }
            omissions.push((number, frame.omissions));
            progress.advance(1.0 / frames as f64);
        }
        let left_out = LeftOut::by_cause(omissions.iter().map(|(number, own)| (*number, own)));
        for caution in LeftOut::cautions(&left_out, trace.frames.is_cut_short(), CAUTION_LINES) {
            progress.note(&caution);
        }
        finish(table::to_csv(FrameMeasurement::columns(), rows)?, out)
    }

    fn scenes(self) -> Result<String> {
        let scenes = suite::scenes(&self.path, self.only.as_deref())?;
        let gpu = Gpu::open(self.device.as_deref())?;
        let names: Vec<_> =
            scenes.iter().map(SceneFile::picture_name).chain([TABLE_NAME.into()]).collect();
        let out = claim(self.out.as_deref(), "measure", &names)?;
        note(&format!(
            "Measuring {} on {}",
            table::counted(scenes.len() as f64, "scene"),
            gpu.name()
        ));

        let progress = Progress::new("Measuring");
        let mut rows = Vec::new();
        for scene in &scenes {
            let trace = OpenTrace::new(&scene.path, &Choices::default())?;
            trace.frames.warnings.iter().for_each(|line| note(line));
            let measured = (gpu.measure(&trace.frame(0)?, self.repeats))
                .map_err(|error| Error::at(&scene.name, error))?;
            rows.push(measured.row(&scene.name, self.best));
            if let Some(out) = &out {
                out.save(&scene.picture_name(), &[&picture::to_png(&measured.picture)?])?;
            }
            progress.advance(1.0 / scenes.len() as f64);
        }
        finish(table::to_csv(Measurement::columns(), rows)?, out)
    }
}

fn finish(csv: Vec<u8>, out: Option<OutputFolder>) -> Result<String> {
    let text = String::from_utf8_lossy(&csv).into_owned();
    out.map_or(Ok(()), |out| out.write(&[(TABLE_NAME.into(), csv)]))?;
    Ok(text)
}
