//! The `h100` preset against the measurements of a real one.

use crate::support::config;
use fragsim::validate::{SceneResult, ValidateOptions, Validation, validate};
use std::path::Path;

fn run(folder: &str, only: Option<&str>) -> Validation {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../traces").join(folder);
    validate(&folder, &config("h100", &[]), &ValidateOptions { only, ..ValidateOptions::default() })
        .unwrap()
}

#[track_caller]
fn assert_within(scene: &SceneResult, column: &str, limit: f64) {
    let error = scene.error(column).unwrap_or(0.0);
    assert!(error.abs() <= limit, "{}: {column} is off by {:.3}%", scene.name, 100.0 * error);
}

fn check_counts_and_picture(scene: &SceneResult) {
    let is_foliage = scene.name == "scene_foliage";
    assert_within(scene, "triangles", 0.0);
    assert_within(scene, "samples_passed", if is_foliage { 0.005 } else { 0.0005 });
    if scene.values("quads_shaded").is_some() {
        let limit = if scene.name == "scene_floor" { 0.01 } else { 0.0025 };
        assert_within(scene, "fragments_shaded", limit);
        assert_within(scene, "quads_shaded", limit);
    }
    assert_within(scene, "fragments_shaded", if is_foliage { 0.1 } else { 0.05 });
    match scene.family() {
        "rules" => assert_eq!(scene.psnr, Some(f64::INFINITY), "{}", scene.name),
        "scene" => assert!(scene.psnr >= Some(40.0), "{}: {:?} dB", scene.name, scene.psnr),
        _ => {}
    }
}

fn check_time_and_warps(validation: &Validation) {
    let [time, warps] =
        ["microseconds", "warps"].map(|column| validation.all().errors(column).unwrap());
    assert!(time.mean <= 0.08 && time.worst <= 0.25, "{time:?}");
    assert!(warps.mean <= 0.02 && warps.worst <= 0.1, "{warps:?}");
}

#[test]
fn a_few_scenes_of_each_family_agree() {
    let patterns = [
        "rules_*",
        "latency_*",
        "fixed_*",
        "branch_mandelbrot",
        "depth_discard_front",
        "depth_promise_greater_front",
        "fill_depth_only",
        "shader_short_lit",
        "shader_divide",
        "size_cell0p5_alu0",
        "size_disc_max_area",
        "texture_scatter_near",
        "scene_f*",
        "scene_knot_*",
        "scene_rock_far",
        "scene_terrain_parallax",
    ];
    let mut parts = patterns.into_iter().map(|pattern| run("hardware", Some(pattern)));
    let mut validation = parts.next().unwrap();
    validation.scenes.extend(parts.flat_map(|part| part.scenes));
    validation.scenes.iter().for_each(check_counts_and_picture);
    check_time_and_warps(&validation);
}

#[test]
#[ignore = "takes a minute"]
fn all_scenes_agree() {
    let validation = run("hardware", None);
    assert_eq!(validation.scenes.len(), 147);
    validation.scenes.iter().for_each(check_counts_and_picture);
    check_time_and_warps(&validation);
}

#[test]
#[ignore = "takes a minute"]
fn the_realistic_calibration_scenes_agree() {
    check_time_and_warps(&run("calibration", Some("real_*")));
}
