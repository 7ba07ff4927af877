//! From a draw's vertices to primitives that are ready to rasterize.

mod assembly;
mod bounds;
mod clip;
mod depth_rule;
mod fit;
mod planes;
mod primitive;
mod setup;
mod shapes;
mod stage;
mod vertices;

pub use bounds::PixelBounds;
pub use clip::Projection;
pub use depth_rule::DepthRule;
pub use primitive::{Edge, Placed, Primitive, SUBPIXEL_BITS};
pub use setup::{Setup, SetupConfig, SetupCounters};
pub use stage::{Geometry, GeometryConfig, GeometryCounters, Triangles, VertexWork};
