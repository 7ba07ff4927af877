//! What holds for any scene on any GPU. Every run also checks the counters' sums.

use crate::support::random::{Scene, cases, gpu, scene};
use crate::support::{LESS, config, count, rectangle, reference, rgba8, tinted};

use fragsim_sim::{Config, FrameResult, Options, simd_levels};
use proptest::prelude::*;

fn by_draw(result: &FrameResult, counter: &str) -> Vec<u64> {
    result.passes[0].draws.iter().map(|draw| count(&draw.stats, counter) as u64).collect()
}

/// What low-resolution Z rejects is never tested, so it may lower a count that no query reads.
fn assert_samples_passed(result: &FrameResult, config: &Config, scene: &Scene, expected: &[u64]) {
    let hidden = &config.hidden_surface;
    let may_be_lower = hidden.enabled
        && format!("{:?}", hidden.method).starts_with("LowResolutionZ")
        && scene.layers.iter().all(|layer| !layer.occlusion_query);
    let passed = by_draw(result, "samples_passed");
    let is_lower = passed.iter().zip(expected).all(|(passed, expected)| passed <= expected);
    assert!(passed == expected || may_be_lower && is_lower, "{passed:?}, not {expected:?}");
}

proptest! {
    #![proptest_config(cases(600))]

    #[test]
    fn any_gpu_draws_what_the_reference_does(scene in scene(true), gpu in gpu()) {
        let config = gpu.config();
        let (result, expected) = (scene.canvas().run_with(&config, &Options::default()), reference::render(&scene));
        prop_assert_eq!(by_draw(&result, "fragments_rasterized"), expected.fragments_rasterized);
        assert_samples_passed(&result, &config, &scene, &expected.samples_passed);
        prop_assert_eq!(&result.buffers[0][..], expected.counted.to_le_bytes());
        prop_assert!(rgba8(&result) == expected.rgba8, "the pictures differ");
    }
}

proptest! {
    #![proptest_config(cases(120))]

    #[test]
    fn the_picture_depends_on_neither_width_nor_where_depth_is_tested(scene in scene(false), gpu in gpu()) {
        let canvas = scene.canvas();
        let late = canvas.run_on("simd32", &["hiz.enabled=false", "early_depth.enabled=false"]);
        let others = [
            config("simd8", &[]),
            config("simd16", &["hiz.enabled=false"]),
            config("simd32", &["early_depth.enabled=false"]),
            gpu.config(),
        ];
        for config in others {
            let other = canvas.run_with(&config, &Options::default());
            assert_samples_passed(&other, &config, &scene, &by_draw(&late, "samples_passed"));
            prop_assert!(rgba8(&other) == rgba8(&late), "the pictures differ");
        }
    }

    #[test]
    fn ticking_every_cycle_gives_the_same_stats_as_sleeping(scene in scene(false), gpu in gpu()) {
        let (canvas, config) = (scene.canvas_of_passes(), gpu.config());
        let ticking = canvas.run_with(&config, &Options { tick_every_cycle: true, ..Options::default() });
        prop_assert!(ticking.passes == canvas.run_with(&config, &Options::default()).passes);
    }

    #[test]
    fn ticking_units_in_any_order_gives_the_same_stats(scene in scene(false), gpu in gpu(), seed: u64) {
        let (canvas, config) = (scene.canvas_of_passes(), gpu.config());
        let usual = canvas.run_with(&config, &Options::default());
        let shuffled = canvas.run_with(&config, &Options { shuffle_seed: Some(seed), ..Options::default() });
        prop_assert!(shuffled.passes == usual.passes && shuffled.buffers == usual.buffers);
    }

    #[test]
    fn a_pass_for_each_draw_gives_the_same_picture(scene in scene(false), gpu in gpu()) {
        let [whole, split] = [scene.canvas(), scene.canvas_of_passes()].map(|canvas| canvas.run_with(&gpu.config(), &Options::default()));
        prop_assert!(rgba8(&whole) == rgba8(&split) && whole.buffers == split.buffers);
    }

    #[test]
    fn a_geometry_thread_changes_nothing(scene in scene(false), gpu in gpu()) {
        let mut canvas = scene.canvas();
        // Enough small primitives for a thread to be worth starting.
        let draw = canvas.draw(&rectangle([3.0; 2], [4.0; 2], 0.5), &tinted());
        (draw.geometry.instance_count, draw.depth) = (1100, LESS);
        canvas.pass().draws.rotate_right(1);
        let [ahead, usual] = [true, false].map(|geometry_thread| {
            canvas.run_with(&gpu.config(), &Options { geometry_thread, ..Options::default() })
        });
        prop_assert!(ahead.passes == usual.passes && rgba8(&ahead) == rgba8(&usual));
    }

    #[test]
    fn batch_size_and_host_simd_change_nothing(scene in scene(false), gpu in gpu(), batch_lanes in 1..256usize) {
        let (canvas, config) = (scene.canvas(), gpu.config());
        let usual = canvas.run_with(&config, &Options::default());
        for simd in simd_levels() {
            let other = canvas.run_with(&config, &Options { simd, batch_lanes, ..Options::default() });
            prop_assert!(other.passes == usual.passes, "the stats differ at {simd:?}");
            prop_assert!(rgba8(&other) == rgba8(&usual), "the pictures differ at {simd:?}");
        }
    }
}
