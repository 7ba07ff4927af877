//! Tells the turns of loops apart. All lanes of a batch that are in a loop are in the same turn.

use crate::ir::{BlockId, Program};

/// For each block that starts a loop, the block after the loop's last; otherwise zero.
pub(super) fn loop_ends(program: &Program) -> Vec<BlockId> {
    let mut ends = vec![0; program.blocks.len()];
    for (at, block) in (0..).zip(&program.blocks) {
        for header in block.exit.targets(at).filter(|&target| target <= at) {
            ends[header as usize] = at + 1;
        }
    }
    ends
}

/// The key outside all loops.
const OUTERMOST: u64 = 1;

/// Follows the visits of a batch.
#[derive(Clone, Debug)]
pub(super) struct Turns {
    loop_ends: Vec<BlockId>,
    /// The first block and the key of each loop around the present block.
    open: Vec<(BlockId, u64)>,
}

impl Turns {
    pub fn new(program: &Program) -> Self {
        Self { loop_ends: loop_ends(program), open: Vec::new() }
    }

    pub fn restart(&mut self) {
        self.open.clear();
    }

    /// Takes the next visit, and returns a hash of the turn that each loop around it is in.
    pub fn enter(&mut self, block: BlockId) -> u64 {
        let ends = &self.loop_ends;
        while self
            .open
            .pop_if(|(first, _)| !(*first..ends[*first as usize]).contains(&block))
            .is_some()
        {}
        let innermost = self.open.last().copied();
        let key = innermost.map_or(OUTERMOST, |(_, key)| key);
        if ends[block as usize] == 0 {
            return key;
        }
        let repeats = self.open.pop_if(|(first, _)| *first == block).is_some();
        let key = scramble(if repeats { key } else { !key });
        self.open.push((block, key));
        key
    }
}

/// One step of the SplitMix64 generator.
fn scramble(key: u64) -> u64 {
    let key = key.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let key = (key ^ key >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let key = (key ^ key >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    key ^ key >> 31
}
