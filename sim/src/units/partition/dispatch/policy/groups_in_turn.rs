//! Warps that were packed together share a core.

use super::{CoreLoads, Dispatching, NextWarp};
use crate::units::cores::Core;
use crate::units::partition::PartitionBuilder;
use serde::{Deserialize, Serialize};

/// The next in turn of those with the shortest queues, once for all warps that the packer
/// closed together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GroupsInTurn {}

impl GroupsInTurn {
    pub(super) fn build(&self, _partition: &mut PartitionBuilder) -> impl Dispatching + use<> {
        self.clone()
    }
}

impl Dispatching for GroupsInTurn {
    fn pick(&self, warp: NextWarp, loads: &CoreLoads) -> usize {
        if warp.follows_sibling { loads.last } else { loads.next_with_fewest(Core::queued) }
    }
}
