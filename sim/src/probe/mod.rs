//! Observations of a pass beside its counters. A probe changes no result.

mod maps;
mod profile;

pub use maps::PixelMap;
pub use profile::{LineProfile, ShaderProfile};

use std::ops::Range;

/// What to observe. All is off by default.
#[derive(Clone, Debug, Default)]
pub struct Probe {
    /// Fills each pass's `maps`, and each draw's `pixels`.
    pub maps: bool,
    /// Fills each pass's `shaders`.
    pub profile: bool,
    /// Follows every quad that touches the pixel at this x and y.
    pub pixel: Option<[u32; 2]>,
    /// Records what each stage and scheduler does in these cycles of the frame.
    pub timeline: Option<Range<u64>>,
    /// Samples counters over intervals of this many cycles.
    pub sample_cycles: Option<u64>,
}
