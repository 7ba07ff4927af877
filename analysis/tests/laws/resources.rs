//! What doubling a resource does.

use crate::support::{Figures, ONE_THREAD, Scene, config, count, presets};
use fragsim::explain::Explanation;

const MOST_SLOWDOWN: f64 = 1.02;

fn explain(scene: &Scene, preset: &str) -> Explanation {
    Explanation::new(&scene.trace, preset, &[""; 0], &ONE_THREAD).unwrap()
}

/// The slowdown by some settings, less what the book's mechanisms account for: more quads shaded
/// ahead of late depth writes, work that falls less evenly on the cores, and longer queues in memory.
fn unexplained_slowdown(scene: &Scene, preset: &str, settings: &str) -> f64 {
    let [before, after] = ["", settings].map(|it| scene.run(&format!("{preset} {it}")).totals);
    let growth = |counter| count(&after, counter) / count(&before, counter);
    let added = |counter| (count(&after, counter) - count(&before, counter)).max(0.0);
    let explained = added("core.imbalance_cycles") + added("core.stalled_memory_cycles");
    (growth("cycles") - explained / count(&before, "cycles")) / growth("quads_shaded").max(1.0)
}

#[test]
fn a_faster_rasterizer_is_not_slower() {
    let mut figures = Figures::default();
    for size in [[256, 256], [320, 176]] {
        let scene = Scene::new("foliage order=FrontToBack", size);
        for preset in presets() {
            let doubled = 2.0 * config(preset).fine_raster.stamps_per_cycle.per_cycle();
            let faster = format!("fine_raster.stamps_per_cycle={doubled}");
            let slowdown = unexplained_slowdown(&scene, preset, &faster);
            figures.expect(
                format!("{preset} {faster}, {}, slowdown", scene.name),
                slowdown,
                ..=MOST_SLOWDOWN,
            );
        }
    }
    figures.assert_all_hold();
}

#[test]
#[ignore = "simulates each preset about 30 times"]
fn more_of_any_resource_is_not_slower() {
    let scene = Scene::new("foliage order=FrontToBack", [288, 224]);
    let mut figures = Figures::default();
    for preset in presets() {
        let gains = explain(&scene, preset).gains;
        let slower = gains.iter().filter(|gain| 1.0 / gain.speedup > MOST_SLOWDOWN).count();
        for gain in gains.iter().rev().take(slower.max(1)) {
            let label = format!("{preset}, {}, slowdown by more {}", scene.name, gain.resource);
            let slowdown = unexplained_slowdown(&scene, preset, &gain.set.join(" "));
            figures.expect(label, slowdown, ..=MOST_SLOWDOWN);
        }
    }
    figures.assert_all_hold();
}

#[test]
#[ignore = "simulates 20 frames about 30 times each"]
fn the_limiter_is_what_would_help() {
    let mut figures = Figures::default();
    // Tests run in their crate's folder.
    for (scene, size) in [
        ("demo", [960, 540]),
        ("../traces/calibration/scenes/real_lake.ron", [960, 540]),
        ("../traces/calibration/scenes/real_level_lightmap.ron", [960, 540]),
        ("../traces/hardware/scenes/scene_foliage.ron", [400, 224]),
        ("../traces/hardware/scenes/scene_terrain_lit.ron", [960, 540]),
    ] {
        let scene = Scene::new(scene, size);
        for preset in ["simd32", "h100", "mali-g77", "apple-m1"] {
            let explanation = explain(&scene, preset);
            let (limiter, best) = (explanation.baseline.limiter().unwrap(), &explanation.gains[0]);
            let speedup = explanation.limiter_gain().map_or(f64::NAN, |gain| gain.speedup);
            let line = format!(
                "{preset}, {}: the limiter, {}, gives {speedup:.3}× and {} {:.3}×",
                scene.name, limiter.stage, best.resource, best.speedup
            );
            figures.note(speedup - 1.0 >= 0.7 * (best.speedup - 1.0), line);
        }
    }
    figures.assert_at_least(17);
}

#[test]
fn geometry_that_ended_before_a_draw_does_not_hide_its_limiter() {
    let run = Scene::new("demo", [960, 540]).run("simd32");
    let sky = &run.draws().last().unwrap().totals;
    assert!(count(sky, "core.busy_cycles") > 0.95 * count(sky, "cycles"));
    assert_eq!(sky.limiter().unwrap().stage, "core");
}
