//! From shaded warps to the colour attachments.

mod blend;
mod paint;
mod stage;
mod visibility;

pub use blend::{Colors, blend, shortcuts};
pub use paint::{Skips, paint, skips};
pub use stage::{Rop, RopConfig, RopCounters};
pub use visibility::{Visibility, VisibilityCounters};
