//! Whole rows of tiles.

use super::Interleaving;
use serde::{Deserialize, Serialize};

/// Owners take whole rows of tiles in turn.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stripes {}

impl Stripes {
    pub(super) fn build(&self, owners: u32) -> impl Interleaving + use<> {
        move |[_, row]: [u32; 2]| row % owners
    }
}
