//! `fragsim compare`, through the real binary.

mod common;

use common::{FLAT, Workspace};
use serde_json::json;

#[test]
fn a_changed_config_shows_with_its_effects() {
    let workspace = Workspace::new();
    workspace.scene("s.ron", FLAT, &["name: \"one\"", "name: \"many\", instances: 90"]);
    let a = workspace.json("run s.ron --json --out a");
    let b = workspace.json("run s.ron --json --out b --config simd8");
    let comparison = workspace.json("compare a b --json");
    assert_eq!(comparison["config"], json!([{"name": "core.warp_width", "a": "32", "b": "8"}]));
    let cycles = &comparison["headlines"][0];
    assert_eq!(
        [&cycles["a"], &cycles["b"]].map(|value| value.as_f64()),
        [&a, &b].map(|stats| stats["totals"]["cycles"].as_f64())
    );
    let counters = comparison["counters"].as_array().unwrap();
    assert!(counters.contains(&json!({"name": "warps", "a": a["totals"]["warps"].as_f64(), "b": b["totals"]["warps"].as_f64()})));
    assert!(counters.iter().all(|counter| counter["name"] != "fragments_shaded"));

    let summary = workspace.succeed("compare a b");
    assert!(summary.lines().nth(4).unwrap().starts_with("Cycles"), "{summary}");
    assert!(summary.contains("core.warp_width") && summary.ends_with("Picture: identical\n"));
    let same = workspace.succeed("compare a a");
    assert!(same.contains("  the same\n") && same.matches("  none\n").count() == 2, "{same}");
}

#[test]
fn draws_are_paired_by_name_and_pictures_are_measured() {
    let workspace = Workspace::new();
    workspace.scene("s.ron", FLAT, &["name: \"x\"", "name: \"y\"", "name: \"gone\""]);
    workspace.succeed("run s.ron --out a");
    let darker = "void main() { color = vec4(1, gl_FragCoord.x < 4 ? 0 : 0.2, 0, 1); }";
    workspace.scene("s.ron", darker, &["name: \"y\", instances: 400", "name: \"x\""]);
    workspace.succeed("run s.ron --out b");
    let comparison = workspace.json("compare a b --json");
    let draws = comparison["draws"].as_array().unwrap();
    assert_eq!((&draws[0]["name"], &draws[0]["draw"]), (&json!("y"), &json!(1)));
    assert!(draws.iter().any(|draw| draw["name"] == "gone" && draw["b"].is_null()));
    // A quarter of the pixels differ by a fifth of the range in one of three channels.
    let psnr = 10.0 * f64::log10(4.0 * 25.0 * 3.0);
    let line = format!("PSNR {psnr:.1} dB; 64 pixels (25.0%) changed, by up to 51 of 255");
    assert!(workspace.succeed("compare a b").contains(&line));

    workspace.succeed("run s.ron --out c --set trace.target.width=8");
    assert!(workspace.succeed("compare a c").contains("the sizes differ, 16×16 and 8×16"));
}

#[test]
fn folders_that_are_not_runs_are_refused() {
    let workspace = Workspace::new();
    workspace.scene("s.ron", FLAT, &[""]);
    workspace.succeed("run s.ron --out a");
    workspace.fail("compare a nowhere", &["nowhere: no such"]);
    workspace.fail("compare a/stats.json a", &["a/stats.json: this is a file"]);
    workspace.fail("compare . a", &["not a run", "no stats.json"]);
    workspace.write("b/stats.json", &workspace.read("a/stats.json")[..200]);
    workspace.fail("compare a b", &["b: ", "no config.ron"]);
    workspace.write("b/config.ron", "()");
    workspace.fail("compare a b", &["stats.json: these are not the stats of a run", "line"]);
    workspace.write("a/frame-0000.png", "text");
    workspace.fail("compare a a", &["frame-0000.png: "]);
}
