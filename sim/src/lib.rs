//! A cycle-approximate model of a GPU's fragment stage.
//!
//! [`CompiledFrame::new`] compiles a frame's shaders for a [`Config`], and [`simulate`] replays the
//! frame and returns its picture and the [`Stats`] of each pass and draw. The crate does no I/O.
//!
//! `pipeline.rs` wires the stages, whose folders are, in order: `geometry`, `binner`, `raster`,
//! `depth`, `hidden`, `packer`, `cores` and `output`. `engine` holds time and links, `in_flight`
//! the warps and their quads, `screen` tiles and buffers, `memory` the caches, `binding` what shaders
//! read, `transfer` copies and resolves, `stats` the counters, and `probe` what observes a run.

mod binding;
mod binner;
mod command;
mod config;
mod cores;
mod depth;
mod draw_plan;
mod draw_state;
mod engine;
mod error;
mod frame;
mod geometry;
mod hidden;
mod in_flight;
mod memory;
mod message;
mod output;
mod packer;
mod pass;
mod picture;
mod pipeline;
mod prefetch;
mod probe;
mod raster;
mod resources;
mod screen;
mod shader_code;
mod stats;
mod transfer;

pub use config::Config;
pub use cores::{DerivativeWarning, Distributions};
pub use depth::{DepthPlacement, Reason, When};
pub use error::{ConfigError, SimError};
pub use fragsim_shader::{SimdLevel, simd_levels};
pub use frame::{CompiledFrame, FrameResult, Options, simulate};
pub use pass::{DrawResult, PassResult};
pub use picture::Picture;
pub use probe::{
    Fate, Invocation, LaneTrace, LineProfile, PixelMap, Probe, QuadTrace, QuadValues, Role,
    Samples, Scalar, Series, ShaderProfile, Stretch, Track,
};
pub use stats::{Counter, Kind, Limiter, Stats, Value, counters};
