//! Bins in Z order.

use super::BinOrder;
use serde::{Deserialize, Serialize};

/// Along a Z curve, which keeps neighbours close in time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Morton {}

impl Morton {
    pub(super) fn build(&self, _counts: [u32; 2]) -> impl BinOrder + use<> {
        let spread =
            |value: u32| (0..16).fold(0, |bits, bit| bits | (value >> bit & 1) << (2 * bit));
        move |[column, row]: [u32; 2]| spread(column) | spread(row) << 1
    }
}
