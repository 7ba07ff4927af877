//! Parts of the language that the random shaders do not reach.

use fragsim_shader::ir::*;
use fragsim_shader::*;
use glslang::ShaderStage;

use crate::harness::*;

#[test]
fn structs_arrays_and_parameters() {
    let program = fragment(
        "struct Item { float weight; vec2 pair[2]; };
         void swap(inout Item a, out Item b, Item c) { b = a; a = c; c.weight = 0; }
         void main() {
             Item items[3], other, fixed_item = Item(7, vec2[](v.xy, v.zw));
             for (int i = 0; i < 3; i++) items[i] = Item(i, vec2[](v.wz * i, vec2(i + 10)));
             swap(items[u.x % 3], other, fixed_item);
             vec2 part = other.pair[0];
             part[u.y & 1] = 0;
             color = vec4(items[1].weight, items[u.x % 3].pair[u.y & 1][u.z & 1], part.x + part.y, fixed_item.weight);
         }",
    );
    Machine::new().check_color(&program, |v, u| {
        let (item, [y, z]) = (u[0] % 3, [u[1], u[2]].map(|bits| bits as usize & 1));
        [if item == 1 { 7.0 } else { 1.0 }, v[2 * y + z], v[2 + y] * item as f32, 7.0]
    });
}

#[test]
fn values_that_swap_in_a_loop_keep_apart() {
    let program = body("words = u; for (uint i = 0; i < u.w % 7; i++) words = words.yzxw;");
    Machine::new().check_words(&program, |_, mut u| {
        let turns = u[3] as usize % 7 % 3;
        u[..3].rotate_left(turns);
        u
    });
}

#[test]
fn an_output_is_zero_on_paths_that_do_not_write_it() {
    let program = body("if (v.x < 0) return; color.y = v.y;");
    assert_eq!(program.outputs.len(), 1);
    Machine::new()
        .check_color(&program, |[x, y, ..], _| [0.0, if x < 0.0 { 0.0 } else { y }, 0.0, 0.0]);
}

#[test]
fn specialisation_reaches_array_lengths_and_branches() {
    let mut shader = fragment_module(
        "layout(constant_id = 3) const int count = 2;
         layout(constant_id = 4) const bool flip = false;
         layout(constant_id = 5) const float scale = 0.5;
         const int twice = count * 2 + (flip ? 1 : 0);
         void main() {
             float all[twice];
             for (int i = 0; i < twice; i++) all[i] = i * scale;
             color = vec4(all[twice - 1], all.length(), flip, 0);
         }",
    );
    Machine::new().check_color(&build(&shader, &Default::default()), |_, _| [1.5, 4.0, 0.0, 0.0]);
    shader.specialization = vec![(3, 5), (4, 1), (5, 3f32.to_bits())];
    Machine::new().check_color(&build(&shader, &Default::default()), |_, _| [30.0, 11.0, 1.0, 0.0]);
}

#[test]
fn varyings_get_their_locations_and_qualifiers() {
    let program = fragment(
        "layout(location = 2) in Block { mat2 m; flat int n; layout(location = 9) centroid float c[2]; } block;
         layout(location = 6, component = 2) noperspective in vec2 pairs[2];
         void main() { color = vec4(block.m[1].x, block.n, block.c[1], pairs[1].y); }",
    );
    let expected = [
        Input::Varying(location(3, 0), Interpolation::Perspective, Sampling::Center),
        Input::Varying(location(4, 0), Interpolation::Flat, Sampling::Center),
        Input::Varying(location(10, 0), Interpolation::Perspective, Sampling::Centroid),
        Input::Varying(location(7, 3), Interpolation::Linear, Sampling::Center),
    ];
    assert!(
        program.inputs.len() == 4 && expected.iter().all(|input| program.inputs.contains(input))
    );
    assert!(!program.per_sample);
}

