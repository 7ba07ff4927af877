//! The dispatcher, which executes a partition's warps and launches them on its cores.

mod attribute_setup;
mod interpolate;
pub mod policy;
mod shading;
mod stage;

pub use attribute_setup::{AttributeSetup, AttributeSetupConfig, AttributeSetupCounters};
pub use interpolate::Interpolator;
pub use shading::{Shading, ShadingCounters};
pub use stage::Dispatcher;
