//! The stages of a partition.

pub mod backend;
mod coarse_raster;
mod early_depth;
mod fine_raster;
pub mod hidden_surface;
pub mod hiz;
mod late_depth;
mod merger;
pub mod packer;
pub mod rop;
mod tile_memory;

pub use coarse_raster::{CoarseRaster, CoarseRasterConfig, CoarseRasterCounters};
pub use early_depth::{EarlyDepth, EarlyDepthConfig, EarlyDepthCounters};
pub use fine_raster::{FineRaster, FineRasterConfig, FineRasterCounters};
pub use late_depth::{LateDepth, LateDepthConfig, LateDepthCounters};
pub use merger::{Merger, MergerConfig, MergerCounters};
pub use tile_memory::{TileMemory, TileMemoryCounters};
