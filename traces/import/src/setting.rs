//! A change to a trace, as given by `--set trace.PATH=VALUE`.

use crate::{ImportError, scene::dialect, wording};
use ron::value::RawValue;
use std::fmt::Display;

/// One `PATH=VALUE`, which is what follows `trace.` in the argument.
#[derive(Clone, Debug)]
pub struct Setting<'a> {
    /// The whole argument, for messages.
    pub place: String,
    /// Never empty.
    pub path: Vec<&'a str>,
    /// Exactly one RON value.
    pub value: &'a str,
}

impl<'a> Setting<'a> {
    /// Whether this can stand between the dots of a path.
    pub fn is_key(key: &str) -> bool {
        key == "*" || !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '_')
    }

    /// Reads `PATH=VALUE`.
    pub fn parse(text: &'a str) -> Result<Self, ImportError> {
        let (path, value) = text.split_once('=').unwrap_or_default();
        let path = path.trim().split('.').collect();
        let setting = Self { place: format!("--set trace.{text}"), path, value };
        if !setting.path.iter().all(|key| Self::is_key(key)) || value.trim().is_empty() {
            return Err(setting.error("expected PATH=VALUE, such as `trace.target.samples=4`"));
        }
        match RawValue::from_ron(value) {
            Ok(value) => Ok(Self { value: value.trim().get_ron(), ..setting }),
            Err(_) if value.ends_with(char::is_alphanumeric) && !value.contains(['"', '(']) => {
                Err(setting.error("expected one value; text goes in double quotes"))
            }
            Err(error) => Err(setting.error(wording::ron_cause(&error.code))),
        }
    }

    /// The value, as a `T`.
    pub fn read<T: serde::de::DeserializeOwned>(&self) -> Result<T, ImportError> {
        dialect().from_str(self.value).map_err(|error| self.error(wording::ron_cause(&error.code)))
    }

    /// A fault in this setting.
    pub fn error(&self, cause: impl Display) -> ImportError {
        ImportError::new(&self.place, cause)
    }
}
