//! What the optimiser makes of small shaders.

use fragsim_shader::CompileOptions;
use fragsim_shader::ir::AluOp::*;
use fragsim_shader::ir::*;
use glslang::ShaderStage;

use crate::harness::*;

const TEXTURE: &str = "layout(binding = 0) uniform sampler2D t;";

fn arithmetic<'a>(code: impl IntoIterator<Item = &'a Instruction>) -> Vec<AluOp> {
    code.into_iter()
        .filter_map(|each| if let Op::Alu(op) = each.op { Some(op) } else { None })
        .collect()
}

fn is_fetch(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Texture(_))
}

#[test]
fn expressions_cost_what_they_do_on_hardware() {
    let cases: [(&str, &[AluOp]); 16] = [
        ("color.x = v.x * 1 + 0 + v.y * 0", &[]),
        ("float two = 2; color.x = sqrt(two) * sin(two)", &[]),
        ("color.x = v.x / 3 * 5", &[FMul]),
        ("color.xy = v.xy / v.z", &[Reciprocal, FMul, FMul]),
        ("color.x = normalize(v.xy).x", &[FMul, Fma, InverseSqrt, FMul]),
        ("color.x = pow(v.x, 2)", &[Log2, FMul, Exp2]),
        ("color.x = smoothstep(0.2, 0.7, v.x)", &[Fma, FSaturate, FMul, Fma, FMul]),
        ("color.x = clamp(v.x, 0, 1)", &[FSaturate]),
        ("color.x = mix(v.x, v.y, v.z)", &[FNeg, Fma, Fma]),
        ("color.x = fract(v.x * 3)", &[FMul, Floor, FSub]),
        ("color.x = v.x * v.y + v.z", &[Fma]),
        ("precise float p = v.x * v.y + v.z + 0; color.x = p", &[FMul, FAdd, FAdd]),
        ("words.xy = uvec2(u.x / 8, u.x % 8)", &[UShiftRight, And]),
        ("words.x = u.x / 3", &[UMulHigh, UShiftRight]),
        ("color.x = sin(v.x); if (v.y < 0) color.y = sin(v.x)", &[Sin, FLess, Select]),
        ("color.x = uintBitsToFloat(floatBitsToUint(v.x))", &[]),
    ];
    for (statement, expected) in cases {
        assert_eq!(
            arithmetic(body(&format!("{statement};")).instructions()),
            expected,
            "{statement}"
        );
    }
}

#[test]
fn equal_fetches_and_derivatives_are_shared_and_unused_channels_dropped() {
    let program = fragment(&format!(
        "{TEXTURE} void main() {{ color = vec4(texture(t, v.xy).x, texture(t, v.xy).z, dFdx(v.x), dFdx(v.x)); }}"
    ));
    let ops: Vec<_> =
        program.instructions().map(|each| each.op).filter(|op| op.needs_helpers()).collect();
    assert!(matches!(ops[..], [Op::Texture(Fetch { channels: 0b101, .. }), Op::Derivative(..)]));
}

#[test]
fn constant_loops_unroll_up_to_the_limit() {
    for head in
        ["int i = 0; i < 10; i++", "float i = 0; i < 5; i += 0.5", "int i = 512; i > 0; i /= 2"]
    {
        let shader = fragment_module(&format!(
            "void main() {{ color.x = v.x; for ({head}) color.x = sin(color.x); }}"
        ));
        let limited = |unroll_instructions| {
            build(&shader, &CompileOptions { unroll_instructions, ..Default::default() })
        };
        assert_eq!(
            (limited(10).blocks.len(), arithmetic(limited(10).instructions())),
            (1, vec![Sin; 10])
        );
        assert_eq!(limited(9).blocks.len(), 3);
    }
}

