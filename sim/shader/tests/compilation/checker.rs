//! What the derivative checker reports.

use std::sync::Arc;

use fragsim_shader::DerivativeScope::*;
use fragsim_shader::ir::{DiscardKind, Program};
use fragsim_shader::*;
use fragsim_trace::{Format, Image, Sampler};
use rspirv::spirv::Op;

use crate::harness::*;
use crate::random;

const KILLS: [DiscardKind; 3] =
    [DiscardKind::Terminate, DiscardKind::Demote, DiscardKind::Deferred];
const PRIMITIVE_QUADS: usize = 16;

/// There are 64 quads, and 4 primitives of 2 warps each. Lines are set by opcode.
fn program(statements: &str, kill: DiscardKind) -> Program {
    let source = format!(
        "layout(binding = 0) buffer Log {{ uint logged[]; }};
         layout(binding = 1) uniform sampler2D t;
         layout(push_constant) uniform Push {{ uint count; }};
         void main() {{
            uint lane = u.w % 4, quad = u.w / 4, warp = u.w / 32, primitive = u.w / 64;
            {statements}
         }}"
    );
    let lines = [(Op::DPdy, 3), (Op::ImageSampleImplicitLod, 5), (Op::DPdx, 7)];
    let shader = with_lines(fragment_module(&source), &lines);
    build(&shader, &CompileOptions { kill, ..Default::default() })
}

/// Checks that the report is the same for several sizes and orders of batches.
fn report_on(program: &Program, helpers: &[usize]) -> DerivativeReport {
    let bytes = Some(Arc::new(vec![0; 4]));
    let image =
        Image { format: Format::RGBA8, size: [1; 3], layers: 1, levels: 1, samples: 1, bytes };
    let primitives: Vec<_> = (0..LANES / 4).map(|quad| (quad / PRIMITIVE_QUADS) as u64).collect();
    let reports = [(256, 1), (32, 3), (4, 1), (4, 37)].map(|(batch_lanes, stride)| {
        let mut machine =
            Machine { warp_lanes: 4, batch_lanes, helpers: helpers.to_vec(), ..random::machine() };
        machine
            .textures
            .insert(slot(1, 0), (Arc::new(Texture::new(&image, 0)), Sampler::default()));
        machine.buffers.insert(ir::BufferSource::PushConstants, vec![3]);
        machine.run(program);
        let (mut checker, batches) = (DerivativeChecker::new(program), machine.records.len());
        for batch in (1..=batches).map(|step| step * stride % batches) {
            let primitives = &primitives[batch * batch_lanes / 4..];
            checker.observe(&machine.records[batch], machine.launched(), primitives);
        }
        checker.finish()
    });
    assert!(reports.iter().all(|report| *report == reports[0]), "{reports:?}\n{program}");
    reports[0].clone()
}

/// `D` stands for a derivative. The verdict must be the same however `discard` is run.
#[track_caller]
fn check(statements: &str, expected: Option<(DerivativeScope, bool, u64)>) {
    for kill in KILLS {
        let program = program(&statements.replace('D', "color.x += dFdx(v.x + color.x);"), kill);
        let warnings = report_on(&program, &[]).warnings;
        let found: Vec<_> =
            warnings.iter().map(|w| (w.scope, w.after_terminate, w.quads)).collect();
        assert_eq!(found, Vec::from_iter(expected), "{kill:?}\n{program}");
    }
}

#[test]
fn a_branch_breaks_the_scope_within_which_its_condition_varies() {
    check("if (lane == 0 && quad < 10) D", Some((Quad, false, 10)));
    check("if (quad != 5) D", Some((Primitive, false, 0)));
    check("if (warp == 3) D", Some((Primitive, false, 0)));
    check("if (primitive == 2) D", Some((Draw, false, 0)));
    check("if (primitive < 9) D", None);
    check("if (lane == 0) logged[u.w] = 1; D", None);
    check("if (lane == 0) return; D", Some((Quad, false, 64)));
}

#[test]
fn loops_are_compared_turn_by_turn() {
    check("for (uint i = 0; i < 2 + lane / 3; i++) D", Some((Quad, false, 64)));
    check("for (uint i = 0; i <= warp; i++) D", Some((Primitive, false, 0)));
    check("for (uint i = 0; i <= primitive; i++) D", Some((Draw, false, 0)));
    check("for (uint i = 0; i <= lane; i++) color.x += v.y; D", None);
    // Every lane arrives once, but not in the same turn.
    check("for (uint i = 0; i < count; i++) if (i == warp % 2) D", Some((Primitive, false, 0)));
    let nested = "for (uint i = 0; i < count; i++) for (uint j = 0; j < count; j++)";
    check(&format!("{nested} if (i + j == 1 && i == warp % 2) D"), Some((Primitive, false, 0)));
    // Loops that take different numbers of turns, beside it, make no difference.
    let beside = "for (uint j = 0; j < quad % 3; j++) color.y += v.y;";
    check(&format!("for (uint i = 0; i < count; i++) {{ {beside} if (quad < 99) D }}"), None);
}

