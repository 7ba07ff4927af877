//! The depth and stencil test before shading.

mod stage;
mod waiting;

pub use stage::{EarlyDepth, EarlyDepthConfig};
pub use waiting::{WaitingTiles, WaitingWork};