#[test]
fn built_ins_and_execution_modes() {
    let program = fragment(
        "layout(early_fragment_tests) in;
         layout(depth_less) out float gl_FragDepth;
         void main() {
             int unused = gl_SampleID;
             gl_FragDepth = gl_FrontFacing ? gl_FragCoord.z : 0;
             gl_SampleMask[0] = gl_SampleMaskIn[0];
         }",
    );
    assert!(program.early_fragment_tests && program.per_sample);
    assert_eq!(program.depth_promise, DepthPromise::Less);
    assert_eq!(program.inputs, [Input::FrontFacing, Input::FragCoord(2), Input::SampleMask]);
    assert!(program.outputs.iter().map(|pair| pair.0).eq([Output::Depth, Output::SampleMask]));

    let source =
        "void main() { gl_Position.y = gl_VertexIndex - gl_InstanceIndex; gl_PointSize = 2; }";
    let program = build(&module(ShaderStage::Vertex, source), &vertex_options());
    assert_eq!(program.inputs, [Input::VertexIndex, Input::InstanceIndex]);
    assert!(program.outputs.iter().map(|pair| pair.0).eq([Output::Position(1), Output::PointSize]));
}

#[test]
fn interpolation_at_other_places() {
    let program =
        body("color.x = interpolateAtCentroid(v.x) + interpolateAtSample(v.y, gl_SampleID);");
    let at = |component, sampling| {
        Input::Varying(location(0, component), Interpolation::Perspective, sampling)
    };
    assert_eq!(program.inputs, [at(0, Sampling::Centroid), at(1, Sampling::Sample)]);

    // A whole pixel to the right lies the next lane's centre, even when that lane is branched off.
    let program = body("if (v.y < 0) color.x = interpolateAtOffset(v.x, vec2(1, 0));");
    let mut machine = Machine::new();
    for (outcomes, lanes) in machine.run(&program).chunks(2).zip(machine.lanes.chunks(2)) {
        let expected = if lanes[0].0[1] < 0.0 { lanes[1].0[0] } else { 0.0 };
        assert!((outcomes[0].unwrap().color[0] - expected).abs() < 1e-6);
    }
}

#[test]
fn the_options_decide_what_plain_derivatives_and_kills_mean() {
    let shader = fragment_module("void main() { if (v.x < 0) discard; color.x = dFdx(v.y); }");
    let options = CompileOptions {
        derivative: Granularity::Coarse,
        kill: DiscardKind::Demote,
        ..Default::default()
    };
    let mut machine = Machine::new();
    for (lane, outcome) in machine.run(&build(&shader, &options)).into_iter().enumerate() {
        let quad = &machine.lanes[lane & !3..];
        let expected = (machine.lanes[lane].0[0] >= 0.0).then(|| quad[1].0[1] - quad[0].0[1]);
        assert_eq!(outcome.map(|outcome| outcome.color[0]), expected);
    }
}

#[test]
fn a_derivative_after_a_divergent_loop_sees_every_lanes_last_value() {
    let program = body(
        "float x = 0; do { x++; color.y += dFdx(x); } while (x < u.x % 4); color.x = dFdx(x);",
    );
    let mut machine = Machine::new();
    for (outcomes, lanes) in machine.run(&program).chunks(2).zip(machine.lanes.chunks(2)) {
        let [left, right] = [0, 1].map(|lane| (lanes[lane].1[0] % 4).max(1) as f32);
        assert!(outcomes.iter().all(|outcome| outcome.unwrap().color[0] == right - left));
    }
}

#[test]
fn a_loop_without_an_exit_compiles_and_is_stopped() {
    for source in [
        "void main() { for (;;) color.x++; }",
        "void main() { for (;;) {} }",
        "float spin() { while (true) {} return 1; } void main() { if (v.x < 0) color.x = spin(); }",
    ] {
        let mut machine = Machine::new();
        machine.options.work_limit = 100_000;
        assert!(machine.try_run(&fragment(source)).is_err(), "{source}");
    }
}
