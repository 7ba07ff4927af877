//! `fragsim record`.

use fragsim::record::{FrameEnd, Job, Recording};
use fragsim::table::{aligned, counted, grouped};
use fragsim::trace::{FrameRange, LeftOut};
use fragsim::{Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::sync::{Arc, atomic::AtomicBool};
use std::{ffi::OsString, path::PathBuf};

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

impl Arguments {
    pub fn execute(mut self) -> Result<String> {
        let job = Job {
            program: self.command.remove(0),
            arguments: self.command,
            out: self.out,
            frames: self.frames,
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
        Ok(summary(&job, &job.record(&interrupted)?))
    }
}

fn summary(job: &Job, Recording { frames, is_short }: &Recording) -> String {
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
    let left_out = LeftOut::by_cause(frames.iter().map(|frame| (frame.number, &frame.omissions)));
    if !left_out.is_empty() {
        lines.push(
            "\nSome work cannot be replayed, so `fragsim run` will need --skip-unsupported.".into(),
        );
        lines.extend(LeftOut::cautions(&left_out, false, CAUSES_SHOWN));
    }
    lines.join("\n") + "\n"
}
