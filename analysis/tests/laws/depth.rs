//! What depth tests before shading must save.

use crate::support::{Figures, Scene, Size, presets, tilers};

fn early_depth_is_no_slower(scenes: &[(&str, Size)]) {
    let mut figures = Figures::default();
    for &(scene, size) in scenes {
        let scene = Scene::new(scene, size);
        for preset in presets() {
            // An H100's depth and colour writes take turns on one narrow path. See the book's laws.
            let gpu = preset.replace("h100", "h100 pixel_path.write_bytes_per_cycle=256");
            let late = scene.cycles(&format!("{gpu} early_depth.enabled=false"));
            let label = format!("{gpu}, {}, early ÷ late", scene.name);
            figures.expect(label, scene.cycles(&gpu) / late, ..=1.02);
        }
    }
    figures.assert_all_hold();
}

#[test]
fn early_depth_never_costs_time() {
    early_depth_is_no_slower(&[("demo", [400, 224]), ("foliage", [160, 128])]);
}

#[test]
#[ignore = "takes larger frames"]
fn early_depth_never_costs_time_on_large_frames() {
    early_depth_is_no_slower(&[("demo", [1280, 720]), ("foliage", [512, 384])]);
}

fn hidden_foliage_is_rejected(cases: &[(Size, u32)]) {
    let mut figures = Figures::default();
    for &(size, layers) in cases {
        let scene = Scene::new(&format!("foliage order=FrontToBack layers={layers}"), size);
        let immediate = scene.count("simd32", "overdraw_savings");
        for preset in tilers() {
            let label = format!("{preset}, {}, savings ÷ simd32's {immediate:.3}", scene.name);
            figures.expect(label, scene.count(preset, "overdraw_savings") / immediate, 0.4..);
        }
    }
    figures.assert_all_hold();
}

#[test]
fn alpha_tested_layers_are_rejected_behind_their_occluders() {
    hidden_foliage_is_rejected(&[([160, 96], 64), ([96, 112], 96)]);
}

#[test]
#[ignore = "takes larger frames"]
fn alpha_tested_layers_are_rejected_on_large_frames() {
    hidden_foliage_is_rejected(&[([256, 256], 64), ([400, 304], 48)]);
}
