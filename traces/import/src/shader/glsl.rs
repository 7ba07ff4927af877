//! GLSL source: its file names, includes and error messages.

use super::{Stage, glslang};
use crate::{Assets, ImportError, assets, limits};
use std::path::Path;

pub fn compile(
    path: &Path,
    source: &str,
    stage: Stage,
    defines: &[(&str, &str)],
    assets: &Assets,
) -> Result<Vec<u32>, ImportError> {
    let name = path.display().to_string();
    let source = named_source(&name, source)?;
    let preamble: String =
        defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    let mut includes = Includes { assets, bytes: source.len() as u64, count: 0, failure: None };
    // The compiler leaves the outermost file nameless.
    let mut include = |included: &str, from: &str, depth| {
        includes.open(included, if from.is_empty() { &name } else { from }, depth)
    };
    let compiled = glslang::compile(stage, &name, &source, &preamble, &mut include);
    compiled.map_err(|log| {
        let mut error = first_error(&log, &name);
        error.cause = includes.failure.unwrap_or(error.cause);
        error
    })
}

/// Turns includes on and names the file. Both must follow `#version`, so neither can go in the
/// preamble.
fn named_source(name: &str, source: &str) -> Result<String, ImportError> {
    let mut end = 0;
    for (index, line) in source.split_inclusive('\n').enumerate() {
        end += line.len();
        let directive = line.trim_start().strip_prefix('#');
        if directive.is_some_and(|directive| directive.trim_start().starts_with("version")) {
            let (head, body) = source.split_at(end);
            let (head, name, next_line) = (head.trim_end(), name.replace('"', "'"), index + 2);
            let includes = "#extension GL_GOOGLE_include_directive : enable";
            return Ok(format!("{head}\n{includes}\n#line {next_line} \"{name}\"\n{body}\n"));
        }
    }
    Err(ImportError::new(
        format!("{name}:1"),
        "a GLSL shader must start with `#version 450` or the like",
    ))
}

struct Includes<'a> {
    assets: &'a Assets,
    bytes: u64,
    count: usize,
    /// The compiler's own message gives only the place.
    failure: Option<String>,
}

impl Includes<'_> {
    /// The path and text of the file that `from` includes as `name`.
    fn open(&mut self, name: &str, from: &str, depth: usize) -> Option<(String, String)> {
        if self.failure.is_some() {
            return None;
        }
        let path = assets::beside(Path::new(from), name);
        match self.read(&path, depth) {
            Ok(text) => return Some((path.display().to_string(), text)),
            Err(cause) => self.failure = Some(format!("cannot include `{name}`: {cause}")),
        }
        None
    }

    fn read(&mut self, path: &Path, depth: usize) -> Result<String, String> {
        use limits::{INCLUDE_DEPTH, INCLUDES, SHADER_BYTES};
        if depth > INCLUDE_DEPTH {
            return Err(format!(
                "includes nest deeper than {INCLUDE_DEPTH}; does a file include itself?"
            ));
        }
        let text = self.assets.text(path, SHADER_BYTES)?;
        self.bytes += text.len() as u64;
        self.count += 1;
        if self.bytes > SHADER_BYTES || self.count > INCLUDES {
            return Err(format!(
                "a shader is limited to {INCLUDES} includes and {} MiB",
                SHADER_BYTES >> 20
            ));
        }
        Ok(text)
    }
}

/// Picks the first line of the form `ERROR: file:line: cause` from the compiler's log.
fn first_error(log: &str, name: &str) -> ImportError {
    let mut errors = log.lines().filter_map(|line| line.strip_prefix("ERROR: "));
    let error = errors.next().unwrap_or(log).trim();
    let placed = error.match_indices(": ").find_map(|(at, _)| {
        let (file, line) = error[..at].rsplit_once(':')?;
        Some((file, line.parse::<u32>().ok()?, &error[at + 2..]))
    });
    let Some((file, line, cause)) = placed else { return ImportError::new(name, error) };
    let cause = cause.trim_start_matches("'' :").split_whitespace().collect::<Vec<_>>().join(" ");
    let cause = cause.replacen("' : ", "': ", 1);
    // Text with no name is numbered: 0 is the file up to `#version`, and -1 the preamble.
    match file {
        "-1" => ImportError::new(name, format!("in the draw's defines: {cause}")),
        "0" => ImportError::new(format!("{name}:{line}"), cause),
        _ => ImportError::new(format!("{file}:{line}"), cause),
    }
}
