//! The units that serve the whole chip, from a draw to the primitives of each partition.

mod binner;
mod chunk_source;
mod command;
mod geometry;
mod setup;

pub use binner::{Binner, BinnerConfig, BinnerCounters};
pub use chunk_source::ChunkSource;
pub use command::{CommandConfig, CommandProcessor, StartDraw};
pub use geometry::{Geometry, GeometryConfig, GeometryCounters, Triangles, VertexWork};
pub use setup::{Setup, SetupConfig, SetupCounters};
