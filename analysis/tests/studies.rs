//! The built-in scenes, through the simulator, against answers known in advance.

use fragsim::run::{Run, RunOptions};
use fragsim::trace::{Choices, OpenTrace};

fn simulate(scene: &str, settings: &str) -> Run {
    simulate_on("simd32", scene, settings)
}

fn simulate_on(preset: &str, scene: &str, settings: &str) -> Run {
    let settings: Vec<_> = settings.split_whitespace().map(String::from).collect();
    let loaded = OpenTrace::new(scene, &Choices { settings, ..Choices::default() }).unwrap();
    let config = fragsim::config::load(preset, &[""; 0]).unwrap();
    Run::of(&loaded, &config, &RunOptions::default()).unwrap()
}

/// Runs on a square target.
fn on(side: u32, scene: &str, settings: &str) -> Run {
    simulate(scene, &format!("target.width={side} target.height={side} {settings}"))
}

fn count(run: &Run, counter: &str) -> f64 {
    run.totals.get(counter).unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, case: &str) {
    assert!((found / expected - 1.0).abs() <= 0.03, "{case}: {found}, not {expected}");
}

fn lanes_per_pixel(side: u32, settings: &str) -> f64 {
    let run = on(side, "triangles", &format!("length=0 {settings}"));
    4.0 * count(&run, "quads_shaded") / f64::from(side * side)
}

/// The figures come from a Monte Carlo rasterizer that shares no code with the simulator.
#[test]
fn scattered_triangles_shade_the_known_lanes_for_each_pixel() {
    let areas =
        [(0.5, 100), (1.0, 100), (2.0, 100), (10.0, 150), (32.0, 200), (100.0, 200), (1000.0, 400)];
    for (samples, row) in [
        (1, [3.99, 3.68, 3.05, 1.95, 1.54, 1.31, 1.10]),
        (4, [10.57, 7.25, 5.12, 2.67, 1.89, 1.49, 1.15]),
        (16, [14.02, 9.04, 6.20, 3.00, 2.06, 1.58, 1.18]),
    ] {
        for ((area, side), expected) in areas.into_iter().zip(row) {
            let case = format!("area={area} target.samples={samples}");
            assert_near(lanes_per_pixel(side, &case), expected, &case);
        }
    }
}

#[test]
fn aligned_cells_shade_one_plus_two_over_k() {
    for (k, expected) in [(1.0, 4.0), (2.0, 2.0), (4.0, 1.5), (6.0, 4.0 / 3.0), (16.0, 1.125)] {
        assert_eq!(lanes_per_pixel(96, &format!("shape=Cells area={}", k * k / 2.0)), expected);
    }
}

#[test]
fn grids_cover_each_sample_once_and_a_mesh_wastes_what_scattered_triangles_do() {
    for shape in ["Cells", "Mesh"] {
        for size in ["area=0.5", "area=7 aspect=20", "area=100000"] {
            let settings =
                format!("target.width=75 target.height=34 target.samples=4 shape={shape} {size}");
            let run = simulate("triangles", &settings);
            assert_eq!(count(&run, "samples_passed"), 75.0 * 34.0 * 4.0, "{settings}");
        }
    }
    assert_near(lanes_per_pixel(128, "shape=Mesh area=2"), 3.05, "mesh");
    assert!(lanes_per_pixel(128, "aspect=64") > 1.5 * lanes_per_pixel(128, "aspect=1"));
}

#[test]
fn layers_shade_what_their_order_implies() {
    let shaded = |settings: &str| {
        count(&on(128, "layers", &format!("length=0 {settings}")), "fragments_shaded") / 16384.0
    };
    for n in [2, 4, 16] {
        let harmonic = (1..=n).map(|layer| 1.0 / f64::from(layer)).sum();
        let case = format!("order=Random cell=2 count={n}");
        assert_near(shaded(&case), harmonic, &case);
    }
    assert_eq!(shaded("order=FrontToBack"), 1.0);
    assert_eq!(shaded("order=BackToFront"), 8.0);
    assert_eq!(shaded("order=Random prepass=true"), 1.0);
    assert_eq!(shaded("order=FrontToBack blend=true"), 8.0);
}

fn instructions_per_warp(scene: &str, settings: &str) -> f64 {
    let run = on(64, scene, settings);
    count(&run, "warp_instructions") / count(&run, "warps")
}

#[test]
fn length_counts_instructions() {
    for scene in ["triangles", "layers", "shader", "foliage"] {
        let settings = if scene == "foliage" { "cutout=Blend" } else { "" };
        let at = |length| instructions_per_warp(scene, &format!("{settings} length={length}"));
        assert!((at(111) - at(8) - 103.0).abs() < 1e-9, "{scene}");
    }
}

