//! Runs the recorded program.

use super::Job;
use crate::{Error, Result, measure};
use fragsim_recorder::Channel;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, thread, time::Duration};

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Chooses Zink, even beside another vendor's OpenGL, and keeps its work in the program's order.
const ZINK_VARIABLES: [(&str, &str); 5] = [
    ("MESA_LOADER_DRIVER_OVERRIDE", "zink"),
    ("__GLX_VENDOR_LIBRARY_NAME", "mesa"),
    ("GALLIUM_THREAD", "0"),
    // On a software device Zink would bake the values of uniforms into its shaders.
    ("ZINK_INLINE_UNIFORMS", "false"),
    // Its cache would mix shaders made for the whole device with those for what the layer offers.
    ("MESA_SHADER_CACHE_DISABLE", "true"),
];

/// Makes Zink accept a software Vulkan device, and refuse any other.
const SOFTWARE_VARIABLE: &str = "LIBGL_ALWAYS_SOFTWARE";

/// There is no exit status if the program was interrupted.
pub fn run(job: &Job, channel: &Channel, interrupted: &AtomicBool) -> Result<Option<ExitStatus>> {
    let mut command = Command::new(&job.program);
    command.args(&job.arguments).envs(channel.environment());
    if job.is_opengl {
        command.envs(ZINK_VARIABLES);
        if std::env::var_os(SOFTWARE_VARIABLE).is_none() && !measure::has_hardware_device() {
            command.env(SOFTWARE_VARIABLE, "1");
        }
    }
    let failed = |error: io::Error| {
        let cause = match error.kind() {
            io::ErrorKind::NotFound => "there is no such program".into(),
            _ => format!("cannot run this: {error}"),
        };
        Error::at(job.program.display(), cause)
    };
    let mut child = command.spawn().map_err(failed)?;
    loop {
        let status = child.try_wait().map_err(failed)?;
        if interrupted.load(Ordering::Relaxed) {
            return child.kill().and_then(|()| child.wait()).map(|_| None).map_err(failed);
        }
        if status.is_some() {
            return Ok(status);
        }
        thread::sleep(POLL_INTERVAL);
    }
}
