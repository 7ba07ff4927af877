//! From triangles to the quads that they cover.

mod coarse;
mod edge_test;
mod fine;

pub use coarse::{CoarseRaster, CoarseRasterConfig, CoarseRasterCounters};
pub use edge_test::{cover, inside};
pub use fine::{FineRaster, FineRasterConfig, FineRasterCounters};
