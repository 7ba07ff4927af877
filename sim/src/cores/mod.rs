//! The shader cores. A warp is executed first, and the path that it took is then played against a
//! scheduler, its pipes, the reconvergence stack, the derivative crossbar and the texture unit.

mod attribute_setup;
mod config;
mod contention;
mod crossbar;
mod dispatch;
mod findings;
mod interpolate;
mod machine;
mod path;
mod rates;
mod reconvergence;
mod resident;
mod scheduler;
mod scheduling;
mod segments;
mod shading;
mod texture_unit;

pub use attribute_setup::{AttributeSetupConfig, AttributeSetupCounters};
pub use config::CoreConfig;
pub use crossbar::{CrossbarConfig, CrossbarCounters, Divergence};
pub use dispatch::Cores;
pub use findings::{DerivativeWarning, Distributions, Findings};
pub use path::{BlockLanes, LaneCounters, Path};
pub use reconvergence::{KillMode, ReconvergenceConfig, ReconvergenceCounters};
pub use scheduler::CoreCounters;
pub use scheduling::SchedulingPolicy;
pub use segments::{BlockCost, Schedule};
pub use shading::ShadingCounters;
pub use texture_unit::{TextureConfig, TextureCounters};
