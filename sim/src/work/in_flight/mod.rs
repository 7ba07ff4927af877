//! What lies between the packer and the end of the ROP. It stays in one place, and the warps that
//! travel are small handles to it.

mod batch;
mod work;

pub use batch::{Batches, Warp, WarpBatch};
pub use work::{Packed, PackedWork, Span};