#[test]
fn registers_cost_no_instructions_but_hide_less_latency() {
    let [few, many] =
        [0, 120].map(|registers| simulate("shader", &format!("fetches=2 registers={registers}")));
    assert_eq!(count(&few, "warp_instructions"), count(&many, "warp_instructions"));
    assert!(count(&many, "cycles") > count(&few, "cycles"));
    assert_eq!(count(&few, "texture.fetches"), 2.0 * count(&few, "warps"));
}

#[test]
fn branches_diverge_as_their_pattern_implies() {
    // The paths that a warp takes, on average: what each further multiply-add costs it.
    let paths = |settings: &str| {
        let at = |length| {
            let run = simulate("branches", &format!("{settings} length={length}"));
            count(&run, "warp_instructions") / count(&run, "warps")
        };
        (at(64) - at(32)) / 32.0
    };
    assert_eq!(
        ["cell=1", "cell=64", "depth=2", "depth=3 cell=64"].map(paths),
        [2.0, 1.0, 3.0, 1.0]
    );
    for p in [0.02f64, 0.9] {
        let expected = 2.0 - p.powi(32) - (1.0 - p).powi(32);
        assert_near(paths(&format!("pattern=Random probability={p}")), expected, "random");
    }
    let derivative = |inside| instructions_per_warp("branches", &format!("derivative={inside}"));
    assert!(derivative(true) >= derivative(false) + 4.0);
}

#[test]
fn foliage_has_its_stated_density_and_a_prepass_keeps_its_picture() {
    let plain = simulate("foliage", "card=12 layers=3 solid=0.4");
    assert_near(count(&plain, "fragments_rasterized") / 65536.0, 3.0, "layers");
    let untested = simulate("foliage", "card=40 layers=1 solid=0.4 depth_write=false");
    let discarded = count(&untested, "fragments_discarded") / count(&untested, "fragments_shaded");
    assert_near(discarded, 0.6, "solid");

    let picture = |settings: &str| format!("{:?}", on(64, "foliage", settings).frames[0].picture);
    for cutout in ["cutout=Discard", "cutout=AlphaToCoverage target.samples=4"] {
        let expected = picture(cutout);
        for change in ["prepass=true", "order=FrontToBack"] {
            assert!(picture(&format!("{cutout} {change}")) == expected, "{cutout} {change}");
        }
        assert!(picture(&format!("{cutout} early_tests=true")) != expected, "{cutout}");
    }
    assert!(picture("cutout=Blend order=BackToFront") != picture("cutout=Blend order=FrontToBack"));
}

#[test]
fn low_resolution_z_removes_every_hidden_block_off_the_diagonals() {
    for cell in [16, 32, 64] {
        let run = simulate_on("adreno-630", "layers", &format!("cell={cell}"));
        // Of a square's n×n blocks of 8×8 pixels, no one triangle covers the n on its diagonal.
        let hidden = 7.0 * 256.0 * 256.0 * (1.0 - 8.0 / f64::from(cell));
        assert_eq!(count(&run, "fragments_culled_hidden"), hidden, "cell {cell}");
    }
}

#[test]
fn a_multisampled_target_is_resolved_as_the_edit_resolves_it() {
    for preset in ["apple-m1", "mali-g77", "simd32"] {
        for (scene, settings) in [("shader", "fetches=2"), ("layers", "count=3")] {
            let run = |samples| simulate_on(preset, scene, &format!("{settings} {samples}"));
            let (own, edited) = (run("target.samples=4"), run("edit.samples=4"));
            assert!(own.totals == edited.totals, "{scene} on {preset}");
            assert!(own.frames[0].picture == edited.frames[0].picture, "{scene} on {preset}");
        }
    }
}

#[test]
fn a_tiler_stores_the_resolved_colour_or_every_sample_and_never_depth() {
    for (settings, stored_samples) in
        [("", 1.0), ("target.samples=4", 1.0), ("target.samples=4 target.resolve=false", 4.0)]
    {
        let run = simulate_on("apple-m1", "layers", settings);
        let stored =
            ["color", "depth"].map(|it| count(&run, &format!("tile_memory.{it}_stored_bytes")));
        assert_eq!(stored, [256.0 * 256.0 * 4.0 * stored_samples, 0.0], "{settings}");
    }
}

#[test]
fn a_resolve_takes_time_and_keeps_the_picture() {
    let [resolved, unresolved] = [true, false].map(|resolve| {
        simulate("triangles", &format!("target.samples=4 target.resolve={resolve}"))
    });
    assert!(count(&resolved, "cycles") > count(&unresolved, "cycles"));
    assert!(resolved.frames[0].picture == unresolved.frames[0].picture);
}
