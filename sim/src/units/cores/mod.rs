//! The shader cores. A warp is executed first, and the path that it took is then played against a
//! scheduler, its pipes, the reconvergence stack, the derivative crossbar and the texture unit.

mod attribute_setup;
mod config;
mod crossbar;
mod dispatch;
mod findings;
mod interpolate;
mod path;
mod reconvergence;
mod resident;
mod scheduler;
pub mod scheduling;
mod shading;
mod texture_unit;

pub use attribute_setup::{AttributeSetup, AttributeSetupConfig, AttributeSetupCounters};
pub use config::{CoreConfig, Dealing};
pub use crossbar::{CrossbarConfig, CrossbarCounters, Divergence};
pub use dispatch::Cores;
pub use findings::{DerivativeWarning, Distributions, Findings, HistogramTally};
pub use interpolate::Interpolator;
pub use path::{BlockLanes, LaneCounters, Path, PredicatedOff, Walk};
pub use reconvergence::{
    HelperPolicy, KillMode, ReconvergenceConfig, ReconvergenceCounters, Scheme, StackConfig,
    reconvergence_points,
};
pub use resident::{Job, Resident};
pub use scheduler::{CoreCounters, Counts, Ledger, Scheduler, Units};
pub use shading::{Shading, ShadingCounters};
pub use texture_unit::{Lookup, TextureConfig, TextureCounters, TextureUnit};
