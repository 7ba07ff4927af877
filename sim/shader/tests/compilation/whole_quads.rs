//! Derivatives in divergent flow, with the rest of each quad borrowed.

use fragsim_shader::ir::{BlockId, BufferSource, Program};
use fragsim_shader::*;

use crate::harness::*;
use crate::random;

fn whole(source: &str) -> Program {
    build(&fragment_module(source), &CompileOptions { whole_quads: true, ..Default::default() })
}

/// `v.xy` is the position in the quad, and the rest is random.
fn quads() -> Machine {
    let mut machine = random::machine();
    for (lane, (v, _)) in machine.lanes.iter_mut().enumerate() {
        (v[0], v[1]) = ((lane & 1) as f32, (lane >> 1 & 1) as f32);
    }
    machine
}

/// Each block that a quad ran, with its active and its borrowed lanes.
fn path(machine: &Machine, quad: usize) -> Vec<(BlockId, u128, u128)> {
    let batch_quads = machine.batch_lanes / 4;
    let record = &machine.records[quad / batch_quads];
    let steps = record.visits.iter().map(|visit| {
        let LaneState { active, borrowed, .. } = record.states[visit.state as usize];
        (visit.block, active.group(quad % batch_quads, 4), borrowed.group(quad % batch_quads, 4))
    });
    steps.filter(|&(_, active, borrowed)| active | borrowed != 0).collect()
}

#[test]
fn a_linear_function_has_its_slope_on_both_sides_of_a_branch() {
    // The first side overwrites what the second side starts from.
    let program = whole(
        "void main() {
            float f = 3 * v.x + 5 * v.y;
            if (v.z < 0) { f *= 2; color.xy = vec2(dFdx(f), dFdy(f)); }
            else { f *= -1; color.xy = vec2(dFdxCoarse(f), dFdyCoarse(f)); }
            color.z = f;
        }",
    );
    quads().check_color(&program, |[x, y, z, _], _| {
        let scale = if z < 0.0 { 2.0 } else { -1.0 };
        [3.0, 5.0, 3.0 * x + 5.0 * y, 0.0].map(|value| value * scale)
    });
}

#[test]
fn borrowed_lanes_follow_a_loop_and_keep_their_own_state() {
    // A lane that has left would never again meet the loop's test.
    let program = whole(
        "void main() {
            float f = 0, a[20]; a[u.y % 20] = 0;
            for (uint i = 0; i != u.x % 6; i++) {
                f += v.x; a[u.y % 20] += v.y;
                color.xy += vec2(dFdx(f), dFdy(a[u.y % 20]));
            }
            color.zw = vec2(f, a[u.y % 20]);
        }",
    );
    assert!(program.local_words > 0);
    quads().check_color(&program, |[x, y, ..], [count, ..]| {
        let turns = (count % 6) as f32;
        let sum = turns * (turns + 1.0) / 2.0;
        [sum, sum, turns * x, turns * y]
    });
}

#[test]
fn a_borrowed_lane_takes_its_own_side_of_an_inner_branch_if_a_real_lane_does() {
    let source = "void main() {
        if (v.x == v.y) {
            float f = v.z;
            if (v.x == 0) f = 10 + v.y; else f = 17 + v.y;
            color.x = dFdx(f);
        } }";
    let options =
        CompileOptions { whole_quads: true, predicate_instructions: 0, ..Default::default() };
    let program = build(&fragment_module(source), &options);
    quads().check_color(&program, |[x, y, ..], _| [if x == y { 7.0 } else { 0.0 }, 0.0, 0.0, 0.0]);
}

#[test]
fn the_record_shows_borrowed_lanes_only_on_the_way_to_a_derivative() {
    let mut machine = quads();
    machine.run(&whole(
        "layout(binding = 0) buffer Log { uint logged[]; };
         void main() {
            if (v.x + v.y == 2) discard;
            if (v.x + v.y == 0) { color.xy = dFdx(v.xy); logged[u.w] = 1; } else logged[u.w] = 2;
         }",
    ));
    let lanes: Vec<_> = path(&machine, 9).iter().map(|step| (step.1, step.2)).collect();
    assert_eq!(lanes, [(0xf, 0), (0b0111, 0), (0b0001, 0b0110), (0b0110, 0), (0b0111, 0)]);
    assert_eq!(machine.buffers[&BufferSource::Storage(slot(0, 0))], [1, 2, 2, 0].repeat(LANES / 4));
}

#[test]
fn random_shaders_keep_quads_whole_in_any_batch_and_change_nothing_else() {
    let mut borrowing = 0;
    for seed in 0..60 {
        let source = random::source_with_stray_derivatives(seed);
        let program = whole(&source);
        let mut large = random::machine();
        let mut small = Machine { warp_lanes: 4, batch_lanes: 4, ..large.clone() };
        assert_eq!(large.run(&program), small.run(&program), "seed {seed}");
        assert!((0..LANES / 4).all(|quad| path(&large, quad) == path(&small, quad)), "seed {seed}");
        let record = &large.records[0];
        for visit in &record.visits {
            let LaneState { active, borrowed, running, .. } = record.states[visit.state as usize];
            let missing = active.whole_quads() & running & !active;
            assert_eq!(borrowed & missing, borrowed, "seed {seed}");
            if program.blocks[visit.block as usize].needs_helpers() {
                assert_eq!(borrowed, missing, "seed {seed}");
            }
        }

        // `u.w` is small, so these derivatives run and count for nothing.
        let muted = source.replace("uint(int(dFd", "(u.w >> 31) * uint(int(dFd");
        let (mut with, mut without) = (random::machine(), random::machine());
        assert_eq!(with.run(&whole(&muted)), without.run(&fragment(&muted)), "seed {seed}");
        assert_eq!(with.buffers, without.buffers, "seed {seed}");
        borrowing += u32::from(with.records[0].states.iter().any(|at| !at.borrowed.is_empty()));
    }
    assert!(borrowing > 10, "{borrowing}");
}
