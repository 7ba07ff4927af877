//! Failures, worded for the person who has to fix them.

use fragsim_configs::{PRESETS, Problem, SettingsError};
use fragsim_import::{ImportError, wording};
use std::{fmt::Display, io, path::Path};

/// A failure: its place, where it has one, and its cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// The outcome of anything in this library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// A failure whose message is complete.
    pub fn new(message: impl Display) -> Self {
        Self(message.to_string())
    }

    /// A failure at a place, such as `file:line`.
    pub fn at(place: impl Display, cause: impl Display) -> Self {
        Self(format!("{place}: {cause}"))
    }

    pub(crate) fn unreadable(path: &Path, error: io::Error) -> Self {
        Self::at(path.display(), wording::unreadable(path, &error))
    }

    pub(crate) fn unwritable(path: &Path, error: impl Display) -> Self {
        Self::at(path.display(), format!("cannot write here: {error}"))
    }
}

impl From<ImportError> for Error {
    fn from(error: ImportError) -> Self {
        Self::new(error)
    }
}

impl From<SettingsError> for Error {
    fn from(SettingsError { place, problem }: SettingsError) -> Self {
        let cause = match problem {
            Problem::Ron(error) => wording::ron_cause(&error),
            Problem::UnknownPreset(name) => {
                wording::unknown("preset", &name, PRESETS.iter().map(|preset| preset.name))
            }
            Problem::Unreadable(path, error) => {
                format!("cannot read `{}`: {}", path.display(), wording::unreadable(&path, &error))
            }
            other => other.to_string(),
        };
        Self::at(place, cause)
    }
}
