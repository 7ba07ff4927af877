//! Records frames of a Vulkan or OpenGL program, by running it under the recorder's layer.

mod destination;
#[cfg(unix)]
mod processes;
mod program;

pub use fragsim_recorder::{FrameEnd, FrameSummary};

use crate::trace::{self, FrameRange};
use crate::{Error, Result, table::counted};
use destination::Destination;
use fragsim_format::Reader;
use fragsim_recorder::{Channel, Event, Request, Selection};
use program::Program;
use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How many frames are kept when none are chosen, as far as the program draws them.
pub const DEFAULT_FRAME_COUNT: u64 = 10;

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
    /// How long the program runs, by its own clock, before [`Self::frames`] starts to count.
    pub after: Duration,
    /// `None` keeps [`DEFAULT_FRAME_COUNT`] frames, from the first.
    pub frames: Option<FrameRange>,
    /// The distance between the frames that are kept. `None` is 1.
    pub every: Option<NonZeroU32>,
    /// How far the program's clock moves with each frame. `None` leaves it alone.
    pub clock_step: Option<Duration>,
    /// The real time after which the attempt fails.
    pub timeout: Option<Duration>,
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
    /// The frames, from the first kept on, in which the stepped clock moved by more than a step.
    pub clock_overruns: usize,
}

/// How far a recording has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The frames that the program has ended.
    pub drawn: u32,
    /// Those of them that are in the file.
    pub recorded: usize,
    /// How many are to be.
    pub wanted: u64,
}

/// What the layer reported.
#[derive(Default)]
struct Report {
    is_loaded: bool,
    frames_drawn: u32,
    frames: Vec<FrameSummary>,
    clock_overruns: usize,
    failure: Option<String>,
}

impl Job {
    /// Runs the program until the last wanted frame, or until `interrupted` is set, and then ends
    /// all that it started. `watch` is called often meanwhile.
    ///
    /// A recording that exists at [`Self::out`] is replaced only on success.
    pub fn record(&self, interrupted: &AtomicBool, watch: impl Fn(Progress)) -> Result<Recording> {
        let is_supported =
            cfg!(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")));
        if !is_supported || LAYER.is_empty() {
            return Err(Error::new(
                "recording needs a dynamically linked fragsim on x86-64 or AArch64 Linux",
            ));
        }
        let destination = Destination::claim(&self.out)?;
        let request = self.request();
        let wanted = request.selection.count();
        let folder = destination::private_folder(&std::env::temp_dir(), "fragsim-layer-")
            .map_err(no_folder)?;
        let mut channel = Channel::create(folder.path(), LAYER, &request, &destination.draft())
            .map_err(no_folder)?;

        let (mut program, mut report) = (Program::start(self, &channel)?, Report::default());
        let start = Instant::now();
        let fault = loop {
            // The status comes first, so that the events are all that led to it.
            let status = program.status();
            report.extend(channel.events().map_err(no_folder)?);
            watch(Progress { drawn: report.frames_drawn, recorded: report.frames.len(), wanted });
            if report.failure.is_some() || report.frames.len() as u64 == wanted {
                break None;
            } else if interrupted.load(Ordering::Relaxed) {
                break Some("the recording was interrupted".into());
            } else if let Some(status) = status {
                break (!status.success()).then(|| format!("the program failed ({status})"));
            } else if let Some(timeout) = self.timeout.filter(|&it| start.elapsed() > it) {
                break Some(format!("the timeout of {timeout:?} passed"));
            }
            std::thread::sleep(program::POLL_INTERVAL);
        };
        drop(program);
        report.extend(channel.events().map_err(no_folder)?);
        let is_complete = report.frames.len() as u64 == wanted;
        let fault = report.failure.clone().or(fault.filter(|_| !is_complete));
        let place = self.program.display();
        if report.frames.is_empty() {
            return Err(Error::at(place, self.why_empty(&report, fault)));
        }
        let Some(fault) = fault.or_else(|| Some(destination.finish().err()?.to_string())) else {
            let is_short = self.frames.is_some() && !is_complete;
            let frames = self.with_refusals(report.frames)?;
            return Ok(Recording { frames, is_short, clock_overruns: report.clock_overruns });
        };
        let kept = destination.keep_part()?;
        let frames = counted(report.frames.len() as f64, "complete frame");
        Err(Error::at(place, format!("{fault}\n{} holds its {frames}.", kept.display())))
    }

    fn request(&self) -> Request {
        let every = self.every.unwrap_or(NonZeroU32::MIN);
        let first_frames = 0..DEFAULT_FRAME_COUNT * u64::from(every.get());
        let frames = self.frames.clone().map_or(first_frames, |range| range.0);
        Request {
            selection: Selection { after: self.after, frames, every },
            clock_step: self.clock_step,
            frame_end: self.frame_end,
            is_zink: self.is_opengl,
            offers_everything: self.all_extensions,
        }
    }

    /// Adds what the simulator would refuse, which the layer cannot know.
    fn with_refusals(&self, mut frames: Vec<FrameSummary>) -> Result<Vec<FrameSummary>> {
        let reader = Reader::open(&self.out).map_err(Error::new)?;
        for (index, summary) in frames.iter_mut().enumerate() {
            let mut frame = reader.frame(index).map_err(Error::new)?;
            frame.number_draws();
            summary.omissions = trace::unsupported(&frame)?;
        }
        Ok(frames)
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
            (true, _) if !self.after.is_zero() => {
                format!("It drew {drawn}. Choose earlier ones with --after and --frames.")
            }
            (true, _) => format!("It drew {drawn}, numbered from 0. Choose some with --frames."),
        };
        let fault = fault.unwrap_or("the program ended".into());
        format!("{fault}, and nothing was recorded\n{advice}").trim_end().into()
    }
}

fn no_folder(error: std::io::Error) -> Error {
    Error::unwritable(&std::env::temp_dir(), error)
}

impl Report {
    fn extend(&mut self, events: Vec<Event>) {
        for event in events {
            match event {
                Event::Loaded => self.is_loaded = true,
                Event::Ended(number) => self.frames_drawn = self.frames_drawn.max(number + 1),
                Event::Recorded(frame) => self.frames.push(frame),
                Event::ClockOverran => self.clock_overruns += 1,
                Event::Failed(cause) => self.failure = Some(cause),
            }
        }
    }
}
