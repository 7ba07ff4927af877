//! Each warp holds quads of one primitive.

use super::{Packing, Queue};
use crate::engine::CounterTables;
use serde::{Deserialize, Serialize};

/// Packs in arrival order, and closes a warp where its primitive ends.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SinglePrimitive {}

impl SinglePrimitive {
    pub(super) fn build(&self, _tables: &mut CounterTables) -> impl Packing + use<> {
        Queue::new(false)
    }
}
