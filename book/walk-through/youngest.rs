//! The newest warp goes first.

use super::{Candidate, Scheduling};
use crate::engine::{CounterTables, Cycle};
use serde::{Deserialize, Serialize};

/// Issues the youngest ready warp.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Youngest {}

impl Youngest {
    pub(super) fn build(&self, _tables: &mut CounterTables) -> impl Scheduling + use<> {
        self.clone()
    }
}

impl Scheduling for Youngest {
    fn pick(&mut self, now: Cycle, warps: &[Candidate]) -> Option<usize> {
        warps.iter().rposition(|warp| warp.ready_at <= now)
    }
}
