//! Simulated time, and the links and wake-ups that join stages.
//!
//! A stage never works out when to wake. Each check that fails (no message yet, no room, still
//! busy) sets the stage's alarm for the first cycle at which it might succeed.

mod agenda;
mod link;
mod policy;
mod quantity;
mod server;
mod signal;
mod time;

pub use agenda::{Agenda, Alarm};
pub use link::{Link, LinkConfig, Load, Slot, Ticket};
pub(crate) use policy::policies;
pub use quantity::{Count, Cycles, Delay, PowerOfTwo, Rate, Within};
pub use server::{Activity, Server};
pub use signal::Signal;
pub use time::{Cycle, Throttle, Time};
