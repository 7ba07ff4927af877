//! Neighbouring quads share a core, and so its texture cache.

use super::{CoreLoads, Dispatching, NextWarp};
use crate::engine::{PowerOfTwo, Within};
use crate::units::cores::Core;
use crate::units::front_end::pattern::{Interleaving, Pattern};
use crate::units::partition::PartitionBuilder;
use serde::{Deserialize, Serialize};

/// The core that owns the warp's part of the screen, in a diagonal pattern, unless that core is
/// overloaded. The one with the fewest warps then takes the rest of the 16×16 tile.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScreenTiles {
    /// The width and height of those parts, in pixels.
    pub tile_side: PowerOfTwo<16, 4096>,
    /// A core is overloaded if it holds this many lanes more than twice those of the idlest.
    pub slack_lanes: Within<0, { 1 << 24 }>,
}

impl Default for ScreenTiles {
    fn default() -> Self {
        Self { tile_side: PowerOfTwo::new(32), slack_lanes: Within::new(256) }
    }
}

impl ScreenTiles {
    pub(super) fn build(&self, partition: &mut PartitionBuilder) -> impl Dispatching + use<> {
        Owners {
            pattern: Pattern::Diagonal(Default::default()).build(partition.cores.len() as u32),
            side_shift: self.tile_side.get().ilog2(),
            partitions: partition.config().partitions() as u32,
            slack_warps: (self.slack_lanes.get() / partition.config().core.warp_width.get())
                as usize,
        }
    }
}

struct Owners {
    pattern: Box<dyn Interleaving>,
    side_shift: u32,
    partitions: u32,
    slack_warps: usize,
}

impl Dispatching for Owners {
    fn pick(&self, warp: NextWarp, loads: &CoreLoads) -> usize {
        if warp.continues_tile && loads.cores[loads.last].has_room() {
            return loads.last;
        }
        let [column, row] = warp.tile.corner.map(|at| u32::from(at) >> self.side_shift);
        // A partition has only some of the tiles of a row, which must still reach all its cores.
        let owner = self.pattern.owner([column / self.partitions, row]) as usize;
        let excess = loads.cores[owner].held().saturating_sub(self.slack_warps);
        if excess == 0 {
            return owner;
        }
        let idlest = loads.next_with_fewest(Core::held);
        if 2 * loads.cores[idlest].held() < excess { idlest } else { owner }
    }
}