#[test]
fn a_simple_loop_is_one_block_without_copies_or_invariants() {
    let program = body("color = v; for (uint i = 0; i < u.x; i++) color = color * sin(v.x) + v.y;");
    let [_, repeated, _] = &program.blocks[..] else { panic!("{program}") };
    assert!(matches!(repeated.exit, Exit::Branch { if_true: 1, if_false: 2, .. }));
    assert_eq!(arithmetic(&repeated.instructions), [Fma, Fma, Fma, Fma, IAdd, ULess]);
    assert_eq!(repeated.instructions.len(), 6);
}

#[test]
fn only_short_branches_without_fetches_become_selects() {
    let sines = |count| {
        format!("if (v.x < 0) {{ color.x = v.y; {} }}", "color.x = sin(color.x);".repeat(count))
    };
    let both_sides = "if (v.x < 0) color = sin(v); else color = cos(v);";
    assert_eq!(body(both_sides).blocks.len(), 4);
    assert_eq!((body(&sines(7)).blocks.len(), body(&sines(8)).blocks.len()), (1, 4));
    let program = fragment(&format!(
        "{TEXTURE} void main() {{ if (v.x < 0) color = textureLod(t, v.xy, 0); }}"
    ));
    assert!(!program.blocks[0].instructions.iter().any(is_fetch));
}

#[test]
fn a_discard_moves_up_as_far_as_is_legal() {
    let before = |work: &str, discard: &str| {
        let program = fragment(&format!(
            "{TEXTURE} layout(binding = 1) buffer Block {{ float stored; }};
             void main() {{ {work}; if (v.x < 0) {{ if (v.y < 0) {discard}; }} }}"
        ));
        assert!(matches!(
            program.blocks[0].exit,
            Exit::Discard { condition: Operand::Register(_), .. }
        ));
        program.blocks[0]
            .instructions
            .iter()
            .filter(|each| !matches!(each.op, Op::Input(_)))
            .count()
    };
    // The condition takes two comparisons and an `And`.
    assert_eq!(before("color = sin(v)", "discard"), 3);
    assert_eq!(before("for (uint i = 0; i < u.x; i++) color += v", "discard"), 3);
    assert_eq!(before("color = textureLod(t, v.xy, 0)", "discard"), 3);
    assert_eq!(before("color = sin(texture(t, v.xy))", "discard"), 4);
    assert_eq!(before("color = sin(texture(t, v.xy))", "demote"), 3);
    assert_eq!(before("stored = sin(v.z); color = cos(v)", "demote"), 5);
}

#[test]
fn a_deferred_discard_stays_where_it_is() {
    let options = CompileOptions { kill: DiscardKind::Deferred, ..Default::default() };
    let source = "void main() {
        for (uint i = 0; i < u.x; i++) color += v;
        color = sin(color); if (v.x < 0) discard; }";
    let program = build(&fragment_module(source), &options);
    let [.., discard, last] = &program.blocks[..] else { panic!("{program}") };
    assert!(matches!(discard.exit, Exit::Discard { kind: DiscardKind::Deferred, .. }));
    assert_eq!(arithmetic(&discard.instructions), [Sin, Sin, Sin, Sin, FLess]);
    assert!(last.instructions.is_empty());
}

#[test]
fn run_time_indices_use_selects_local_memory_or_the_table() {
    let indexed = |size: u32, element: &str| {
        body(&format!(
            "float a[{size}]; for (int i = 0; i < {size}; i++) a[i] = {element}; color.x = a[u.x];"
        ))
    };
    let places = |program: Program| (program.local_words, program.table.len());
    assert_eq!(places(indexed(4, "v.x + i")), (0, 0));
    assert_eq!(places(indexed(20, "v.x + i")), (20, 0));
    assert_eq!(places(indexed(20, "i * i")), (0, 20));
}

