//! Targets over a folder of scenes. Loading and shader compilation are left out.

use crate::clock::{least_cpu, time};
use crate::{PRESET, Result, Target, print_row};
use fragsim::measure::Gpu;
use fragsim::suite::SceneFile;
use fragsim_configs::PRESETS;
use fragsim_sim::{CompiledFrame, Options, simulate};
use fragsim_trace::Frame;
use std::collections::BTreeMap;
use std::num::NonZeroU32;

/// Shorter frames mostly time fixed costs.
const LEAST_SECONDS: f64 = 1e-3;

fn cpu_seconds(frame: &Frame, preset: &str, tries: u32) -> Result<f64> {
    let config = fragsim::config::load(preset, &[""; 0])?;
    let compiled = CompiledFrame::new(frame, &config)?;
    least_cpu(tries, || simulate(&compiled, &Options::default()))
}

/// A ratio for each of some scenes.
#[derive(Default)]
struct Ratios<'a>(Vec<(f64, &'a str)>);

impl Ratios<'_> {
    fn geometric_mean(&self) -> f64 {
        (self.0.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / self.0.len() as f64).exp()
    }

    fn worst(&self) -> Result<(f64, &str)> {
        let worst = self.0.iter().max_by(|a, b| a.0.total_cmp(&b.0));
        Ok(*worst.ok_or("no scene was long enough")?)
    }

    fn print(&self, what: &str, target: Target) -> Result {
        let (ratio, scene) = self.worst()?;
        let what = format!("{what} (scenes: {}; worst `{scene}`, {ratio:.1}×)", self.0.len());
        print_row(&what, self.geometric_mean(), "×", target);
        Ok(())
    }
}

pub fn lavapipe(scenes: &[SceneFile]) -> Result {
    const TRIES: NonZeroU32 = NonZeroU32::new(5).unwrap();
    let lavapipe = Gpu::open(Some("llvmpipe"))?;
    let (mut all, mut families) = (Ratios::default(), BTreeMap::<_, Ratios>::new());
    let (mut cpu, mut wall) = (0.0, 0.0);
    for SceneFile { name, path } in scenes {
        let frame = &fragsim_import::load(path)?.frames[0];
        let (seconds, measured) = time(|| lavapipe.measure(frame, TRIES));
        (cpu, wall) = (cpu + seconds.cpu, wall + seconds.wall);
        let theirs = measured?.work.best_microseconds() / 1e6;
        if theirs >= LEAST_SECONDS {
            let ours = cpu_seconds(frame, PRESET, TRIES.get())?;
            let ratio = ours / theirs;
            eprintln!("{name:32}{:8.1} ms ÷{:8.1} ms ={ratio:6.2}", ours * 1e3, theirs * 1e3);
            all.0.push((ratio, name));
            families
                .entry(name.split('_').next().unwrap_or(name))
                .or_default()
                .0
                .push((ratio, name));
        }
    }
    // Lavapipe times itself by the wall clock, which is its CPU time only while it has a core.
    if cpu < 0.9 * wall {
        eprintln!(
            "Lavapipe had a core for only {:.0}% of the time, so the ratios are too low.",
            100.0 * cpu / wall
        );
    }
    all.print("Against lavapipe, geometric mean", Target::AtMost(3.0))?;
    print_row("Against lavapipe, the worst scene", all.worst()?.0, "×", Target::AtMost(10.0));
    families.iter().try_for_each(|(family, ratios)| {
        ratios.print(&format!("Against lavapipe, `{family}`"), Target::None)
    })
}

pub fn presets(scenes: &[SceneFile]) -> Result {
    const TRIES: u32 = 2;
    const MOST_SCENES: usize = 32;
    let mut presets = BTreeMap::<_, Ratios>::new();
    for SceneFile { name, path } in scenes.iter().step_by(scenes.len().div_ceil(MOST_SCENES)) {
        let frame = &fragsim_import::load(path)?.frames[0];
        let base = cpu_seconds(frame, PRESET, TRIES)?;
        for preset in
            PRESETS.iter().filter(|preset| preset.name != PRESET && base >= 5.0 * LEAST_SECONDS)
        {
            let ratio = cpu_seconds(frame, preset.name, TRIES)? / base;
            presets.entry(preset.name).or_default().0.push((ratio, name));
        }
    }
    presets.iter().try_for_each(|(preset, ratios)| {
        ratios.print(&format!("`{preset}` against `{PRESET}`"), Target::AtMost(2.0))
    })
}
