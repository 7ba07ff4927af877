//! The memory system: addresses, caches, the shared L2 and DRAM.
//!
//! It holds no data, only tags and timing. A request is answered at once with the time at which it
//! will be done.

mod address;
mod cache;
mod pixel_path;
mod shared;

pub use address::{Addresses, Surface, stored_grid, stored_texel_bytes};
pub use cache::{Cache, CacheConfig, Outcome};
pub use pixel_path::{Access, PixelPath, PixelPathConfig, PixelPathCounters, PixelReadCounters};
pub use shared::{Client, DramConfig, DramCounters, L2Config, L2Counters, Memory};
