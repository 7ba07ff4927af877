//! Orders in which the tile scheduler hands out bins.

use crate::engine::policies;
use crate::work::bins::BinLayout;

policies! {
    /// The order in which bins are handed out.
    pub enum Traversal: fn([u32; 2]) -> dyn BinOrder {
        rows::Rows,
        serpentine::Serpentine,
        morton::Morton,
        hilbert::Hilbert,
    }
}

/// An order of the bins, built for their columns and rows.
pub trait BinOrder {
    /// Bins of lower rank go first.
    fn rank(&self, cell: [u32; 2]) -> u32;
}

impl<Rank: Fn([u32; 2]) -> u32> BinOrder for Rank {
    fn rank(&self, cell: [u32; 2]) -> u32 {
        self(cell)
    }
}

impl Traversal {
    /// The number of every bin, in this order.
    pub(crate) fn order(&self, layout: &BinLayout) -> Vec<u32> {
        let (policy, mut bins) =
            (self.build(layout.counts), Vec::from_iter(0..layout.bins() as u32));
        bins.sort_by_cached_key(|&bin| policy.rank(layout.cell(bin)));
        bins
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(traversal: &str, layout: &BinLayout) -> Vec<u32> {
        let setting = format!("binner.traversal={traversal}");
        let config: crate::units::Config = fragsim_configs::load("simd32", &[&setting]).unwrap();
        config.binner.traversal.order(layout)
    }

    #[test]
    fn each_traversal_has_its_order() {
        let layout = BinLayout::new([64, 32], [16, 16], 256);
        assert_eq!(order("Rows", &layout), [0, 1, 2, 3, 4, 5, 6, 7]);
        assert_eq!(order("Serpentine", &layout), [0, 1, 2, 3, 7, 6, 5, 4]);
        assert_eq!(order("Morton", &layout), [0, 1, 4, 5, 2, 3, 6, 7]);
    }

    #[test]
    fn each_step_of_a_hilbert_curve_goes_next_door() {
        let layout = BinLayout::new([512, 512], [16, 16], 256);
        for pair in order("Hilbert", &layout).windows(2) {
            let [[x, y], [next_x, next_y]] = [layout.cell(pair[0]), layout.cell(pair[1])];
            assert_eq!(x.abs_diff(next_x) + y.abs_diff(next_y), 1);
        }
    }
}
