//! Hidden-surface removal, which cuts shading after the early test.

mod stage;
mod tags;

pub use stage::{HiddenSurface, HiddenSurfaceConfig, HiddenSurfaceCounters, Method};
pub use tags::Tags;
