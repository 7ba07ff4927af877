//! The hardware, with a file for each unit.

mod config;
pub mod cores;
pub mod front_end;
pub mod partition;

pub use config::Config;
