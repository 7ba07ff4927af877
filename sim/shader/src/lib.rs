//! SPIR-V to a scalar IR, and its executor on host SIMD.

pub mod ir;
mod lanes;
mod record;

pub use lanes::{BATCH_LANES, LaneMask, Lanes, VECTOR_LANES};
pub use record::{Footprint, LaneState, Record, Visit};
