//! Each warp holds quads of one primitive.

use super::{Packing, Queue, Setting};
use crate::stats::Counter;
use serde::{Deserialize, Serialize};

/// Packs in arrival order, and closes a warp where its primitive ends.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SinglePrimitive {}

impl SinglePrimitive {
    pub(super) const COUNTERS: &[Counter] = &[];

    pub(super) fn build(&self, _setting: Setting) -> impl Packing + use<> {
        Queue::new(false)
    }
}
