//! Records frames of a Vulkan or OpenGL program, by running it under the recorder's layer.

mod destination;
mod program;

pub use fragsim_recorder::{FrameEnd, FrameSummary};

use crate::trace::FrameRange;
use crate::{Error, Result, table::counted};
use destination::Destination;
use fragsim_recorder::{Channel, Event, Request};
use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::atomic::AtomicBool;

/// The frames that are recorded when none are chosen, as far as the program draws them.
pub const DEFAULT_FRAMES: Range<u64> = 0..10;

static LAYER: &[u8] = fragsim_embed::shared_library!(fragsim_recorder);

/// What to record, and where.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// The program to run.
    pub program: OsString,
    /// Its arguments.
    pub arguments: Vec<OsString>,
    /// The `.ftrace` file to write.
    pub out: PathBuf,
    /// `None` is [`DEFAULT_FRAMES`].
    pub frames: Option<FrameRange>,
    /// What ends a frame. `None` is a present, or a readback in a program with no window.
    pub frame_end: Option<FrameEnd>,
    /// Whether the program uses OpenGL, which then runs through Mesa's Zink.
    pub is_opengl: bool,
    /// Whether the program sees even the extensions and features that cannot be recorded.
    pub all_extensions: bool,
}

/// A finished recording.
#[derive(Clone, Debug)]
pub struct Recording {
    /// There is at least one.
    pub frames: Vec<FrameSummary>,
    /// Whether the program ended, without fault, before the last of the frames asked for.
    pub is_short: bool,
}

/// What the layer reported.
#[derive(Default)]
struct Report {
    is_loaded: bool,
    frames_drawn: u32,
    frames: Vec<FrameSummary>,
    failure: Option<String>,
}

impl Job {
    /// Runs the program until the last wanted frame, or until `interrupted` is set.
    ///
    /// A recording that exists at [`Self::out`] is replaced only on success.
    pub fn record(&self, interrupted: &AtomicBool) -> Result<Recording> {
        let is_supported =
            cfg!(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")));
        if !is_supported || LAYER.is_empty() {
            return Err(Error::new(
                "recording needs a dynamically linked fragsim on x86-64 or AArch64 Linux",
            ));
        }
        let destination = Destination::claim(&self.out)?;
        let wanted = self.frames.clone().map_or(DEFAULT_FRAMES, |range| range.0);
        let request = Request {
            frames: wanted.clone(),
            frame_end: self.frame_end,
            is_zink: self.is_opengl,
            offers_everything: self.all_extensions,
        };
        let no_folder = |error| Error::unwritable(&std::env::temp_dir(), error);
        let folder = destination::private_folder(&std::env::temp_dir(), "fragsim-layer-")
            .map_err(no_folder)?;
        let channel = Channel::create(folder.path(), LAYER, &request, &destination.draft())
            .map_err(no_folder)?;

        let status = program::run(self, &channel, interrupted)?;
        let report = Report::of(channel.events().map_err(no_folder)?);
        let is_complete =
            report.frames.last().is_some_and(|last| u64::from(last.number) + 1 == wanted.end);
        let fault =
            report.failure.clone().or_else(|| (!is_complete).then(|| fault(status)).flatten());
        let place = self.program.display();
        if report.frames.is_empty() {
            return Err(Error::at(place, self.why_empty(&report, fault)));
        }
        let Some(fault) = fault.or_else(|| Some(destination.finish().err()?.to_string())) else {
            let is_short = self.frames.is_some() && !is_complete;
            return Ok(Recording { frames: report.frames, is_short });
        };
        let kept = destination.keep_part()?;
        let frames = counted(report.frames.len() as f64, "complete frame");
        Err(Error::at(place, format!("{fault}\n{} holds its {frames}.", kept.display())))
    }

    fn why_empty(&self, report: &Report, fault: Option<String>) -> String {
        let drawn = counted(report.frames_drawn.into(), "frame");
        let check = if self.is_opengl { "Is Zink installed?" } else { "For OpenGL, add --gl." };
        let advice = match (report.is_loaded, report.frames_drawn) {
            _ if report.failure.is_some() => String::new(),
            (false, _) => format!(
                "It never loaded Vulkan with the recorder. {check}\n\
                 The recorder cannot load into a 32-bit program, or from a TMPDIR mounted noexec."
            ),
            (true, 0) => "It ended no frame. If it neither presents nor reads an image back, \
                          add --frame-end submit."
                .into(),
            (true, _) => format!("It drew {drawn}, numbered from 0. Choose some with --frames."),
        };
        let fault = fault.unwrap_or("the program ended".into());
        format!("{fault}, and nothing was recorded\n{advice}").trim_end().into()
    }
}

fn fault(status: Option<ExitStatus>) -> Option<String> {
    match status {
        Some(status) => (!status.success()).then(|| format!("the program failed ({status})")),
        None => Some("the recording was interrupted".into()),
    }
}

impl Report {
    fn of(events: Vec<Event>) -> Self {
        let mut report = Self::default();
        for event in events {
            match event {
                Event::Loaded => report.is_loaded = true,
                Event::Ended(number) => report.frames_drawn = report.frames_drawn.max(number + 1),
                Event::Recorded(frame) => report.frames.push(frame),
                Event::Failed(cause) => report.failure = Some(cause),
            }
        }
        report
    }
}
