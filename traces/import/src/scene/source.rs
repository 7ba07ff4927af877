//! The text of a scene file with settings written into it, and the places of its parts.

use super::edit::Edit;
use crate::{ImportError, Setting, assets, wording};
use ron::{error::Position, extensions::Extensions, value::RawValue};
use serde::Deserialize;
use std::borrow::Cow;
use std::fmt::Display;
use std::path::{Path, PathBuf};

pub struct Source<'a> {
    path: &'a Path,
    text: Cow<'a, str>,
    /// What led from the file to `text`.
    edits: Vec<Edit>,
    /// In the file.
    line_starts: Vec<usize>,
    /// Bytes of the file that continue a character, and so take no column.
    continuations: Vec<usize>,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path, text: &'a str, settings: &[Setting]) -> Result<Self, ImportError> {
        let later_lines = text.match_indices('\n').map(|(at, _)| at + 1);
        let mut source = Self {
            path,
            text: text.into(),
            edits: Vec::new(),
            line_starts: [0].into_iter().chain(later_lines).collect(),
            continuations: (0..text.len()).filter(|&at| !text.is_char_boundary(at)).collect(),
        };
        for setting in settings {
            let (text, edit) = Edit::apply(&source.text, source.parse_all()?, setting)?;
            source.text = text.into();
            source.edits.push(edit);
        }
        Ok(source)
    }

    /// Parses the whole file.
    pub fn parse_all<'b, T: Deserialize<'b>>(&'b self) -> Result<T, ImportError> {
        self.parse_text(&self.text)
    }

    /// Parses a value that lies in the file.
    pub fn parse<'b, T: Deserialize<'b>>(&self, value: &'b RawValue) -> Result<T, ImportError> {
        self.parse_text(value.get_ron())
    }

    /// Parses a string as a path relative to the file.
    pub fn path(&self, value: &RawValue) -> Result<PathBuf, ImportError> {
        Ok(assets::beside(self.path, &self.parse::<String>(value)?))
    }

    /// Where a value lies, as `file:line:column`, or the setting that wrote it.
    pub fn place(&self, value: &RawValue) -> String {
        self.place_at(offset_in(&self.text, value.trim().get_ron()))
    }

    /// A fault in a value as a whole. It also names the settings that changed parts of it.
    pub fn error(&self, value: &RawValue, cause: impl Display) -> ImportError {
        let text = value.trim().get_ron();
        let start = offset_in(&self.text, text);
        let (mut place, mut range) = (self.place_at(start), start..start + text.len());
        for edit in self.edits.iter().rev() {
            let (Some(start), Some(end)) = (edit.undo(range.start), edit.undo(range.end)) else {
                break;
            };
            if edit.touches(&range) {
                place += &format!(" with {}", edit.place);
            }
            range = start..end;
        }
        ImportError::new(place, cause)
    }

    fn parse_text<'b, T: Deserialize<'b>>(&self, part: &'b str) -> Result<T, ImportError> {
        dialect().from_str(part).map_err(|error| {
            // The span starts at the last token read. That is the culprit only if it was refused.
            let refused = matches!(
                error.code,
                ron::Error::NoSuchStructField { .. } | ron::Error::NoSuchEnumVariant { .. }
            );
            let position = if refused { error.span.start } else { error.span.end };
            let offset = offset_in(&self.text, part) + offset_of(part, position);
            ImportError::new(self.place_at(offset), wording::ron_cause(&error.code))
        })
    }

    fn place_at(&self, mut offset: usize) -> String {
        for edit in self.edits.iter().rev() {
            match edit.undo(offset) {
                Some(before) => offset = before,
                None => return edit.place.clone(),
            }
        }
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let characters_before = |end| end - self.continuations.partition_point(|&at| at < end);
        let column = characters_before(offset) - characters_before(self.line_starts[line - 1]) + 1;
        format!("{}:{line}:{column}", self.path.display())
    }
}

/// RON with no `Some`.
pub fn dialect() -> ron::Options {
    ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME)
}

/// Where `part`, which is a slice of `text`, starts in it.
pub fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

fn offset_of(text: &str, Position { line, col }: Position) -> usize {
    let line_start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
    let column = text[line_start..].char_indices().nth(col - 1);
    column.map_or(text.len(), |(at, _)| line_start + at)
}
