//! Depth and stencil: where the tests may run, and the three stages that run them.

mod early;
mod hazard;
mod hiz;
mod late;
mod placement;
mod unit;

pub use early::{EarlyDepth, EarlyDepthConfig, EarlyDepthCounters};
pub use hiz::{HiZ, HiZConfig, HiZCounters};
pub use late::{LateDepth, LateDepthConfig, LateDepthCounters};
pub use placement::{DepthPlacement, Reason, ShaderEffects, When};
pub use unit::{DepthCounters, DepthUnit, Tests};
