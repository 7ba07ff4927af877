//! Costs a shader for the cores of one config.

mod contention;
mod machine;
mod rates;
mod segments;

pub use contention::idle_times;
pub use machine::{MachineBlock, Step, lower};
pub use rates::Rates;
pub use segments::schedule;
