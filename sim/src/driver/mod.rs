//! What a driver does before the GPU starts: compile, bind, place the depth test, and find what
//! waits for what.

pub mod binding;
mod compiler;
mod picture;
mod resources;
pub mod schedule;
pub mod transfer;

pub use compiler::{Compiler, ShaderCode};
pub use picture::Picture;
pub use resources::Resources;
