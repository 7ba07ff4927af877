//! What a driver does before the GPU starts: compile, bind, place the depth test, and find what
//! waits for what.

mod attachments;
pub mod binding;
mod compiled_frame;
mod compiler;
mod dependencies;
mod picture;
mod placement;
mod plan;
mod resources;
pub mod schedule;
pub mod transfer;

pub use attachments::{needed_depth, store_attachments};
pub use compiled_frame::CompiledFrame;
pub use compiler::Compiler;
pub use dependencies::{geometry_waits, has_stores};
pub use picture::Picture;
pub use placement::place_tests;
pub use plan::plan_draw;
pub use resources::Resources;
