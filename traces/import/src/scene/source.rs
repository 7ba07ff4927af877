//! The text of a scene file, and the places of its parts.

use crate::{ImportError, assets, wording};
use ron::{error::Position, extensions::Extensions, value::RawValue};
use serde::Deserialize;
use std::fmt::Display;
use std::path::{Path, PathBuf};

pub struct Source<'a> {
    path: &'a Path,
    text: &'a str,
    line_starts: Vec<usize>,
    /// Bytes that continue a character, and so take no column.
    continuations: Vec<usize>,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> Self {
        let later_lines = text.match_indices('\n').map(|(at, _)| at + 1);
        let continuations = (0..text.len()).filter(|&at| !text.is_char_boundary(at)).collect();
        Self {
            path,
            text,
            line_starts: [0].into_iter().chain(later_lines).collect(),
            continuations,
        }
    }

    /// Parses the whole file.
    pub fn parse_all<T: Deserialize<'a>>(&self) -> Result<T, ImportError> {
        self.parse_text(self.text)
    }

    /// Parses a value that lies in the file.
    pub fn parse<T: Deserialize<'a>>(&self, value: &'a RawValue) -> Result<T, ImportError> {
        self.parse_text(value.get_ron())
    }

    /// Parses a string as a path relative to the file.
    pub fn path(&self, value: &'a RawValue) -> Result<PathBuf, ImportError> {
        Ok(assets::beside(self.path, &self.parse::<String>(value)?))
    }

    /// Where a value lies, as `file:line:column`.
    pub fn place(&self, value: &RawValue) -> String {
        self.place_in(value.trim().get_ron(), Position { line: 1, col: 1 })
    }

    pub fn error(&self, value: &RawValue, cause: impl Display) -> ImportError {
        ImportError::new(self.place(value), cause)
    }

    fn parse_text<T: Deserialize<'a>>(&self, part: &'a str) -> Result<T, ImportError> {
        let options = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
        options.from_str(part).map_err(|error| {
            // The span starts at the last token read. That is the culprit only if it was refused.
            let refused = matches!(
                error.code,
                ron::Error::NoSuchStructField { .. } | ron::Error::NoSuchEnumVariant { .. }
            );
            let position = if refused { error.span.start } else { error.span.end };
            ImportError::new(self.place_in(part, position), wording::ron_cause(&error.code))
        })
    }

    /// The place in the file of a position in `part`, which is a slice of its text.
    fn place_in(&self, part: &str, inside: Position) -> String {
        let offset = part.as_ptr().addr() - self.text.as_ptr().addr();
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let characters_before = |end| end - self.continuations.partition_point(|&at| at < end);
        let indent = match inside.line {
            1 => characters_before(offset) - characters_before(self.line_starts[line - 1]),
            _ => 0,
        };
        format!("{}:{}:{}", self.path.display(), line + inside.line - 1, indent + inside.col)
    }
}
