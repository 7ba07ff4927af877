//! Drives the stepped clock of `fragsim-clock`, which is preloaded into the program.

use crate::session::StepClock;
use std::time::Duration;

/// `None` if the clock is not in the process.
#[cfg(unix)]
pub unsafe fn start(step: Duration) -> Option<StepClock> {
    let process = libloading::os::unix::Library::this();
    let start = process.get::<extern "C" fn(i64)>(b"fragsim_start_clock").ok()?;
    start(step.as_nanos().try_into().ok()?);
    process.get::<StepClock>(b"fragsim_step_clock").ok().map(|step| *step)
}

#[cfg(not(unix))]
pub unsafe fn start(_: Duration) -> Option<StepClock> {
    None
}
