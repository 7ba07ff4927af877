//! A dominator tree that grows as blocks are added in structured order.

use super::BlockId;

#[derive(Clone, Copy, Default)]
struct Entry {
    parent: BlockId,
    /// A further ancestor, spaced as in a skew-binary list so that searches take logarithmic time.
    skip: BlockId,
    depth: usize,
}

#[derive(Default)]
pub struct Dominators(Vec<Entry>);

impl Dominators {
    /// Adds the next block. Back edges change nothing, since loops have one entry.
    pub fn push(&mut self, predecessors: &[BlockId]) {
        if self.0.is_empty() {
            return self.0.push(Entry::default());
        }
        let forward = predecessors.iter().copied().filter(|&from| from < self.0.len());
        let parent = forward.reduce(|a, b| self.common(a, b)).unwrap_or(0);
        let near = self.0[parent];
        let far = self.0[near.skip];
        let is_even = near.depth - far.depth == far.depth - self.0[far.skip].depth;
        let skip = if is_even { far.skip } else { parent };
        self.0.push(Entry { parent, skip, depth: near.depth + 1 });
    }

    pub fn truncate(&mut self, blocks: usize) {
        self.0.truncate(blocks);
    }

    /// The nearest dominator of `block` that `accept` takes. It must take all further ones too.
    fn nearest(&self, mut block: BlockId, accept: impl Fn(BlockId) -> bool) -> BlockId {
        while !accept(block) {
            let entry = self.0[block];
            block = if accept(entry.skip) { entry.parent } else { entry.skip };
        }
        block
    }

    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.nearest(below, |block| block <= above) == above
    }

    /// The nearest block that dominates both.
    pub fn common(&self, a: BlockId, b: BlockId) -> BlockId {
        self.nearest(a, |block| self.dominates(block, b))
    }
}
