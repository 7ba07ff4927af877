//! Why an import failed, and where.

use std::fmt::Display;

/// A fault in an input file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct ImportError {
    /// The file, with the line and column where they are known: `scene.ron:12:9`.
    pub place: String,
    /// What is wrong there.
    pub cause: String,
}

impl ImportError {
    /// The fault `cause`, at `place`.
    pub fn new(place: impl Display, cause: impl Display) -> Self {
        Self { place: place.to_string(), cause: cause.to_string() }
    }
}

impl From<fragsim_trace::FrameError> for ImportError {
    fn from(error: fragsim_trace::FrameError) -> Self {
        Self { place: error.place, cause: error.cause }
    }
}
