//! A clock that moves by one step for each frame, for `fragsim record --fps`.
//!
//! The shared library is preloaded into the recorded program, where it stands in for the C
//! library's clocks. They run as usual until the Vulkan layer starts the stepping.
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]

#[expect(unsafe_code, unsafe_op_in_unsafe_fn, reason = "it stands in for C functions")]
mod interpose;
mod stepped;
