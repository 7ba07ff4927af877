//! The stages of a partition, which owns some of the screen: its depth, hazards, order and colour.

pub mod backend;
mod config;
mod registry;

pub use coarse_raster::CoarseRasterConfig;
pub use config::PartitionConfig;
pub use fine_raster::FineRasterConfig;
pub use late_depth::LateDepthConfig;
pub use merger::MergerConfig;
pub use registry::{PartitionBuilder, Registered, Stage, StageEntry, add_partition};

use registry::stages;

// In pipeline order. A stage with a config section of its own names its type after a colon.
stages! {
    bin_reader::BinReader,
    coarse_raster::CoarseRaster,
    low_resolution_z::LowResolutionZTest,
    hiz::HiZ,
    fine_raster::FineRaster,
    early_depth::EarlyDepth,
    hidden_surface::HiddenSurface,
    merger::Merger,
    packer::Packer,
    dispatch::Dispatcher,
    late_depth::LateDepth,
    rop::Rop,
    tile_memory::TileMemory,
}
