//! Quad and subgroup operations against plain loops over each warp.

use fragsim_shader::Executable;

use crate::harness::*;

/// A lane inside `if (u.w % 3 != 0)`, and its warp.
struct Lane<'a> {
    index: usize,
    /// Each lane's `u.x`, if it is active.
    warp: &'a [Option<u32>],
}

impl Lane<'_> {
    fn at(&self, index: usize) -> u32 {
        self.warp.get(index).copied().flatten().unwrap_or(0)
    }

    fn among(&self, is_included: impl Fn(usize) -> bool) -> impl Iterator<Item = u32> {
        (0..self.warp.len())
            .filter(move |&index| is_included(index))
            .filter_map(|index| self.warp[index])
    }

    fn all(&self) -> impl Iterator<Item = u32> {
        self.among(|_| true)
    }

    fn mask(&self, holds: impl Fn(usize) -> bool) -> u128 {
        (0..self.warp.len()).map(|index| u128::from(holds(index)) << index).sum()
    }

    /// The lanes whose value is odd.
    fn odd(&self) -> u128 {
        self.mask(|index| self.at(index) % 2 == 1)
    }
}

fn words(mask: u128) -> [u32; 4] {
    [0, 32, 64, 96].map(|shift| (mask >> shift) as u32)
}

fn sum(values: impl Iterator<Item = u32>) -> u32 {
    values.fold(0, u32::wrapping_add)
}

fn program(body: &str) -> fragsim_shader::ir::Program {
    let extensions =
        ["vote", "ballot", "shuffle", "shuffle_relative", "arithmetic", "clustered", "quad"]
            .map(|name| format!("#extension GL_KHR_shader_subgroup_{name} : require\n"));
    fragment(&format!("{} void main() {{ {body} }}", extensions.concat()))
}

#[test]
fn operations_see_the_active_lanes_of_their_own_warp() {
    type Case = (&'static str, fn(&Lane) -> [u32; 4]);
    let cases: [Case; 12] = [
        (
            "gl_SubgroupSize, gl_SubgroupInvocationID, subgroupElect(), subgroupBroadcastFirst(x)",
            |l| {
                let is_first = l.among(|index| index < l.index).count() == 0;
                [l.warp.len() as u32, l.index as u32, is_first.into(), l.all().next().unwrap()]
            },
        ),
        (
            "subgroupAny(x % 16 == 0), subgroupAll(x % 16 != 0), subgroupAllEqual(x % 16 == 0), subgroupAllEqual(uintBitsToFloat(x << 31))",
            |l| {
                let count = l.all().filter(|x| x % 16 == 0).count();
                [count > 0, count == 0, count == 0 || count == l.all().count(), true].map(u32::from)
            },
        ),
        ("odd", |l| words(l.odd())),
        ("gl_SubgroupLtMask ^ gl_SubgroupEqMask", |l| words(l.mask(|index| index <= l.index))),
        ("gl_SubgroupGeMask", |l| words(l.mask(|index| index >= l.index))),
        ("gl_SubgroupGtMask | gl_SubgroupLeMask & odd", |l| {
            words(l.mask(|index| index > l.index) | l.odd())
        }),
        (
            "subgroupBallotBitCount(odd), subgroupBallotInclusiveBitCount(odd), subgroupBallotExclusiveBitCount(odd), subgroupInverseBallot(odd)",
            |l| {
                let below = |end| (l.odd() & l.mask(|index| index < end)).count_ones();
                [below(128), below(l.index + 1), below(l.index), l.at(l.index) % 2]
            },
        ),
        (
            "subgroupBallotFindLSB(odd), subgroupBallotFindMSB(odd), subgroupBallotBitExtract(odd, x % gl_SubgroupSize), 0",
            |l| {
                let lowest = if l.odd() == 0 { u32::MAX } else { l.odd().trailing_zeros() };
                let picked = l.at(l.at(l.index) as usize % l.warp.len()) % 2;
                [lowest, l.odd().checked_ilog2().unwrap_or(u32::MAX), picked, 0]
            },
        ),
        (
            "subgroupShuffle(x, x % 40), subgroupShuffleXor(x, 3), subgroupShuffleUp(x, 2), subgroupShuffleDown(x, 1)",
            |l| {
                [l.at(l.index) as usize % 40, l.index ^ 3, l.index.wrapping_sub(2), l.index + 1]
                    .map(|from| l.at(from))
            },
        ),
        (
            "subgroupQuadBroadcast(x, 2), subgroupQuadSwapHorizontal(x), subgroupQuadSwapVertical(x), subgroupQuadSwapDiagonal(x)",
            |l| [l.index & !3 | 2, l.index ^ 1, l.index ^ 2, l.index ^ 3].map(|from| l.at(from)),
        ),
        (
            "subgroupAdd(x), subgroupInclusiveMul(x | 1), subgroupExclusiveMin(x), subgroupClusteredXor(x, 4)",
            |l| {
                [
                    sum(l.all()),
                    l.among(|index| index <= l.index).fold(1, |all, x| all.wrapping_mul(x | 1)),
                    l.among(|index| index < l.index).min().unwrap_or(u32::MAX),
                    l.among(|index| index / 4 == l.index / 4).fold(0, |all, x| all ^ x),
                ]
            },
        ),
        (
            "subgroupExclusiveAdd(float(x % 8)), subgroupMax(int(x)), subgroupMin(float(x % 99)), subgroupAnd(x % 16 != 0)",
            |l| {
                [
                    sum(l.among(|index| index < l.index).map(|x| x % 8)),
                    l.all().max_by_key(|x| x.cast_signed()).unwrap(),
                    l.all().map(|x| x % 99).min().unwrap(),
                    l.all().all(|x| x % 16 != 0).into(),
                ]
            },
        ),
    ];
    for (expression, expected) in cases {
        let program = program(&format!(
            "if (u.w % 3 != 0) {{ uint x = u.x; uvec4 odd = subgroupBallot(x % 2 == 1); words = uvec4({expression}); }}"
        ));
        for warp_lanes in [4, 8, 32, 128] {
            let mut machine = Machine { warp_lanes, ..Machine::new() };
            let outcomes = machine.run(&program);
            for (lanes, outcomes) in
                machine.lanes.chunks(warp_lanes).zip(outcomes.chunks(warp_lanes))
            {
                let warp: Vec<_> =
                    lanes.iter().map(|(_, u)| (u[3] % 3 != 0).then_some(u[0])).collect();
                for (index, outcome) in outcomes.iter().enumerate() {
                    let expected =
                        warp[index].map_or([0; 4], |_| expected(&Lane { index, warp: &warp }));
                    assert_eq!(outcome.unwrap().words, expected, "{expression} in {warp_lanes}");
                }
            }
        }
    }
}

#[test]
fn a_vote_keeps_its_place_among_branches_and_discards() {
    let program = program(
        "words.x = subgroupAdd(1); if (v.x < 0) discard;
         words.y = subgroupAdd(1); if (v.y < 0) words.z = subgroupAdd(1);",
    );
    assert!(Executable::new(program.clone()).runs_alone());
    let mut machine = Machine::new();
    for (outcomes, lanes) in machine.run(&program).chunks(32).zip(machine.lanes.chunks(32)) {
        let kept = || lanes.iter().map(|lane| lane.0).filter(|v| v[0] >= 0.0);
        let inside = kept().filter(|v| v[1] < 0.0).count() as u32;
        let expected =
            kept().map(|v| [32, kept().count() as u32, if v[1] < 0.0 { inside } else { 0 }, 0]);
        assert!(outcomes.iter().flatten().map(|outcome| outcome.words).eq(expected));
    }
}
