//! Simulated time, and the links and wake-ups that join stages.
//!
//! A stage never works out when to wake. Each check that fails (no message yet, no room, still
//! busy) sets the stage's waker for the first cycle at which it might succeed.

mod error;
mod event_queue;
mod link;
mod policy;
mod prefetch;
mod quantity;
mod server;
mod signal;
mod time;

pub use error::{ConfigError, SimError};
pub use event_queue::{EventQueue, Waker};
pub use link::{Link, LinkConfig, Payload, Slot, Ticket};
pub(crate) use policy::policies;
pub use prefetch::prefetch;
pub use quantity::{Count, Cycles, Delay, Factor, PowerOfTwo, Rate, Within};
pub use server::{Activity, Server};
pub use signal::Signal;
pub use time::{Cycle, Interval, Throttle, Time};
