//! Round-robin, with no regard to the screen.

use super::{CoreLoads, Dispatching, NextWarp};
use crate::units::partition::PartitionBuilder;
use serde::{Deserialize, Serialize};

/// The next core in turn that has room.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NextWithRoom {}

impl NextWithRoom {
    pub(super) fn build(&self, _partition: &mut PartitionBuilder) -> impl Dispatching + use<> {
        self.clone()
    }
}

impl Dispatching for NextWithRoom {
    fn pick(&self, _warp: NextWarp, loads: &CoreLoads) -> usize {
        loads.next_with_room()
    }
}
