//! The quad packer, which groups quads into warps.

pub mod policy;
mod stage;
mod warps;

pub use stage::{Packer, PackerConfig};
pub use warps::{Closing, PackerCounters, Warps};

use warps::{Cutter, Shape};
