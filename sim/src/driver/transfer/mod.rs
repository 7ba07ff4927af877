//! Copies, blits and clears, which run alone at the speed of memory.

mod blit;
mod texels;
mod traffic;

pub use blit::{Texels, convert, stretch};
pub use texels::{apply_transfer, resolve};
pub use traffic::{resolve_traffic, transfer_traffic};
