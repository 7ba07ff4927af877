//! From shaded warps to the colour attachments.

mod blend;
mod color_write;
mod paint;
mod rop;
mod visibility;

pub use color_write::ColorWrite;
pub use rop::{Rop, RopConfig, RopCounters};
pub use visibility::VisibilityCounters;
