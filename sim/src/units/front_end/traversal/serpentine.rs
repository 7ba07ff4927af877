//! Bins back and forth.

use super::BinOrder;
use serde::{Deserialize, Serialize};

/// Row by row, every other one from the right.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Serpentine {}

impl Serpentine {
    pub(super) fn build(&self, [columns, _]: [u32; 2]) -> impl BinOrder + use<> {
        move |[column, row]: [u32; 2]| {
            row * columns + if row % 2 == 0 { column } else { columns - 1 - column }
        }
    }
}
