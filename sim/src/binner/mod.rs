//! Tiled rendering: a pass's triangles are sorted into bins, and each bin is drawn on chip.

mod layout;
mod stage;
mod tile_memory;

pub use stage::{Binner, BinnerConfig, BinnerCounters};
pub use tile_memory::{TileMemory, TileMemoryCounters};
