//! Builds the graph of units from a config, and runs frames on it.

mod frame;
mod pass;
mod pipeline;

pub use frame::{CompiledFrame, FrameResult, Options, simulate};
pub use pass::{DrawResult, Gpu, PassResult, Shared};
pub use pipeline::{Pipeline, STAGES, agenda, depth_finished, stage_counters};
