//! Lanes on the other side of a predicated branch count as diverged.

use crate::support::*;
use fragsim_sim::{Options, Probe, Stats};

const PIXELS: f64 = 64.0 * 64.0;

/// A fragment shader that changes `a`, given the pixel `p`. `exp2`, `sqrt` and `floor` are each one
/// machine instruction, and `sin` is two.
fn shader(body: &str) -> String {
    let start = "ivec2 p = ivec2(gl_FragCoord.xy); float a = gl_FragCoord.z;";
    fragment("", &format!("{start} {body} color = vec4(a, p, gl_FragCoord.z);"))
}

fn covered(body: &str) -> Canvas {
    let mut canvas = Canvas::square(64);
    canvas.draw(&[layer(0.5)], &shader(body));
    canvas
}

/// Also checks that the divergence map and the profile add up to the counters.
fn run(canvas: &Canvas, settings: &[&str]) -> Stats {
    let probe = Probe { maps: true, profile: true, ..Probe::default() };
    let result =
        canvas.run_with(&config("simd32", settings), &Options { probe, ..Options::default() });
    let (pass, total) = (&result.passes[0], |name| count(&result.stats, name));
    let map = pass.maps.iter().find(|map| map.name == "divergence").unwrap();
    assert_eq!(map.values.iter().copied().map(f64::from).sum::<f64>(), total("lanes_diverged"));
    let lines = || pass.shaders.iter().flat_map(|shader| &shader.lines);
    assert_eq!(lines().map(|line| line.lanes_live as f64).sum::<f64>(), total("lanes_live"));
    assert_eq!(
        lines().map(|line| line.lanes_active as f64).sum::<f64>(),
        total("lanes_live") + total("lanes_helper")
    );
    result.stats
}

/// Asserts the mean number of instructions for which a pixel is predicated off.
#[track_caller]
fn assert_off(body: &str, instructions: f64) {
    for width in [4, 8, 32, 64, 128] {
        let stats = run(&covered(body), &[&format!("core.warp_width={width}")]);
        assert_eq!(count(&stats, "lanes_predicated") / PIXELS, instructions, "{width} lanes");
    }
}

#[test]
fn each_side_is_off_in_the_lanes_of_the_other() {
    let body = "if ((p.x & 3) == 0) a = sin(exp2(a)); else a = sqrt(a);";
    assert_off(body, 3.0 * 0.75 + 0.25);
    let stats = run(&covered(body), &[]);
    assert_eq!(count(&stats, "lanes_diverged"), count(&stats, "lanes_predicated"));
    assert_eq!(count(&stats, "reconvergence.branches"), 0.0);
}

#[test]
fn predication_and_branches_mask_the_same_slots() {
    // Both sides run in every warp, and the jump that ends a side is off in half of the lanes.
    let canvas = covered("if ((p.x & 1) == 0) a = sin(a) * tint.y; else a = sqrt(a);");
    let [predicated, branched] = [7, 0]
        .map(|limit| run(&canvas, &[&format!("reconvergence.predicate_instructions={limit}")]));
    assert_eq!(count(&branched, "lanes_predicated"), 0.0);
    assert_eq!(
        count(&predicated, "lanes_predicated"),
        count(&branched, "lanes_diverged") - PIXELS / 2.0
    );
}

#[test]
fn a_nested_side_is_off_where_either_condition_fails() {
    // The inner test is two instructions, and its select is folded into the sine.
    let body = "if ((p.x & 1) == 0) { a = exp2(a); if ((p.y & 3) == 0) a = sin(a); a = sqrt(a); }";
    assert_off(body, 4.0 * 0.5 + 2.0 * (1.0 - 0.5 * 0.25));
}

#[test]
fn a_side_that_no_lane_takes_is_off_in_all() {
    assert_off(
        "if (gl_FrontFacing) a = sin(a); else a = sin(sqrt(a)); if (p.x < 0) a = exp2(a);",
        2.0 + 1.0,
    );
}

#[test]
fn work_that_other_lanes_need_too_is_live() {
    assert_off("float b = a; if ((p.x & 1) == 0) a = sin(exp2(a)); a += exp2(b);", 2.0 * 0.5);
    assert_off("a = sin(a); if ((p.x & 1) == 0) a = 2.0;", 0.0);
}

#[test]
fn each_iteration_has_its_own_lanes() {
    // Of a pixel's 1 to 4 iterations, all but the first are off.
    let body =
        "for (int i = 0; i <= (p.x & 3); i++) { if (i == 0) a = sin(a); a = floor(a + 0.5); }";
    assert_off(body, 2.0 * 1.5);
}

#[test]
fn helpers_are_off_only_while_they_run() {
    let mut canvas = Canvas::square(64);
    let body = "if (p.x < 0) a = exp2(a); a += dFdx(a); if (p.y < 0) a = sin(a);";
    canvas.draw(&[triangle([[1.0, 1.0], [60.0, 9.0], [7.0, 50.0]], 0.5)], &shader(body));
    for (policy, of_helpers) in [("RunToEnd", 3.0), ("RetireEarly", 1.0)] {
        let stats = run(&canvas, &[&format!("reconvergence.helpers={policy}")]);
        let [live, helpers] = ["fragments_shaded", "helpers_uncovered"].map(|it| count(&stats, it));
        assert!(helpers > 0.0);
        assert_eq!(
            count(&stats, "lanes_predicated"),
            3.0 * live + of_helpers * helpers,
            "{policy}"
        );
    }
}

#[test]
fn the_count_does_not_depend_on_the_batch_size() {
    let mut canvas = Canvas::square(64);
    let body = "for (int i = 0; i < p.x % 5; i++) {
            if ((p.y + i) % 3 == 0) a = sin(a);
            if (a > 0.45 && p.y % 7 == i) discard;
            a += dFdx(a);
        }";
    canvas.draw(&[triangle([[1.0, 1.0], [60.0, 9.0], [7.0, 50.0]], 0.5)], &shader(body));
    for setting in ["crossbar.in_divergence=KeepQuad", "reconvergence.helpers=RetireEarly"] {
        let settings = ["core.warp_width=8", setting];
        let usual = run(&canvas, &settings);
        assert!(count(&usual, "lanes_predicated") > 0.0);
        for batch_lanes in [8, 40] {
            let options = Options { batch_lanes, ..Options::default() };
            assert!(canvas.run_with(&config("simd32", &settings), &options).stats == usual);
        }
    }
}
