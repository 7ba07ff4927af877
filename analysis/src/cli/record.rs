//! `fragsim record`.

use fragsim::record::{FrameEnd, Job, Progress, Recording};
use fragsim::table::{aligned, counted, grouped};
use fragsim::trace::{FrameRange, LeftOut};
use fragsim::{Error, Result};
use indicatif::ProgressBar;
use signal_hook::consts::{SIGINT, SIGTERM};
use std::sync::{Arc, atomic::AtomicBool};
use std::{ffi::OsString, num::NonZeroU32, path::PathBuf, time::Duration};

const FRAMES_SHOWN: usize = 20;
const CAUSES_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The recording to write
    #[arg(long, value_name = "FILE.ftrace")]
    out: PathBuf,
    /// The frames to keep, counted from 0; the program is ended after them [default: the first 10]
    #[arg(long, value_name = "A..B")]
    frames: Option<FrameRange>,
    /// Keep only every Nth of those frames
    #[arg(long, value_name = "N")]
    every: Option<NonZeroU32>,
    /// Start to count frames once the program has used Vulkan for this long, by its own clock
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    after: Option<Duration>,
    /// Move the program's clock by 1/N of a second with each frame, however slow the driver is
    #[arg(long, value_name = "N", value_parser = frame_time)]
    fps: Option<Duration>,
    /// Give up after this much real time, and keep the frames so far
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The program uses OpenGL or OpenGL ES: run it through Mesa's Zink
    #[arg(long)]
    gl: bool,
    /// Hide no extension or feature from the program, though work that uses some is refused
    #[arg(long)]
    all_extensions: bool,
    /// What ends a frame [default: present, or readback in a program with no window]
    #[arg(long, value_name = "EVENT")]
    frame_end: Option<End>,
    /// The program, and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum End {
    /// Showing an image in a window
    Present,
    /// Copying an image towards the host, after drawing
    Readback,
    /// Any submission that draws
    Submit,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
    seconds.ok_or("expected a number of seconds")
}

fn frame_time(text: &str) -> Result<Duration, &'static str> {
    let rate = text.parse().ok().filter(|rate| (0.01..=10_000.0).contains(rate));
    rate.map(|rate: f64| Duration::from_secs_f64(1.0 / rate))
        .ok_or("expected from 0.01 to 10000 frames a second")
}

impl Arguments {
    pub fn execute(mut self) -> Result<String> {
        let job = Job {
            program: self.command.remove(0),
            arguments: self.command,
            out: self.out,
            after: self.after.unwrap_or_default(),
            frames: self.frames,
            every: self.every,
            clock_step: self.fps,
            timeout: self.timeout,
            frame_end: self.frame_end.map(|end| match end {
                End::Present => FrameEnd::Present,
                End::Readback => FrameEnd::Readback,
                End::Submit => FrameEnd::Submit,
            }),
            is_opengl: self.gl,
            all_extensions: self.all_extensions,
        };
        // The frames so far are still saved after Ctrl-C.
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, interrupted.clone()).map_err(Error::new)?;
        }
        // It shows only on a terminal.
        let line = ProgressBar::new_spinner();
        let recording = job.record(&interrupted, |Progress { drawn, recorded, wanted }| {
            let seconds = line.elapsed().as_secs();
            let message = format!("{seconds} s: at frame {drawn}, {recorded} of {wanted} recorded");
            // The program shares the terminal, so the line is redrawn only when it changes.
            if message != line.message() {
                line.set_message(message);
            }
        });
        line.finish_and_clear();
        Ok(summary(&job, &recording?))
    }
}

fn summary(job: &Job, Recording { frames, is_short, clock_overruns }: &Recording) -> String {
    let count = counted(frames.len() as f64, "frame");
    let mut lines = vec![format!("Recorded {count} in {}", job.out.display()), String::new()];
    let mut rows = vec![["frame", "passes", "draws", "left out"].map(String::from).to_vec()];
    rows.extend(frames.iter().take(FRAMES_SHOWN).map(|frame| {
        let counts =
            [frame.passes, frame.draws, frame.omissions.len()].map(|it| grouped(it as f64));
        [frame.number.to_string()].into_iter().chain(counts).collect()
    }));
    lines.extend(aligned(">>>>", &rows));
    if frames.len() > FRAMES_SHOWN {
        lines.push(format!("and {} more", frames.len() - FRAMES_SHOWN));
    }
    if *is_short {
        lines.push("\nThe program ended before the last frame asked for.".into());
    }
    if *clock_overruns > 0 {
        lines.push(format!(
            "\nIn {} the program waited for its clock, which moved further than --fps asks.\n\
             Turn off its frame limiter, or lower --fps.",
            counted(*clock_overruns as f64, "frame")
        ));
    }
    let left_out = LeftOut::by_cause(frames.iter().map(|frame| (frame.number, &frame.omissions)));
    if !left_out.is_empty() {
        lines.push(
            "\nSome work cannot be replayed, so `fragsim run` will need --skip-unsupported.".into(),
        );
        lines.extend(LeftOut::cautions(&left_out, false, CAUSES_SHOWN));
    }
    lines.join("\n") + "\n"
}
