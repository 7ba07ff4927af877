//! SPIR-V to a scalar IR, and its executor on host SIMD.

mod alu;
pub mod ir;
mod lanes;
mod record;
mod registers;
mod vector;

pub use fearless_simd::Level as SimdLevel;
pub use lanes::{BATCH_LANES, LaneMask, Lanes, VECTOR_LANES};
pub use record::{Footprint, LaneState, Record, Visit};
pub use vector::simd_levels;
