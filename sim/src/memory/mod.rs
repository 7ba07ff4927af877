//! The memory system: addresses, caches, the shared L2 and DRAM.
//!
//! It holds no data, only tags and timing. A request is answered at once with the time at which it
//! will be done.

mod cache;
mod l2;

pub use cache::{Cache, CacheConfig, Outcome};
pub use l2::{Client, DramConfig, DramCounters, L2Config, L2Counters, Memory};
