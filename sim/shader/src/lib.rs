//! SPIR-V to a scalar IR, and its executor on host SIMD.

mod alu;
mod checker;
mod compile;
mod divergence;
mod execute;
mod footprint;
pub mod ir;
mod lanes;
mod record;
mod registers;
mod texture;
mod vector;

pub use checker::{
    DerivativeChecker, DerivativeOperation, DerivativeReport, DerivativeScope, DerivativeWarning,
};
pub use compile::{CompileError, CompileOptions, compile};
pub use execute::{
    Batch, Bindings, BufferView, Executable, ExecuteOptions, Executor, Quantity, Runaway, Sighting,
    Watch,
};
pub use fearless_simd::Level as SimdLevel;
pub use lanes::{BATCH_LANES, LaneMask, Lanes, VECTOR_LANES};
pub use record::{Footprint, LaneState, Record, Termination, Visit};
pub use texture::{FilterRules, Texels, Texture, TextureBinding, decode_field};
pub use vector::simd_levels;
