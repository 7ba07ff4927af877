//! The warps of a bin share a core.

use super::{CoreLoads, Dispatching, NextWarp};
use crate::units::cores::Core;
use crate::units::partition::PartitionBuilder;
use serde::{Deserialize, Serialize};

/// The one with the fewest warps, once for each bin. Without the binner it is `NextWithRoom`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bins {}

impl Bins {
    pub(super) fn build(&self, _partition: &mut PartitionBuilder) -> impl Dispatching + use<> {
        self.clone()
    }
}

impl Dispatching for Bins {
    fn pick(&self, warp: NextWarp, loads: &CoreLoads) -> usize {
        match warp.starts_bin {
            None => loads.next_with_room(),
            Some(true) => loads.next_with_fewest(Core::held),
            Some(false) => loads.last,
        }
    }
}
