//! From shaded warps to the colour attachments.

mod blend;
mod rop;
mod visibility;

pub use rop::{Rop, RopConfig, RopCounters};
pub use visibility::VisibilityCounters;
