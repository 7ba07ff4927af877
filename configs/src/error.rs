//! Why settings were refused, and where.

use std::path::PathBuf;

/// A fault in a config file or an overlay.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct SettingsError {
    /// `file:line:column`, or the `--set` argument.
    pub place: String,
    /// What is wrong there.
    pub problem: Problem,
}

/// A cause, kept as data so that the command can word it like those of other inputs.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// Malformed text, or a name or value that the config's type does not take.
    #[error(transparent)]
    Ron(#[from] ron::Error),
    /// A name that is neither a preset nor a file.
    #[error("unknown preset `{0}`")]
    UnknownPreset(String),
    /// A file that could not be read.
    #[error("cannot read `{}`: {}", .0.display(), .1)]
    Unreadable(PathBuf, std::io::Error),
    /// A file that builds on itself.
    #[error("the chain of `base` files comes back to `{}`", .0.display())]
    Cycle(PathBuf),
    /// An overlay of the wrong shape.
    #[error("expected PATH=VALUE, such as `core.warp_width=8`")]
    MalformedOverlay,
}

impl SettingsError {
    pub(crate) fn new(place: &str, problem: impl Into<Problem>) -> Self {
        Self { place: place.into(), problem: problem.into() }
    }
}
