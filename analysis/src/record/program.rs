//! Runs the recorded program.

use super::Job;
use crate::{Error, Result, measure};
use fragsim_recorder::Channel;
use std::ffi::OsString;
use std::process::{Child, Command, ExitStatus};
use std::{io, time::Duration};

static CLOCK: &[u8] = fragsim_embed::shared_library!(fragsim_clock);

pub const POLL_INTERVAL: Duration = Duration::from_millis(10);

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

/// A running program. Dropping it ends all of its processes.
pub struct Program {
    child: Child,
    mark: OsString,
}

impl Program {
    pub fn start(job: &Job, channel: &Channel) -> Result<Self> {
        let mut command = Command::new(&job.program);
        command.args(&job.arguments).envs(channel.environment());
        if job.is_opengl {
            command.envs(ZINK_VARIABLES);
            if std::env::var_os(SOFTWARE_VARIABLE).is_none() && !measure::has_hardware_device() {
                command.env(SOFTWARE_VARIABLE, "1");
            }
        }
        if job.clock_step.is_some() {
            command.envs([channel.preload_clock(CLOCK).map_err(super::no_folder)?]);
        }
        let child = command.spawn().map_err(|error| {
            let cause = match error.kind() {
                io::ErrorKind::NotFound => "there is no such program".into(),
                _ => format!("cannot run this: {error}"),
            };
            Error::at(job.program.display(), cause)
        })?;
        Ok(Self { child, mark: channel.mark() })
    }

    /// `None` while it runs.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        #[cfg(unix)]
        super::processes::end_all(self.status().is_none().then(|| self.child.id()), &self.mark);
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
