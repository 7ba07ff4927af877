//! Bins in reading order.

use super::BinOrder;
use serde::{Deserialize, Serialize};

/// Row by row, each from the left.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rows {}

impl Rows {
    pub(super) fn build(&self, [columns, _]: [u32; 2]) -> impl BinOrder + use<> {
        move |[column, row]: [u32; 2]| row * columns + column
    }
}
