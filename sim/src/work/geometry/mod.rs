//! From a draw's vertices to primitives that are ready to rasterize.

mod assembly;
mod chunk;
mod clip;
mod depth_rule;
mod edge_test;
mod fetch;
mod fit;
mod planes;
mod primitive;
mod projection;
mod setup_counters;
mod shapes;
mod triangles;
mod vertex_warps;
mod vertices;

pub use assembly::{Assembled, Assembler, Invocation, Triangle, VertexBatch};
pub use chunk::{Chunk, Chunker, Effort, NextChunk, ShadedBatch, ShadedBatches};
pub use clip::{Clipper, Corner, OWN_WEIGHTS};
pub use depth_rule::DepthRule;
pub use edge_test::{cover, inside};
pub use fetch::{LineFinder, Stream, fill_inputs};
pub use fit::{InView, Pieces};
pub use planes::{Plane, Planes};
pub use primitive::{Edge, Placed, Primitive, PrimitiveRef, SUBPIXEL_BITS};
pub use projection::{CUTTING_PLANES, MOST_DEPTH, Projection, Vertex};
pub use setup_counters::SetupCounters;
pub use shapes::{SampleReach, Shape, Shaper, signed_area};
pub use triangles::{Triangles, VertexWork};
pub use vertex_warps::{VertexStop, VertexWarps};
pub use vertices::{HOST_WARP_LANES, Vertices, shade};
