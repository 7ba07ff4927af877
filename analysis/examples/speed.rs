//! Times the simulator against single-threaded lavapipe on the same frames, best of five each.
//!
//! ```sh
//! LP_NUM_THREADS=0 cargo run --release --example speed -- traces/hardware [PRESET] [GLOB]
//! ```

use fragsim::measure::Gpu;
use fragsim_sim::{CompiledFrame, Options, simulate};
use std::num::NonZeroU32;
use std::time::Instant;

const REPEATS: NonZeroU32 = NonZeroU32::new(5).unwrap();

/// Shorter frames mostly time lavapipe's fixed costs.
const LEAST_MILLISECONDS: f64 = 1.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if std::env::var("LP_NUM_THREADS").as_deref() != Ok("0") {
        return Err("set LP_NUM_THREADS=0, to hold lavapipe to one thread".into());
    }
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().ok_or("name a folder of scenes")?;
    let config = fragsim::config::load(arguments.next().as_deref().unwrap_or("h100"), &[""; 0])?;
    let lavapipe = Gpu::open(Some("llvmpipe"))?;
    let mut ratios = Vec::new();
    println!("{:32}{:>12}{:>12}{:>8}", "scene", "lavapipe ms", "fragsim ms", "ratio");
    for scene in fragsim::suite::scenes(folder.as_ref(), arguments.next().as_deref())? {
        let frame = &fragsim_import::load(&scene.path)?.frames[0];
        let theirs = lavapipe.measure(frame, REPEATS)?.best_microseconds() / 1e3;
        if theirs < LEAST_MILLISECONDS {
            continue;
        }
        let (compiled, mut ours) = (CompiledFrame::new(frame, &config)?, f64::INFINITY);
        for _ in 0..REPEATS.get() {
            let start = Instant::now();
            simulate(&compiled, &Options::default())?;
            ours = ours.min(start.elapsed().as_secs_f64() * 1e3);
        }
        println!("{:32}{theirs:12.1}{ours:12.1}{:8.2}", scene.name, ours / theirs);
        ratios.push((ours / theirs, scene.name));
    }
    let mean =
        (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let (worst, scene) =
        ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0)).ok_or("no scene was long enough")?;
    println!("{} scenes: geometric mean {mean:.2}, worst {worst:.2} ({scene})", ratios.len());
    Ok(())
}
