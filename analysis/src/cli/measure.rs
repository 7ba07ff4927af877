//! `fragsim measure`.

use super::{claim, note, progress::Progress};
use fragsim::measure::{Gpu, Measurement};
use fragsim::suite::{self, SceneFile};
use fragsim::trace::{Choices, OpenTrace};
use fragsim::{Error, Result, picture, table};
use std::{num::NonZeroU32, path::PathBuf};

const TABLE_NAME: &str = "measurements.csv";

#[derive(clap::Args)]
pub struct Arguments {
    /// Holds scene files, or a folder `scenes` of them
    folder: PathBuf,
    /// Write the table as measurements.csv, and the pictures, here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Only the scenes whose names match, such as 'depth_*'
    #[arg(long, value_name = "GLOB")]
    only: Option<String>,
    /// Frames to time for each scene, after as many to warm up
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
        let scenes = suite::scenes(&self.folder, self.only.as_deref())?;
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
        let (mut rows, mut files) = (Vec::new(), Vec::new());
        for scene in &scenes {
            let trace = OpenTrace::new(&scene.path, &Choices::default())?;
            trace.frames.warnings.iter().for_each(|line| note(line));
            let measured = (gpu.measure(&trace.frame(0)?, self.repeats))
                .map_err(|error| Error::at(&scene.name, error))?;
            rows.push(measured.row(&scene.name, self.best));
            if out.is_some() {
                files.push((scene.picture_name(), picture::to_png(&measured.picture)?));
            }
            progress.advance(1.0 / scenes.len() as f64);
        }
        let csv = table::to_csv(Measurement::COLUMNS, rows)?;
        let text = String::from_utf8_lossy(&csv).into_owned();
        files.push((TABLE_NAME.into(), csv));
        out.map_or(Ok(()), |out| out.write(&files))?;
        Ok(text)
    }
}
