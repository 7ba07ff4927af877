//! Targets for runs of frames that are loaded already.

use crate::clock::{least_cpu, speed_up};
use crate::{PRESET, Result, Target, print_row};
use fragsim::run::{Run, RunOptions, StatsOnly};
use fragsim::trace::{Choices, FrameRange, OpenTrace};
use fragsim_sim::Stats;
use fragsim_trace::{Frame, Trace};
use std::num::NonZeroUsize;
use std::path::Path;

fn simulate(trace: &OpenTrace, threads: usize) -> fragsim::Result<Stats> {
    let options = RunOptions { threads: NonZeroUsize::new(threads), progress: None };
    let config = fragsim::config::load(PRESET, &[""; 0])?;
    Ok(Run::observed(trace, &config, &options, &StatsOnly)?.totals)
}

/// A built-in scene at a size, with further settings.
fn scene(name: &str, [width, height]: [u32; 2], settings: &[&str]) -> Result<Trace> {
    let size = [format!("target.width={width}"), format!("target.height={height}")];
    let settings: Vec<_> = settings.iter().map(ToString::to_string).chain(size).collect();
    Ok(fragsim_import::load_with(name, &settings)?)
}

fn with_frames(trace: Trace, count: u32) -> Trace {
    let frames = (0..count).map(|number| Frame { number, ..trace.frames[0].clone() }).collect();
    Trace { frames, ..trace }
}

fn with_draws(mut trace: Trace, count: usize) -> Trace {
    trace.frames[0].passes_mut().for_each(|pass| pass.draws = vec![pass.draws[0].clone(); count]);
    trace
}

pub fn scaling() -> Result {
    let shader = |size| scene("shader", size, &["length=32", "fetches=1"]);
    let mesh = |size, area| scene("triangles", size, &["shape=Mesh", area]);
    // The larger size has ten times the area.
    let (small, large) = ([960, 540], [2880, 1800]);
    let cases = [
        ("pixels", [shader(small)?, shader(large)?]),
        ("triangles", [mesh(small, "area=4")?, mesh(small, "area=0.4")?]),
        ("triangles and pixels at once", [mesh(small, "area=8")?, mesh(large, "area=8")?]),
        ("draws", [with_draws(shader([32, 32])?, 2000), with_draws(shader([32, 32])?, 20_000)]),
        ("frames", [with_frames(shader(small)?, 4), with_frames(shader(small)?, 40)]),
    ];
    for (what, traces) in cases {
        let [few, many] = traces.map(OpenTrace::of);
        let (few, many) = (few?, many?);
        // Both sides take about as long, and in turn, so that a busy host slows them alike.
        let mut best = [f64::INFINITY; 2];
        for _ in 0..5 {
            let ten_times = || (0..10).try_for_each(|_| simulate(&few, 1).map(drop));
            best[0] = best[0].min(least_cpu(1, ten_times)? / 10.0);
            best[1] = best[1].min(least_cpu(1, || simulate(&many, 1))?);
        }
        print_row(&format!("Ten times the {what}"), best[1] / best[0], "×", Target::AtMost(11.0));
    }
    Ok(())
}

pub fn threads() -> Result {
    let mesh = scene("triangles", [512, 512], &["shape=Mesh", "area=0.25", "length=8"])?;
    let cases = [
        ("16 frames", with_frames(scene("demo", [960, 540], &[])?, 16), 1.8),
        ("one frame of a million triangles", mesh, 1.3),
    ];
    for (what, trace, least) in cases {
        let trace = OpenTrace::of(trace)?;
        let ratio = speed_up(|threads| Ok(simulate(&trace, threads)?))?;
        print_row(&format!("Two threads on {what}"), ratio, "×", Target::AtLeast(least));
    }
    Ok(())
}

pub fn recording(path: &Path) -> Result {
    let all = OpenTrace::new(path, &Choices::default())?;
    let middle = u64::from(all.numbers()[all.numbers().len() / 2]);
    let frames = Some(FrameRange(middle..middle + 1));
    let trace = OpenTrace::new(path, &Choices { frames, ..Choices::default() })?;
    let size = trace.frame(0)?.passes().last().map_or([0; 2], |pass| pass.size);
    let what = format!("Frame {middle} of `{}`, at {}×{}", all.frames.name, size[0], size[1]);
    print_row(&what, least_cpu(3, || simulate(&trace, 1))?, " s", Target::AtMost(2.0));
    Ok(())
}
