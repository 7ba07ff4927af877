//! From a draw's vertices to triangles that are ready to rasterize.

mod assembly;
mod bounds;
mod clip;
mod primitive;
mod setup;
mod stage;
mod vertices;

pub use bounds::PixelBounds;
pub use clip::Projection;
pub use primitive::{Edge, Placed, Primitive, SUBPIXEL_BITS};
pub use setup::{Setup, SetupConfig, SetupCounters};
pub use stage::{Geometry, GeometryConfig, GeometryCounters, Triangles, VertexWork};
