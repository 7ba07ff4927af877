//! Random structured shaders give the values that their syntax trees do.

mod generate;
mod reference;
mod syntax;

use std::process::Command;

use fragsim_shader::ir::{BufferSource, DiscardKind};
use fragsim_shader::*;
use fragsim_trace::Shader;

use crate::harness::*;

pub fn source(seed: u32) -> String {
    generate::shader(seed).to_string()
}

/// A shader that takes a derivative wherever it logs a value, so also in divergent flow.
pub fn source_with_stray_derivatives(seed: u32) -> String {
    source(seed).replace("* 31u + ", "* 31u + uint(int(dFdx(low(a + words.y)))) + ")
}

/// A machine for those shaders: each lane knows its number, and has a word of the log.
pub fn machine() -> Machine {
    let mut machine = Machine::new();
    (0..).zip(&mut machine.lanes).for_each(|(index, lane)| lane.1[3] = index);
    machine.buffers.insert(BufferSource::Storage(slot(0, 0)), vec![0; LANES]);
    machine
}

fn check(seed: u32, rewrite: impl Fn(Shader) -> Shader) {
    let tree = generate::shader(seed);
    let shader = rewrite(fragment_module(&tree.to_string()));
    let (machine, log) = (machine(), BufferSource::Storage(slot(0, 0)));
    let (expected, expected_log) = reference::run(&tree, machine.lanes.iter().map(|lane| lane.1));
    let check_on = |mut machine: Machine, program: &ir::Program| {
        let found =
            machine.run(program).into_iter().map(|outcome| outcome.map(|outcome| outcome.words));
        let setting = (machine.options.simd, machine.warp_lanes, machine.batch_lanes);
        let agrees = found.eq(expected.iter().copied()) && machine.buffers[&log] == expected_log;
        assert!(agrees, "seed {seed} at {setting:?}\n{tree}\n{program}");
    };

    let program = build(&shader, &CompileOptions::default());
    for simd in simd_levels() {
        for warp_lanes in (2..=7).map(|power| 1 << power) {
            for batch_lanes in (2..=8).map(|power| 1 << power).filter(|&lanes| lanes >= warp_lanes)
            {
                let options = ExecuteOptions { simd, ..machine.options };
                check_on(Machine { options, warp_lanes, batch_lanes, ..machine.clone() }, &program);
            }
        }
    }
    for (unroll_instructions, predicate_instructions, kill) in [
        (0, 0, DiscardKind::Terminate),
        (0, 7, DiscardKind::Deferred),
        (40, 1000, DiscardKind::Terminate),
        (4096, 7, DiscardKind::Demote),
    ] {
        let options = CompileOptions {
            unroll_instructions,
            predicate_instructions,
            kill,
            ..Default::default()
        };
        check_on(machine.clone(), &build(&shader, &options));
    }
}

#[test]
fn random_shaders_match_the_reference() {
    (0..60).for_each(|seed| check(seed, |shader| shader));
}

#[test]
#[ignore = "needs spirv-opt"]
fn random_shaders_match_the_reference_after_spirv_opt() {
    let file = format!("{}/optimised.spv", env!("CARGO_TARGET_TMPDIR"));
    for (seed, passes) in (100..200).zip(["-O", "--ssa-rewrite"].into_iter().cycle()) {
        check(seed, |shader| {
            std::fs::write(&file, bytemuck::cast_slice(&shader.spirv)).unwrap();
            let output =
                Command::new("spirv-opt").args([passes, &file, "-o", "-"]).output().unwrap();
            assert!(output.status.success());
            let words = output.stdout.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
            Shader { spirv: words.collect::<Vec<_>>().into(), ..shader }
        });
    }
}

/// A guard that read a register after it was reused, or before it was written, would find what
/// other lanes or batches left there.
#[test]
fn a_lane_is_predicated_off_alike_in_any_batch() {
    let options = CompileOptions { predicate_instructions: 1000, ..Default::default() };
    let mut times_off = 0;
    for seed in 0..60 {
        let program = build(&fragment_module(&source(seed)), &options);
        let runs: Vec<_> =
            program.blocks.iter().map(|block| block.predicated_runs().len()).collect();
        let [small, large] = [4, LANES].map(|batch_lanes| {
            let mut machine = Machine { warp_lanes: 4, batch_lanes, ..machine() };
            machine.run(&program);
            let mut off = vec![0; LANES];
            for (record, off) in machine.records.iter().zip(off.chunks_mut(batch_lanes)) {
                for visit in &record.visits {
                    let active = record.states[visit.state as usize].active;
                    let masks = &record.predicated_off[visit.predicated_off as usize..];
                    for &mask in &masks[..runs[visit.block as usize]] {
                        (mask & active).lanes().for_each(|lane| off[lane] += 1);
                    }
                }
            }
            off
        });
        assert_eq!(small, large, "seed {seed}\n{program}");
        times_off += small.iter().sum::<u32>();
    }
    assert!(times_off > 0);
}
