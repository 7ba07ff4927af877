//! The memory system: ports, caches, the shared L2 and DRAM.
//!
//! It holds no data, only tags and timing. A request is answered at the end of its cycle, with the
//! time at which it will be done.

mod cache;
mod dram;
mod l2;
mod port;

pub use cache::{Cache, CacheConfig, Outcome, lines_holding};
pub use dram::{Dram, DramConfig, DramCounters};
pub use l2::{L2Config, L2Counters, Memory};
pub use port::{Arbiter, MemoryPort};
