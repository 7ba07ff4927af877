//! Why a recording cannot be read or written.

use std::path::{Path, PathBuf};

/// A fault, and the file that has it.
#[derive(Debug, thiserror::Error)]
#[error("{}: {}{cause}", path.display(), frame.map(|n| format!("frame {n}: ")).unwrap_or_default())]
pub struct Error {
    /// The recording.
    pub path: PathBuf,
    /// The number of the frame at fault, if it is one frame's.
    pub frame: Option<u32>,
    /// What is wrong.
    pub cause: Cause,
}

/// What is wrong with a recording.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    /// The system could not read or write it.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// It does not start as a recording does.
    #[error("this is not an .ftrace recording")]
    NotARecording,
    /// A later fragsim wrote it.
    #[error(
        "the recording has format version {0}, and this fragsim reads up to version {known}; \
         it needs a newer fragsim",
        known = crate::VERSION
    )]
    Newer(u32),
    /// It was cut short, and nothing is left.
    #[error("the recording is truncated: it ends before its first frame is complete")]
    Truncated,
    /// Its bytes are not those that were written.
    #[error("the recording is damaged at byte {at}: {how}")]
    Damaged {
        /// Where the damaged part starts.
        at: u64,
        /// What gave it away.
        how: &'static str,
    },
    /// It breaks a rule of the format, or passes a limit.
    #[error("{0}")]
    Invalid(String),
}

impl Cause {
    pub(crate) fn at(self, path: &Path, frame: Option<u32>) -> Error {
        Error { path: path.into(), frame, cause: self }
    }
}

/// Refuses more than `limit` bytes of `what`.
pub(crate) fn check_size(what: &str, bytes: u64, limit: u64) -> Result<(), Cause> {
    if bytes > limit {
        return Err(Cause::Invalid(format!("{bytes} bytes of {what} pass the limit of {limit}")));
    }
    Ok(())
}
