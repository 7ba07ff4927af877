//! What the depth stages and the ROP of a partition share.

mod hazards;
mod pixel_path;

pub use hazards::Hazards;
pub use pixel_path::{Access, PixelPath, PixelPathConfig, PixelPathCounters, PixelReadCounters};
