//! Buffers and private memory.

use crate::harness::*;
use fragsim_shader::ir::*;
use std::collections::BTreeSet;
use std::sync::Arc;

fn straight(inputs: Vec<Vec<u32>>, code: &[Instruction], result: u32) -> Job {
    Job::new(program(inputs.len() as u32, [block(code, Exit::Return)], &[r(result)]), inputs)
}

fn stored_words(job: &Job) -> Vec<u32> {
    job.memory[0].as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
}

#[test]
fn loads_read_their_view_and_leave_each_line_once() {
    let mut random = Random::new(5);
    let contents: Vec<_> = (0..202).map(|_| random.bits()).collect();
    for (warp_lanes, line_bytes) in [(4, 32), (8, 256), (32, 64), (128, 128)] {
        let offset = |lane| if lane < 48 { 796 } else { 4 * random.below(230) };
        let mut offsets: Vec<_> = (0..256).map(offset).collect();
        offsets[200] = u32::MAX - 3;
        let load = instruction(Op::Load(0), &[0], &[r(0)]);
        let mut job = straight(vec![offsets.clone()], &[load], 0).with_buffer(&contents);
        (job.warp_lanes, job.options.line_bytes) = (warp_lanes, line_bytes);
        let warps = job.run_everywhere();
        let word = |&at: &u32| if at < 800 { contents[1 + at as usize / 4] } else { 0 };
        assert_eq!(words(&warps, 0), offsets.iter().map(word).collect::<Vec<_>>());
        for (warp, offsets) in warps.iter().zip(offsets.chunks(warp_lanes)) {
            let inside = offsets.iter().filter(|&&at| at < 800);
            let expected: BTreeSet<_> = inside.map(|at| (4096 + at) / line_bytes).collect();
            let (mut lines, quads, passes) = warp.accesses[0].clone();
            lines.sort();
            assert_eq!(lines, Vec::from_iter(expected));
            assert_eq!([quads, passes], [warp_lanes as u16 / 4; 2]);
        }
        let shared = job.memory[0].clone();
        job.run();
        assert!(Arc::ptr_eq(&shared, &job.memory[0]));
    }
}

#[test]
fn lines_stay_exact_over_very_many_warps() {
    // The second line comes back just as a 16-bit count of warps wraps.
    let offsets = (0..4 * 65_600).map(|lane| if lane / 4 % 65_535 < 2 { 128 } else { 0 }).collect();
    let load = instruction(Op::Load(0), &[0], &[r(0)]);
    let mut job = straight(vec![offsets], &[load], 0).with_buffer(&[0; 64]);
    job.warp_lanes = 4;
    assert!(job.run().iter().all(|warp| warp.accesses[0].0.len() == 1));
}

#[test]
fn stores_go_in_lane_order_and_skip_helpers_and_offsets_outside() {
    let offsets = vec![0, 0, 0, 4, 8, 12, u32::MAX - 3, 4];
    let code =
        [instruction(Op::Store(0), &[], &[r(0), r(1)]), instruction(Op::BufferBytes(0), &[0], &[])];
    let mut job = straight(vec![offsets, (10..18).collect()], &code, 0).with_buffer(&[0; 5]);
    job.helpers = vec![2, 4];
    let original = job.memory[0].clone();
    assert_eq!(words(&job.run(), 0), [12; 6]);
    assert_eq!(stored_words(&job), [0, 11, 17, 0, 0]);
    assert_eq!(*original, [0; 20]);
}

#[test]
fn atomics_return_what_the_lane_before_left() {
    let negative = -2i32 as u32;
    let cases = [
        (AtomicOp::Add, [5, 11, 9, 12]),
        (AtomicOp::SMin, [5, 5, negative, negative]),
        (AtomicOp::SMax, [5, 6, 6, 6]),
        (AtomicOp::UMin, [5, 5, 5, 3]),
        (AtomicOp::UMax, [5, 6, negative, negative]),
        (AtomicOp::And, [5, 4, 4, 0]),
        (AtomicOp::Or, [5, 7, u32::MAX, u32::MAX]),
        (AtomicOp::Xor, [5, 3, !2, !1]),
        (AtomicOp::Exchange, [5, 6, negative, 3]),
        (AtomicOp::CompareExchange, [5, 6, 6, 3]),
    ];
    for (op, sequence) in cases {
        let code = [instruction(Op::Atomic(0, op), &[0], &[int(0), r(0), r(1)])];
        let inputs = vec![vec![6, 100, negative, 3], vec![5, 6, 5, 6]];
        let mut job = straight(inputs, &code, 0).with_buffer(&[0, 5, 0]);
        job.helpers = vec![1];
        assert_eq!(words(&job.run(), 0), sequence[..3], "{op:?}");
        assert_eq!(stored_words(&job), [0, sequence[3], 0], "{op:?}");
    }
}

#[test]
fn private_memory_starts_zeroed_and_ignores_indices_outside() {
    let mut random = Random::new(6);
    let mut indices =
        || (0..512).map(|lane| if lane < 64 { lane / 16 } else { random.below(4) }).collect();
    let inputs: Vec<Vec<u32>> = vec![indices(), indices(), (1..513).collect()];
    let code = [
        instruction(Op::StoreLocal, &[], &[r(0), r(2)]),
        instruction(Op::LoadLocal, &[0], &[r(1)]),
    ];
    let mut job = straight(inputs.clone(), &code, 0);
    job.program.local_words = 3;
    let found = |lane: usize| inputs[0][lane] == inputs[1][lane] && inputs[0][lane] < 3;
    let expected: Vec<_> = (0..512).map(|lane| u32::from(found(lane)) * inputs[2][lane]).collect();
    assert_eq!(words(&job.run_everywhere(), 0), expected);
}
