//! From shaded warps to the colour attachments.

mod blend;
mod paint;
mod stage;
mod visibility;

pub use blend::{blend, shortcuts};
pub use paint::{Skips, paint, skips};
pub use stage::{Rop, RopConfig};
pub use visibility::{Visibility, VisibilityCounters};
