//! The Vulkan layer that records frames for fragsim.
//!
//! The crate is built twice over. As a shared library it runs inside the recorded program; as a
//! Rust library it gives `fragsim record` the [`Channel`] through which the two talk.
//!
//! A frame passes through the folders in this order:
//!
//! 1. `layer` intercepts Vulkan's calls, and holds all the `unsafe` code.
//! 2. `program` mirrors the program's objects and command buffers, in every frame.
//! 3. `translate` turns each submitted batch of a wanted frame into steps of the trace model, and
//!    says which contents they need. `layer` has the GPU copy those out around the batch.
//! 4. `assemble` joins steps and contents into a [`Frame`](fragsim_trace::Frame).
//!
//! `schedule` orders batches as the queues run them, and `session` numbers and writes the frames.

mod assemble;
mod channel;
#[expect(unsafe_code, unsafe_op_in_unsafe_fn, reason = "Vulkan is a C interface")]
mod layer;
mod program;
mod schedule;
mod selection;
mod session;
mod snapshot;
mod translate;

pub use channel::{Channel, Event, FrameEnd, FrameSummary, Request};
pub use selection::Selection;

/// A value, or the feature that keeps the trace model from holding it.
type Supported<T = ()> = Result<T, String>;

/// Refuses the first of these features that is in use.
fn refuse<const N: usize>(features: [(bool, &str); N]) -> Supported {
    features.into_iter().find(|&(is_used, _)| is_used).map_or(Ok(()), |(_, name)| Err(name.into()))
}
