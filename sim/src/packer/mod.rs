//! The quad packer, which groups quads into warps.

mod policy;
mod stage;
mod warps;

pub use policy::PackingPolicy;
pub use stage::{Packer, PackerConfig};
pub use warps::PackerCounters;
