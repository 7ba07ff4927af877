//! What a binner makes of a pass: the bins, their lists, and low-resolution Z.

mod layout;
mod lists;
mod low_resolution_z;

pub use layout::BinLayout;
pub use lists::{BinEntry, BinJob, BinLists, BinRound, BinSlot, RecordLines, wrap_line};
pub use low_resolution_z::LowResolutionZ;
