//! Simulates a trace, and holds the results in the shape of `stats.json`.

mod files;
mod frames;
mod map_budget;
mod results;
mod summary;

pub use files::file_names;
pub(crate) use files::{DRAW_HEADINGS, counter_cells, counter_headings, picture_name};
pub use frames::FrameRange;
pub use results::{Bin, DrawResult, FrameResult, Histograms, PassResult};
pub(crate) use summary::{FUNNEL, HEADLINES, percent, printable, stage_name};

use crate::{Error, Result, parallel};
use fragsim_sim::{CompiledFrame, Config, Limiter, Probe, Stats};
use fragsim_trace::{Frame, Trace};
use serde::Serialize;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{num::NonZeroUsize, path::Path, time::Instant};

/// A trace that is ready to run.
#[derive(Clone, Debug)]
pub struct LoadedTrace {
    /// The frames to simulate.
    pub trace: Trace,
    /// How long loading them took.
    pub seconds: f64,
}

/// Loads a file or a built-in scene, and keeps the chosen frames.
pub fn load(path: &Path, frames: Option<&FrameRange>) -> Result<LoadedTrace> {
    load_with(path, &[], frames)
}

/// As [`load`], with settings such as `target.samples=4` applied to the trace.
pub fn load_with(
    path: &Path,
    settings: &[String],
    frames: Option<&FrameRange>,
) -> Result<LoadedTrace> {
    let start = Instant::now();
    let mut trace = fragsim_import::load_with(path, settings)?;
    if let (Some(range), Some(first), Some(last)) =
        (frames, trace.frames.first(), trace.frames.last())
    {
        let held = FrameRange(first.number.into()..u64::from(last.number) + 1);
        trace.frames.retain(|frame| range.0.contains(&frame.number.into()));
        if trace.frames.is_empty() {
            return Err(Error::at(
                path.display(),
                format!("it has no frame in {range}; its frames are {held}"),
            ));
        }
    }
    Ok(LoadedTrace { trace, seconds: start.elapsed().as_secs_f64() })
}

/// How to run. Nothing here changes a result.
#[derive(Clone, Copy, Default)]
pub struct RunOptions<'a> {
    /// Frames to simulate at once. By default, one for each core.
    pub threads: Option<NonZeroUsize>,
    /// Told the share of the work in each step, as it is done.
    pub progress: Option<&'a (dyn Fn(f64) + Sync)>,
}

/// The results of a trace on a config.
#[derive(Clone, Debug, Serialize)]
pub struct Run {
    /// The version of fragsim.
    pub version: &'static str,
    /// The trace's name.
    pub trace: String,
    /// What the run cost the machine that it ran on.
    pub host: HostTimes,
    /// What held the run back most.
    pub limiter: Option<Limiter>,
    /// The sum over the frames.
    pub totals: Stats,
    /// In the trace's order.
    pub frames: Vec<FrameResult>,
}

/// Wall-clock time, summed over the frames. These are the only results that vary between runs.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct HostTimes {
    /// Reading files, and compiling shader source to SPIR-V.
    pub load_seconds: f64,
    /// Compiling SPIR-V for the simulated GPU.
    pub compile_seconds: f64,
    /// The simulation itself.
    pub simulate_seconds: f64,
}

impl Run {
    /// Loads a file or a built-in scene, and simulates all of it.
    pub fn new(trace: &Path, config: &Config, options: &RunOptions) -> Result<Self> {
        Self::of(&load(trace, None)?, config, options)
    }

    /// Simulates every frame of a trace.
    pub fn of(loaded: &LoadedTrace, config: &Config, options: &RunOptions) -> Result<Self> {
        Self::probed(loaded, config, options, &Probe::default())
    }

    /// As [`Run::of`], with observations beside the counters. Maps are large, so a long trace gets
    /// them only for its first frames, and a frame of many passes for the longest ones.
    pub fn probed(
        loaded: &LoadedTrace,
        config: &Config,
        options: &RunOptions,
        probe: &Probe,
    ) -> Result<Self> {
        let mapped = map_budget::mapped_frames(&loaded.trace.frames);
        let frames: Vec<_> = loaded.trace.frames.iter().enumerate().collect();
        let progress =
            |share: f64| options.progress.iter().for_each(|tell| tell(share / frames.len() as f64));
        let threads = options.threads.unwrap_or_else(parallel::all_cores);
        let simulated = parallel::map(&frames, threads, |&(index, frame)| {
            let probe = Probe { maps: probe.maps && index < mapped, ..probe.clone() };
            simulate(frame, config, probe, &progress)
        })?;
        let host = HostTimes {
            load_seconds: loaded.seconds,
            compile_seconds: simulated.iter().map(|(_, host)| host.compile_seconds).sum(),
            simulate_seconds: simulated.iter().map(|(_, host)| host.simulate_seconds).sum(),
        };
        let frames: Vec<_> = simulated.into_iter().map(|(frame, _)| frame).collect();
        let totals: Stats = frames.iter().map(|frame| &frame.totals).sum();
        let (version, trace) = (env!("CARGO_PKG_VERSION"), loaded.trace.name.clone());
        Ok(Self { version, trace, host, limiter: totals.limiter(), totals, frames })
    }

    /// The draws of all frames and passes, in order.
    pub fn draws(&self) -> impl Iterator<Item = &DrawResult> {
        self.frames.iter().flat_map(|frame| &frame.passes).flat_map(|pass| &pass.draws)
    }
}

fn simulate(
    frame: &Frame,
    config: &Config,
    probe: Probe,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<(FrameResult, HostTimes)> {
    // The simulator tells how far it is; callers want to know how much further.
    let told = AtomicU64::new(0f64.to_bits());
    let reach =
        |done: f64| progress(done - f64::from_bits(told.swap(done.to_bits(), Ordering::Relaxed)));
    let options = fragsim_sim::Options { progress: Some(&reach), probe, ..Default::default() };

    let start = Instant::now();
    let compiled = CompiledFrame::new(frame, config).map_err(Error::new)?;
    let compile_seconds = start.elapsed().as_secs_f64();
    let mut result = fragsim_sim::simulate(&compiled, &options).map_err(Error::new)?;
    map_budget::keep_longest(&mut result.passes);
    let simulate_seconds = start.elapsed().as_secs_f64() - compile_seconds;
    reach(1.0);
    Ok((
        FrameResult::new(frame, result),
        HostTimes { load_seconds: 0.0, compile_seconds, simulate_seconds },
    ))
}
