//! How time follows the amount of work, the number of cores and the size of bins.

use crate::support::{BIN_PER_CORE, Figures, Scene, Size, presets};

fn time_is_linear_in_work(cases: &[(Size, u32)]) {
    let mut figures = Figures::default();
    for &(size, layers) in cases {
        let [few, many] = [layers, 8 * layers]
            .map(|count| Scene::new(&format!("layers blend=true count={count}"), size));
        for preset in presets() {
            let label = format!("{preset}, {} ÷ {layers} layers", many.name);
            figures.expect(label, many.cycles(preset) / few.cycles(preset), ..=8.8);
        }
    }
    figures.assert_all_hold();
}

#[test]
fn time_is_linear_in_work_on_small_frames() {
    time_is_linear_in_work(&[([160, 96], 8), ([208, 144], 3)]);
}

#[test]
#[ignore = "takes larger frames"]
fn time_is_linear_in_work_on_large_frames() {
    time_is_linear_in_work(&[([256, 256], 8), ([400, 304], 6)]);
}

fn cores_bring_their_own_rasterizer_and_rop(size: Size, layers: u32) {
    // Screen-sized triangles and no arithmetic leave only the fill rate.
    let scene = Scene::new(&format!("layers blend=true length=0 cell=4096 count={layers}"), size);
    let mut figures = Figures::default();
    for preset in BIN_PER_CORE {
        let [few, many] =
            [4, 16].map(|cores| scene.cycles(&format!("{preset} core.count={cores}")));
        figures.expect(format!("{preset}, {}, 16 cores against 4", scene.name), few / many, 3.2..);
    }
    figures.assert_all_hold();
}

#[test]
fn a_tilers_cores_bring_their_own_rasterizer_and_rop() {
    cores_bring_their_own_rasterizer_and_rop([384, 256], 32);
}

#[test]
#[ignore = "takes larger frames"]
fn a_tilers_cores_bring_their_own_rasterizer_and_rop_to_large_frames() {
    cores_bring_their_own_rasterizer_and_rop([800, 600], 24);
}

fn the_demo_scales(sizes: &[Size]) {
    let mut figures = Figures::default();
    for &size in sizes {
        let scene = Scene::new("demo", size);
        let [one, six] = [1, 6].map(|cores| scene.cycles(&format!("mali-g77 core.count={cores}")));
        figures.expect(format!("mali-g77, {}, 6 cores against 1", scene.name), one / six, 4.2..);
    }
    figures.assert_all_hold();
}

#[test]
fn a_tiler_scales_on_a_real_frame() {
    the_demo_scales(&[[1280, 720]]);
}

#[test]
#[ignore = "takes larger frames"]
fn a_tiler_scales_on_large_real_frames() {
    the_demo_scales(&[[1920, 1080], [1600, 1200]]);
}

/// `size` must hold many more bins of 64×64 than there are cores.
fn larger_bins_are_no_slower(size: Size, cores: u32) {
    let scene = Scene::new("layers", size);
    let mut figures = Figures::default();
    for preset in BIN_PER_CORE {
        let cycles = |side: u32| {
            // The tile memory holds the largest bin, so that none is halved.
            let bins = format!(
                "binner.bin_width={side} binner.bin_height={side} binner.tile_memory_bytes=65536"
            );
            scene.cycles(&format!("{preset} core.count={cores} {bins}"))
        };
        let smallest = cycles(16);
        for side in [32, 64] {
            let label = format!("{preset} with {cores} cores, {}, bins of {side} ÷ 16", scene.name);
            figures.expect(label, cycles(side) / smallest, ..=1.1);
        }
    }
    figures.assert_all_hold();
}

#[test]
fn larger_bins_do_not_idle_the_cores() {
    larger_bins_are_no_slower([512, 384], 4);
}

#[test]
#[ignore = "takes larger frames"]
fn larger_bins_do_not_idle_many_cores() {
    larger_bins_are_no_slower([1024, 768], 8);
}
