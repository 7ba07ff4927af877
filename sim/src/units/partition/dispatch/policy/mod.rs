//! Rules for which core takes a fragment warp. Within a core, the schedulers take turns.

use crate::engine::policies;
use crate::units::cores::Core;
use crate::units::partition::PartitionBuilder;
use crate::work::screen::Tile;

policies! {
    /// Which of a partition's cores takes a fragment warp.
    pub enum DispatchPolicy: fn(&mut PartitionBuilder) -> dyn Dispatching {
        screen_tiles::ScreenTiles,
        next_with_room::NextWithRoom,
        groups_in_turn::GroupsInTurn,
        bins::Bins,
    }
}

/// The warp that is to be dispatched.
#[derive(Clone, Copy)]
pub struct NextWarp {
    /// The tile of its first quad.
    pub tile: Tile,
    /// Whether the warp before it started in the same tile.
    pub continues_tile: bool,
    /// Whether the packer closed it together with the warp before it.
    pub follows_sibling: bool,
    /// Whether it is the first of its bin, or `None` in immediate mode.
    pub starts_bin: Option<bool>,
}

/// A partition's cores, as a policy sees them.
pub struct CoreLoads<'a> {
    pub cores: &'a [Core],
    /// The core that took the last warp.
    pub last: usize,
}

impl CoreLoads<'_> {
    /// Every core, from the one after the last.
    #[inline(always)]
    pub fn in_turn(&self) -> impl Iterator<Item = usize> {
        (self.last + 1..self.cores.len()).chain(0..self.last + 1)
    }

    /// The first core in turn that has room, or else any.
    #[inline(always)]
    pub fn next_with_room(&self) -> usize {
        self.in_turn().find(|&core| self.cores[core].has_room()).unwrap_or(self.last)
    }

    /// The first core in turn of those with the fewest `warps`.
    #[inline(always)]
    pub fn next_with_fewest(&self, warps: impl Fn(&Core) -> usize) -> usize {
        let (mut best, mut fewest) = (0, usize::MAX);
        for core in self.in_turn() {
            let count = warps(&self.cores[core]);
            if count < fewest {
                (best, fewest) = (core, count);
            }
            if count == 0 {
                break;
            }
        }
        best
    }
}

/// One dispatcher's rule.
pub trait Dispatching {
    /// The core for a warp. If that has no room, the warp waits, and the policy is asked again
    /// once any warp has ended.
    fn pick(&self, warp: NextWarp, loads: &CoreLoads) -> usize;
}
