//! Bins in Hilbert order.

use super::BinOrder;
use serde::{Deserialize, Serialize};

/// Along a Hilbert curve, which never jumps on a square screen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hilbert {}

impl Hilbert {
    pub(super) fn build(&self, [columns, rows]: [u32; 2]) -> impl BinOrder + use<> {
        let levels = columns.max(rows).next_power_of_two().ilog2();
        move |[mut x, mut y]: [u32; 2]| {
            let mut rank = 0;
            for level in (0..levels).rev() {
                let (right, below) = (x >> level & 1, y >> level & 1);
                rank = rank << 2 | right << 1 | right ^ below;
                // The curve's first quarter is mirrored in one diagonal, and its last in the other.
                match (right, below) {
                    (0, 0) => (x, y) = (y, x),
                    (1, 0) => (x, y) = (!y, !x),
                    _ => {}
                }
            }
            rank
        }
    }
}
