//! The `fragsim` library and command: runs, tables and charts.

mod error;
pub mod measure;
pub mod output;
pub mod picture;
pub mod suite;
pub mod table;

pub use error::{Error, Result};
