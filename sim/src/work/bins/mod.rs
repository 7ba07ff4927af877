//! What a binner makes of a pass: the bins, their lists, and low-resolution Z.

mod layout;
mod low_resolution_z;

pub use layout::{Layout, Traversal};
pub use low_resolution_z::LowResolutionZ;
