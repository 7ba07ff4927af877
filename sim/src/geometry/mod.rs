//! From a draw's vertices to primitives that are ready to rasterize.

mod assembly;
mod bounds;
mod chunk;
mod clip;
mod depth_rule;
mod fetch;
mod fit;
mod lavapipe_planes;
mod planes;
mod primitive;
mod projection;
mod setup;
mod shapes;
mod source;
mod stage;
mod vertices;

pub use bounds::PixelBounds;
pub use depth_rule::DepthRule;
pub use fetch::Stream;
pub use lavapipe_planes::LavapipePlanes;
pub use primitive::{Edge, Placed, Primitive, PrimitiveRef, SUBPIXEL_BITS};
pub use projection::Projection;
pub use setup::{Setup, SetupConfig, SetupCounters};
pub use source::ChunkSource;
pub use stage::{Geometry, GeometryConfig, GeometryCounters, Triangles, VertexWork};
