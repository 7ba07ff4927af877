//! What flows through the GPU, and the context of each pass in flight.

mod address;
pub mod bins;
mod color_write;
mod depth_placement;
mod draw_plan;
mod draw_state;
pub mod geometry;
pub mod in_flight;
mod message;
pub mod screen;

pub use address::{Addresses, Surface, stored_grid, stored_texel_bytes};
pub use color_write::ColorWrite;
pub use depth_placement::{DepthPlacement, Reason, ShaderEffects, When};
pub use draw_plan::{DrawPlan, find_output};
pub use draw_state::DrawState;
pub use message::{BinEnd, Message, TileMessage, TileQuads, Token, WarpMessage, look_ahead};