#[test]
fn a_partial_discard_is_a_violation_and_a_demote_is_not() {
    check("if (u.w == 7) discard; D", Some((Quad, true, 1)));
    check("if (quad == 7) discard; D", Some((Primitive, true, 0)));
    check("if (primitive == 1) discard; D", Some((Draw, true, 0)));
    check("if (quad > 99) discard; D", None);
    check("if (u.w == 7 || quad == 9) demote; if (quad < 99) D", None);
    check("for (uint i = 0; i < count; i++) { if (quad == i) demote; if (quad < 99) D }", None);
    check("if (quad != 9) D logged[u.w] = 1; if (quad == 9) demote;", Some((Primitive, false, 0)));
}

#[test]
fn a_discard_that_the_compiler_moved_up_is_judged_by_its_place_in_the_source() {
    let discard = "if (u.w == 7 || quad == 9) discard;";
    check(&format!("D {discard}"), None);
    check(&format!("if (quad < 99) D {discard}"), None);
    check(&format!("for (uint i = 0; i < count + quad / 99; i++) D {discard}"), None);
    check("if (u.w == 3) discard; D if (u.w == 7) discard;", Some((Quad, true, 1)));
    // Of three turns, only the last follows the discard.
    let turns = "for (uint i = 0; i < count; i++) { D if (u.w + i == 1 && i == 1) discard; }";
    check(turns, Some((Quad, true, 1)));
}

#[test]
fn helpers_count_in_quads_and_at_stores() {
    for kill in KILLS {
        let program = program("if (u.w == 7) discard; color.x = dFdx(v.x);", kill);
        assert_eq!(report_on(&program, &[7]).warnings[0].quads, 1);
    }
    let stores =
        "if (u.w == 20) demote; if (u.w > 2) { logged[u.w] = 1; atomicAdd(logged[0], 1); }";
    let report = report_on(&program(stores, DiscardKind::Terminate), &[1, 2, 3, 9, 200]);
    assert_eq!(report, DerivativeReport { warnings: Vec::new(), helper_side_effects: 4 });
}

#[test]
fn warnings_come_in_source_order_with_the_narrowest_scope_of_each_line() {
    let statements = "if (primitive == 0) color.xy = dFdx(v.xy);
        if (u.w == 0) color.zw = dFdx(v.zw);
        if (quad == 0) color += texture(t, v.xy) + textureLod(t, v.zw, 0);
        if (primitive == 1) color += dFdy(v);";
    let warnings = report_on(&program(statements, DiscardKind::Terminate), &[]).warnings;
    let found: Vec<_> =
        warnings.iter().map(|w| (w.source.line, w.operation, w.scope, w.quads)).collect();
    use DerivativeOperation::*;
    assert_eq!(
        found,
        [(3, Derivative, Draw, 0), (5, ImplicitLod, Primitive, 0), (7, Derivative, Quad, 1)]
    );
}

#[test]
fn shaders_that_cannot_go_wrong_are_not_watched() {
    for (statements, is_idle) in [
        ("color = texture(t, v.xy); if (color.a < 0.5) discard;", true),
        ("color = texture(t, v.xy); if (v.z < 0.5) discard;", true),
        ("if (v.z < 0.5) demote; color = texture(t, v.xy);", true),
        ("for (uint i = 0; i < count; i++) color += texture(t, v.xy + i);", true),
        ("if (v.z < 0) color = textureLod(t, v.xy, 0); color += texture(t, v.zw);", true),
        ("if (v.z < 0) color = texture(t, v.xy);", false),
        ("uint n = 0; while (n < lane) n++; if (n == 2) color = texture(t, v.xy);", false),
        ("for (uint i = 0, j = 0; j < count; j += i, i += lane) color += dFdx(v * j);", false),
    ] {
        for kill in KILLS {
            let checker = DerivativeChecker::new(&program(statements, kill));
            assert_eq!(checker.is_idle(), is_idle, "{statements} with {kill:?}");
        }
    }
}

#[test]
fn random_shaders_are_reported_exactly_when_a_quad_is_split() {
    let mut reported = 0;
    for seed in 0..60 {
        let shader = fragment_module(&random::source_with_stray_derivatives(seed));
        report_on(
            &build(&shader, &CompileOptions { kill: DiscardKind::Demote, ..Default::default() }),
            &[5],
        );
        let (program, mut machine) = (build(&shader, &Default::default()), random::machine());
        machine.run(&program);
        let record = &machine.records[0];
        let is_split = record.visits.iter().any(|visit| {
            let active = record.states[visit.state as usize].active;
            program.blocks[visit.block as usize].needs_helpers() && active != active.whole_quads()
        });
        let warnings = report_on(&program, &[]).warnings;
        assert_eq!(warnings.iter().any(|warning| warning.scope == Quad), is_split, "seed {seed}");
        reported += u32::from(is_split);
    }
    assert!(reported > 10, "{reported}");
}
