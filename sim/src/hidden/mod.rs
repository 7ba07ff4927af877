//! What cuts shading after the early test: hidden-surface removal and quad-fragment merging.

mod low_resolution_z;
mod merger;
mod removal;
mod tags;

pub use low_resolution_z::LowResolutionZ;
pub use merger::{Merger, MergerConfig, MergerCounters};
pub use removal::{HiddenSurface, HiddenSurfaceConfig, HiddenSurfaceCounters, Method};
