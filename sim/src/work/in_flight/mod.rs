//! What lies between a partition's packer and the end of its ROP. It stays in one place, and the
//! warps that travel are small handles to it.

mod batch;
mod work;

pub use batch::{Batches, Warp, WarpBatch};
pub use work::{Packed, PackedWork, Span};

/// The arenas of one partition. Whoever holds a warp is the only user of what it names.
#[derive(Default)]
pub struct InFlight {
    pub packed: PackedWork,
    pub batches: Batches,
}
