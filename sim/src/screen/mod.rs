//! The screen as the pipeline sees it: tiles, coverage, and the buffers that a pass draws into.

mod aligned;
mod channel;
mod color_buffer;
mod coverage;
mod depth_buffer;
mod drawn;
mod runs;
mod tile;
mod vectors;

pub use aligned::Aligned;
pub use channel::{saturate, saturate_signed};
pub use color_buffer::ColorBuffer;
pub use coverage::{Coverage, EACH_SAMPLE, MAX_SAMPLES, sample_offset, sample_positions};
pub use depth_buffer::{DepthBuffer, DepthPrecision, DepthRange, Side};
pub use drawn::Drawn;
pub use runs::{
    Groups, Run, add_word_at, bits_at, lanes_of_word, occupied_groups, runs, set_bits, word_at,
    words_of,
};
pub use tile::*;
pub use vectors::{store_at, vector_at};