#[test]
fn fetches_run_ahead_within_the_registers_that_an_h100_uses() {
    for (taps, ahead, registers) in [(4, 4, 16..=20), (16, 8, 36..=40), (512, 8, 36..=40)] {
        let program = fragment(&format!(
            "{TEXTURE} void main() {{ for (int i = 0; i < {taps}; i++) color += texture(t, v.xy + i); }}"
        ));
        let mut fetched = Vec::new();
        let before_first_use = program.instructions().take_while(|each| {
            let is_use = each.arguments.iter().any(|argument| fetched.contains(argument));
            fetched.extend(
                each.results.iter().filter(|_| is_fetch(each)).map(|&to| Operand::Register(to)),
            );
            !is_use
        });
        assert_eq!(before_first_use.filter(|each| is_fetch(each)).count(), ahead);
        assert!(registers.contains(&program.register_count), "{program}");
    }
}

#[test]
fn a_position_is_the_same_whichever_outputs_are_dropped() {
    let shader = |qualifier: &str| {
        let source = format!(
            "layout(location = 0) in vec4 v; layout(location = 2) out vec4 other; {qualifier}
             void main() {{ other = v * v.yzwx; gl_Position = (other + v.zwxy) * v + v.x; }}"
        );
        module(ShaderStage::Vertex, &source)
    };
    let used_outputs = Some((0..4).map(Output::Position).collect());
    let whole = build(&shader(""), &vertex_options());
    let alone = build(&shader(""), &CompileOptions { used_outputs, ..vertex_options() });
    assert_eq!((whole.outputs.len(), alone.outputs.len()), (8, 4));
    assert_eq!(Machine::new().run(&whole), Machine::new().run(&alone));
    assert!(arithmetic(alone.instructions()).contains(&Fma));

    let invariant = build(&shader("invariant gl_Position;"), &vertex_options());
    let mut machine = Machine::new();
    for (outcome, &([x, y, z, _], _)) in machine.run(&invariant).iter().zip(&machine.lanes) {
        assert_eq!(outcome.unwrap().color[0], (x * y + z) * x + x);
    }
}

#[test]
fn an_abandoned_unroll_leaves_no_input_behind() {
    let program = body(
        "for (uint i = 0; i < u.x % 4; i++) words.y += i;
        for (int i = 0; i < 3000; i++) {
            words.x = words.x * 3 + u.y;
            if (i == 500) color.x = interpolateAtCentroid(v).y;
        }",
    );
    Machine::new().check_color(&program, |v, _| [v[1], 0.0, 0.0, 0.0]);
}

#[test]
fn a_terminating_discard_stays_below_a_derivative_that_a_demote_passed() {
    let shader = fragment_module(
        "void main() { color.x = dFdxFine(v.y); if (v.x > 9) demote; if (v.x < 0) discard; }",
    );
    let options = CompileOptions { kill: DiscardKind::Terminate, ..Default::default() };
    let mut machine = Machine::new();
    for (lane, outcome) in machine.run(&build(&shader, &options)).into_iter().enumerate() {
        let [left, right] = [lane & !1, lane | 1].map(|lane| machine.lanes[lane].0[1]);
        let expected = (machine.lanes[lane].0[0] >= 0.0).then_some(right - left);
        assert_eq!(outcome.map(|outcome| outcome.color[0]), expected);
    }
}

#[test]
fn a_discard_that_a_constant_picks_may_skip_a_definition() {
    let source = "layout(constant_id = 0) const bool hides = false;
        void main() { float x; if (hides) discard; else x = sin(v.x); color.x = x; }";
    // As in SSA form, the last store takes the sine itself, and not its variable.
    let shader = fragment_module(source);
    let mut module = rspirv::dr::load_words(&*shader.spirv).unwrap();
    let sine = module.all_inst_iter().find(|it| it.class.opname == "ExtInst").unwrap().result_id;
    let store = module.all_inst_iter_mut().filter(|it| it.class.opname == "Store").last().unwrap();
    store.operands[1] = rspirv::dr::Operand::IdRef(sine.unwrap());
    let spirv = rspirv::binary::Assemble::assemble(&module).into();
    let shader = fragsim_trace::Shader { spirv, specialization: vec![(0, 1)], ..shader };
    let outcomes = Machine::new().run(&build(&shader, &Default::default()));
    assert_eq!(outcomes, [None; LANES]);
}
