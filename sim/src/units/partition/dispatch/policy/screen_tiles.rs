//! Neighbouring quads share a core, and so its texture cache.

use super::{CoreLoads, Dispatching, NextWarp};
use crate::engine::PowerOfTwo;
use crate::units::cores::Core;
use crate::units::front_end::pattern::{Interleaving, Pattern};
use crate::units::partition::PartitionBuilder;
use serde::{Deserialize, Serialize};

/// The core that owns the warp's tile of the screen, in a diagonal pattern. While that is full and
/// another has under half as many warps, the one with the fewest takes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScreenTiles {
    /// The width and height of those tiles, in pixels.
    pub tile_side: PowerOfTwo<16, 4096>,
}

impl Default for ScreenTiles {
    fn default() -> Self {
        Self { tile_side: PowerOfTwo::new(32) }
    }
}

impl ScreenTiles {
    pub(super) fn build(&self, partition: &mut PartitionBuilder) -> impl Dispatching + use<> {
        Owners {
            pattern: Pattern::Diagonal(Default::default()).build(partition.cores.len() as u32),
            side_shift: self.tile_side.get().ilog2(),
            partitions: partition.config().partitions() as u32,
        }
    }
}

struct Owners {
    pattern: Box<dyn Interleaving>,
    side_shift: u32,
    partitions: u32,
}

impl Dispatching for Owners {
    fn pick(&self, warp: NextWarp, loads: &CoreLoads) -> usize {
        let [column, row] = warp.tile.corner.map(|at| u32::from(at) >> self.side_shift);
        // A partition has only some of the tiles of a row, which must still reach all its cores.
        let owner = self.pattern.owner([column / self.partitions, row]) as usize;
        if loads.cores[owner].has_room() {
            return owner;
        }
        let idlest = loads.next_with_fewest(Core::held);
        if 2 * loads.cores[idlest].held() < loads.cores[owner].held() { idlest } else { owner }
    }
}
