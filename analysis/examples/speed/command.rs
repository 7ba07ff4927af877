//! Targets for the `fragsim` command as a whole process.

use crate::clock::{best_of, speed_up};
use crate::{PRESET, Result, Target, print_row};
use std::ffi::OsStr;
use std::process::{Command, Stdio};
use wait4::{ResourceUsage, Wait4};

/// Runs the `fragsim` that was built with this example, with some words and then some paths.
fn fragsim(words: &str, paths: &[&OsStr]) -> Result<ResourceUsage> {
    let example = std::env::current_exe()?;
    let program = example.ancestors().nth(2).unwrap_or(&example).join("fragsim");
    let mut command = Command::new(&program);
    command.args(words.split_whitespace()).args(paths).stdout(Stdio::null());
    let child = command.spawn().map_err(|error| format!("{}: {error}", program.display()))?;
    let used = child.wait4()?;
    if !used.status.success() {
        return Err(format!("`fragsim {words}` failed").into());
    }
    Ok(used.rusage)
}

fn cpu_seconds(words: &str, paths: &[&OsStr]) -> Result<f64> {
    fragsim(words, paths).map(|used| (used.utime + used.stime).as_secs_f64())
}

fn run(scene: &str, [width, height]: [u32; 2], preset: &str) -> String {
    format!(
        "run {scene} --config {preset} --set trace.target.width={width} --set trace.target.height={height}"
    )
}

pub fn startup() -> Result {
    let seconds = best_of(5, || cpu_seconds(&run("triangles", [32, 32], PRESET), &[]))?;
    print_row("The whole process, on a 32×32 scene", seconds, " s", Target::AtMost(0.15));
    Ok(())
}

pub fn memory() -> Result {
    let scene =
        "triangles --set trace.shape=Mesh --set trace.area=3.2 --set trace.draws.0.instances=2";
    for preset in [PRESET, "mali-g77"] {
        let gigabytes = fragsim(&run(scene, [3840, 2160], preset), &[])?.maxrss as f64 / 1e9;
        let what = format!("Peak memory at 4K with 5.2 million triangles, `{preset}`");
        print_row(&what, gigabytes, " GB", Target::AtMost(2.0));
    }
    Ok(())
}

pub fn out() -> Result {
    for size @ [width, height] in [[960, 540], [1920, 1080]] {
        let words = run("demo", size, PRESET);
        let plain = best_of(3, || cpu_seconds(&words, &[]))?;
        let saved = best_of(3, || {
            let folder = tempfile::tempdir()?;
            cpu_seconds(&format!("{words} --out"), &[folder.path().as_ref()])
        })?;
        let what = format!("What `--out` adds to the {plain:.2} s of the demo at {width}×{height}");
        print_row(&what, saved - plain, " s", Target::AtMost(0.3 * plain + 0.3));
    }
    Ok(())
}

pub fn sweep_threads() -> Result {
    const SWEEP: &str = r#"(
        traces: ["demo"],
        configs: ["h100"],
        vary: {"core.count": [1, 2, 3, 4], "rop.blocks_per_cycle": Range(from: 1, to: 24)},
    )"#;
    let ratio = speed_up(|jobs| {
        let folder = tempfile::tempdir()?;
        let (file, out) = (folder.path().join("sweep.ron"), folder.path().join("out"));
        std::fs::write(&file, SWEEP)?;
        fragsim(&format!("sweep --jobs {jobs} --out"), &[out.as_ref(), file.as_ref()])?;
        Ok(std::fs::read(out.join("results.csv"))?)
    })?;
    print_row("Two threads on a sweep of 96 points", ratio, "×", Target::AtLeast(1.8));
    Ok(())
}
