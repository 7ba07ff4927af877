//! The render backend: Hi-Z, the two depth tests and the ROP of one partition. They use the same
//! pixels, so they are the stages of one unit, and always tick in that order.

mod hazards;
mod pixel_path;

pub use hazards::Hazards;
pub use pixel_path::{Access, PixelPath, PixelPathConfig, PixelPathCounters, PixelReadCounters};

use crate::engine::{CounterTables, declare_counters};
use crate::units::Config;

/// What the stages of a render backend share.
pub struct Backend {
    pub hazards: Hazards,
    pub pixel_path: PixelPath,
}

impl Backend {
    pub fn new(config: &Config, tables: &mut CounterTables) -> Self {
        Self { hazards: Hazards::default(), pixel_path: PixelPath::new(config, tables) }
    }
}

declare_counters! {
    pub struct DepthCounters {
        "" {
            /// What an occlusion query around the draws would count. Low-resolution Z lowers it, and
            /// so is off in a pass that has a query.
            samples_passed: u64 = "samples",
        }
    }
}
