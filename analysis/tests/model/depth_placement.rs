//! Each row of the table of where the depth test may run.

use crate::support::*;
use fragsim_sim::Reason;
use fragsim_sim::When::{self, Early, Late, Never};
use fragsim_trace::{Compare, DepthState, Draw, Resource, StencilFace, StencilOp, StencilState};

const DISCARD: &str = "if (gl_FragCoord.x < 4.0) discard;";
const EXPORT: &str = "gl_FragDepth = gl_FragCoord.z + tint.x / 64.0;";

fn stencil(draw: &mut Draw, face: StencilFace) {
    draw.stencil = Some(StencilState { front: face, back: face });
}

/// Draws a layer behind a finished wall, and checks the placement and what it saved.
#[track_caller]
fn check(
    declarations: &str,
    body: &str,
    change: fn(&mut Draw),
    settings: &[&str],
    expected: (When, When, bool, Reason),
) {
    let mut canvas = Canvas::square(32);
    let counter = Resource::Buffer(canvas.frame.add_bytes(vec![0; 4]));
    canvas.draw(&[layer(0.25)], &tinted()).depth = LESS;
    let draw =
        canvas.draw(&[layer(0.5)], &fragment(declarations, &format!("color = tint; {body}")));
    (draw.depth, draw.bindings) = (LESS, vec![binding(0, counter)]);
    change(draw);
    let result = canvas.run_on("simd32", &[settings, &["command.draw_cycles=5000"]].concat());
    let (placement, stats) =
        (result.passes[0].draws[1].depth_placement, &result.passes[0].draws[1].stats);
    assert_eq!((placement.reject, placement.update, placement.hiz, placement.reason), expected);
    let removed_by = match expected {
        (_, _, true, _) => "fragments_culled_hiz",
        (Early, ..) => "fragments_culled_early",
        _ => "fragments_shaded",
    };
    assert_eq!([count(stats, removed_by), count(stats, "samples_passed")], [1024.0, 0.0]);
}

#[test]
fn a_plain_shader_tests_early_whether_it_blends_or_not() {
    check("", "", |_| {}, &[], (Early, Early, true, Reason::Plain));
    check(
        "",
        "",
        |draw| draw.colors[0].blend = Some(fragsim_trace::Blend::OVER),
        &[],
        (Early, Early, true, Reason::Plain),
    );
    check("", "", |_| {}, &["hiz.enabled=false"], (Early, Early, false, Reason::Plain));
    check("", "", |_| {}, &["early_depth.enabled=false"], (Late, Late, true, Reason::Disabled));
}

#[test]
fn a_discard_delays_only_the_update() {
    fn read_only(draw: &mut Draw) {
        draw.depth = Some(DepthState { test: Compare::Less, write: false });
    }
    let delayed = (Early, Late, true, Reason::Discard);
    check("", DISCARD, read_only, &[], (Early, Never, true, Reason::DiscardWithoutWrites));
    check("", DISCARD, |_| {}, &[], delayed);
    let counted = |draw: &mut Draw| {
        read_only(draw);
        draw.occlusion_query = true;
    };
    check("", DISCARD, counted, &[], delayed);
    let marks = |draw: &mut Draw| {
        read_only(draw);
        stencil(draw, StencilFace { pass: StencilOp::Invert, ..StencilFace::default() });
    };
    check("", DISCARD, marks, &[], delayed);
    check("", "gl_SampleMask[0] = int(tint.x);", |_| {}, &[], delayed);
    check("", "", |draw| draw.multisample.alpha_to_coverage = true, &[], delayed);
}

#[test]
fn a_stencil_write_on_failure_rules_out_hiz_and_with_a_discard_any_early_test() {
    let marks = |draw: &mut Draw| {
        stencil(draw, StencilFace { depth_fail: StencilOp::Invert, ..StencilFace::default() })
    };
    check("", "", marks, &[], (Early, Early, false, Reason::Plain));
    check("", DISCARD, marks, &[], (Late, Late, false, Reason::DiscardWithStencilFailure));
}

#[test]
fn an_export_tests_late_unless_its_promise_suits_the_test() {
    let promise = |kind: &str| format!("layout(depth_{kind}) out float gl_FragDepth;");
    let (late, conservative) =
        ((Late, Late, false, Reason::Export), (Early, Late, true, Reason::ConservativeDepth));
    check("", EXPORT, |_| {}, &[], late);
    check(&promise("greater"), EXPORT, |_| {}, &[], conservative);
    check(&promise("unchanged"), "gl_FragDepth = gl_FragCoord.z;", |_| {}, &[], conservative);
    check(&promise("less"), "gl_FragDepth = gl_FragCoord.z - 0.01;", |_| {}, &[], late);
    let extension = "#extension GL_ARB_shader_stencil_export : require";
    check(
        extension,
        "gl_FragStencilRefARB = int(tint.x);",
        |draw| stencil(draw, StencilFace::default()),
        &[],
        late,
    );
}

#[test]
fn side_effects_test_late_unless_the_shader_forces_early_tests() {
    let buffer = "layout(binding = 0) buffer B { uint n; };";
    check(buffer, "atomicAdd(n, 1u);", |_| {}, &[], (Late, Late, false, Reason::SideEffects));
    let (forced, all) = (
        format!("layout(early_fragment_tests) in; {buffer}"),
        format!("atomicAdd(n, 1u); {EXPORT} {DISCARD}"),
    );
    check(
        &forced,
        &all,
        |_| {},
        &["early_depth.enabled=false"],
        (Early, Early, true, Reason::Forced),
    );
}

#[test]
fn the_strict_policy_tests_any_discard_late() {
    check("", DISCARD, |_| {}, &["early_depth.strict=true"], (Late, Late, false, Reason::Strict));
    check("", "", |_| {}, &["early_depth.strict=true"], (Early, Early, true, Reason::Plain));
}
