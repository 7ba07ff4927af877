//! Compares what each pass draws in the simulator and on a real device.

use crate::measure::{Gpu, Snapshot};
use crate::picture::{self, Difference};
use crate::trace::{OpenTrace, Played};
use crate::{Error, Result, table};
use fragsim_sim::{CompiledFrame, Config, Options, SimError, simulate};
use fragsim_trace::{Frame, Omission};
use image::RgbaImage;

/// One frame in the simulator and on a device.
pub struct Verification {
    /// The frame's number.
    pub number: u32,
    /// What both left out.
    pub left_out: Vec<Omission>,
    /// The attachments of each pass in order, and last what the frame shows.
    pub checks: Vec<Check>,
    /// How far the device's picture is from the recorded one.
    pub device_against_reference: Option<Difference>,
}

/// One image, as both drew it.
pub struct Check {
    /// The pass that left it so, by number and name. `None` is the end of the frame.
    pub pass: Option<(usize, String)>,
    /// Such as `colour 0` or `depth`.
    pub image: String,
    /// How far the two are apart.
    pub difference: Difference,
    /// The simulator's picture and the device's, kept only for the first check that fails.
    pub pictures: Option<[RgbaImage; 2]>,
}

/// A snapshot, and the pass that it follows.
type Placed = (Option<(usize, String)>, Snapshot);

fn with_snapshots(frame: &Frame) -> (Frame, Vec<Placed>) {
    let mut copy = frame.clone();
    let passes = Snapshot::of_passes(&mut copy, usize::MAX).into_iter().zip(frame.passes());
    let mut snapshots = Vec::new();
    for (index, (own, pass)) in passes.enumerate() {
        snapshots.extend(own.into_iter().map(|it| (Some((index, pass.name.clone())), it)));
    }
    snapshots.extend(Snapshot::of_picture(&mut copy).map(|it| (None, it)));
    (copy, snapshots)
}

impl Verification {
    /// Runs the frame at this index of the trace on both. A check fails under `least_decibels`.
    pub fn new(
        trace: &OpenTrace,
        index: usize,
        config: &Config,
        gpu: &Gpu,
        least_decibels: f64,
    ) -> Result<Self> {
        let Played { done: simulated, frame } =
            trace.replay.play(trace.frame(index)?, config, |frame| {
                frame.check()?;
                let (frame, _) = with_snapshots(frame);
                let result = simulate(&CompiledFrame::new(&frame, config)?, &Options::default())?;
                Ok::<_, SimError>(result.buffers)
            })?;
        let (probed, snapshots) = with_snapshots(&frame);
        let measured = gpu
            .pictures(&probed, snapshots.iter().map(|it| &it.1))
            .map_err(|error| Error::at(format!("frame {}", frame.number), error))?;
        let shown = frame.picture.and(measured.last());
        let device_against_reference = (shown.zip(frame.reference.as_ref()))
            .map(|(shown, reference)| Difference::between(shown, &picture::recorded(reference)));

        let mut has_failed = false;
        let checks = snapshots.into_iter().zip(measured).map(|((pass, snapshot), theirs)| {
            let ours = snapshot.picture(&simulated[snapshot.buffer.0]);
            let difference = Difference::between(&ours, &theirs);
            let is_first =
                difference.psnr() < least_decibels && !std::mem::replace(&mut has_failed, true);
            Check {
                pass,
                image: snapshot.name,
                difference,
                pictures: is_first.then_some([ours, theirs]),
            }
        });
        let (number, left_out) = (frame.number, frame.omissions);
        Ok(Self { number, left_out, checks: checks.collect(), device_against_reference })
    }

    /// The first check that failed.
    pub fn first_failure(&self) -> Option<&Check> {
        self.checks.iter().find(|check| check.pictures.is_some())
    }

    /// A table of the checks, and the verdict.
    pub fn summary(&self, least_decibels: f64) -> String {
        let rows = self
            .checks
            .iter()
            .map(|it| vec![it.place(), it.image.clone(), it.difference.to_string()]);
        let mut lines = vec![format!("Frame {}: the simulator against the device", self.number)];
        lines.extend(table::aligned("<<<", &Vec::from_iter(rows)));
        lines.extend(
            self.device_against_reference
                .map(|it| format!("The device against the recorded picture: {it}")),
        );
        lines.push(match self.first_failure() {
            Some(check) => {
                format!("First under {least_decibels} dB: {}, {}", check.place(), check.image)
            }
            None => format!("Nothing is under {least_decibels} dB"),
        });
        lines.join("\n") + "\n"
    }
}

impl Check {
    fn place(&self) -> String {
        match &self.pass {
            Some((index, name)) => {
                table::printable(&format!("pass {}", table::numbered(index, name)))
            }
            None => "the frame's end".into(),
        }
    }
}
