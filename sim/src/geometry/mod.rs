//! From a draw's vertices to triangles that are ready to rasterize.

mod assembly;
mod clip;
mod primitive;
mod setup;
mod stage;
mod vertices;

pub use clip::Projection;
pub use primitive::{Edge, PixelBounds, Primitive, SUBPIXEL_BITS};
pub use setup::{Setup, SetupConfig, SetupCounters};
pub use stage::{Geometry, GeometryConfig, GeometryCounters, Triangles, VertexWork};
