//! GLSL source: its file names, includes and error messages.

use super::glslang::{self, Rules};
use super::macros::{Macros, directive, without_comments};
use super::{Context, Language, Stage, webgl};
use crate::{Assets, ImportError, assets, limits};
use std::collections::HashSet;
use std::path::Path;

/// glslang spends most of a small run declaring the built-in functions of the shader's version,
/// and 4.30 has under half as many. Later versions only add names and types, so a shader that
/// compiles as 4.30 means the same there. These extensions are the additions in common use.
/// GLSL ES 3.00 is tried as 4.30 too. The functions are declared again for relaxed rules, so the
/// quick attempt is always relaxed, and a run in any mix of these languages pays once.
const QUICK_VERSION: &str = "#version 430
#extension GL_ARB_derivative_control : enable
#extension GL_ARB_enhanced_layouts : enable
#extension GL_EXT_shader_integer_mix : enable";

pub fn compile(
    path: &Path,
    source: &str,
    stage: Stage,
    context: &Context,
) -> Result<(Vec<u32>, Language), ImportError> {
    let name = &path.display().to_string();
    let (head, version, body) = split_at_version(source).ok_or_else(|| {
        ImportError::new(
            format!("{name}:1"),
            "a GLSL shader must start with `#version 450`, `#version 300 es` or the like",
        )
    })?;
    let uncommented = version.split('/').next().unwrap_or_default();
    let words: Vec<_> = directive(uncommented).unwrap_or_default().split_whitespace().collect();
    let language = if words == ["version", "300", "es"] { Language::WebGl } else { Language::Glsl };
    let (assets, defines) = (context.assets, context.defines_for(language));
    let preamble: String =
        defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    let mut macros = macros_of(path, source, assets);
    macros.learn(&preamble);
    let macro_bytes = macros.made_in(source, 0).map_err(|cause| ImportError::new(name, cause))?;
    let compile_as = |version: &str, rules, preamble: &str| {
        // Neither of these lines may come before `#version`, as the preamble does.
        let includes_on = "#extension GL_GOOGLE_include_directive : enable";
        let numbering =
            format!("#line {} \"{}\"", head.matches('\n').count() + 2, name.replace('"', "'"));
        let text = format!("{head}{version}\n{includes_on}\n{numbering}\n{body}\n");
        let mut includes = Includes {
            assets,
            texts: String::new(),
            count: 0,
            macros: &macros,
            macro_bytes,
            included_once: HashSet::new(),
            failure: None,
        };
        let compiled = glslang::compile(
            stage,
            rules,
            name,
            source,
            &text,
            preamble,
            &mut |included, from, depth| {
                // The compiler leaves the outermost file nameless.
                includes.open(included, if from.is_empty() { name } else { from }, depth)
            },
        );
        (compiled, includes)
    };
    let quick = match *words.get(1..).unwrap_or_default() {
        ["300", "es"] => Some((Rules::WebGl, format!("#define GL_ES 1\n{preamble}"))),
        ["430" | "440" | "450" | "460"] | ["430" | "440" | "450" | "460", "core"] => {
            Some((Rules::LooseUniforms, preamble.clone()))
        }
        _ => None,
    };
    if let Some((rules, preamble)) = quick
        && let (Ok(words), includes) = compile_as(QUICK_VERSION, rules, &preamble)
        && ![body, &preamble, &includes.texts].iter().any(|text| text.contains("__VERSION__"))
        && (rules == Rules::WebGl || !has_gathered_uniforms(&words))
    {
        return Ok((words, language));
    }
    let (compiled, includes) = match language {
        // glslang makes SPIR-V of no earlier version of GLSL ES.
        Language::WebGl => compile_as("#version 310 es", Rules::WebGl, &preamble),
        _ => compile_as(version, Rules::Vulkan, &preamble),
    };
    compiled.map(|words| (words, language)).map_err(|log| {
        let error = first_error(&log, name);
        ImportError { cause: includes.failure.unwrap_or(error.cause), ..error }
    })
}

/// Whether a module holds a block that glslang makes for what Vulkan's rules forbid.
fn has_gathered_uniforms(words: &[u32]) -> bool {
    let bytes = String::from_utf8_lossy(bytemuck::cast_slice(words));
    [webgl::LOOSE_BLOCK, "gl_AtomicCounterBlock"].iter().any(|name| bytes.contains(name))
}

/// The comments before `#version`, the rest of that line, and the text after it.
fn split_at_version(source: &str) -> Option<(&str, &str, &str)> {
    let mut rest = source.trim_start();
    while let Some(end) = match rest.get(..2) {
        Some("//") => Some("\n"),
        Some("/*") => Some("*/"),
        _ => None,
    } {
        rest = rest[2..].split_once(end)?.1.trim_start();
    }
    let (line, body) = rest.split_once('\n').unwrap_or((rest, ""));
    let head = &source[..source.len() - rest.len()];
    directive(line)?.starts_with("version").then(|| (head, line.trim(), body))
}

/// The macros of a shader, with those of every file that it might include.
fn macros_of(path: &Path, source: &str, assets: &Assets) -> Macros {
    let (mut macros, mut seen, mut bytes) = (Macros::default(), HashSet::new(), 0);
    let mut waiting = vec![(path.to_owned(), source.to_owned())];
    while let Some((from, text)) = waiting.pop() {
        macros.learn(&text);
        let text = without_comments(&text);
        let lines = text.lines().filter_map(|line| directive(line)?.strip_prefix("include"));
        for name in lines.filter_map(|line| line.split(['"', '<', '>']).nth(1)) {
            let path = assets::beside(&from, name);
            // The compiler reports a file that it needs and cannot have.
            if seen.len() < limits::INCLUDES
                && bytes <= limits::SHADER_BYTES
                && let Ok(text) = assets.text(&path, limits::SHADER_BYTES)
                && seen.insert(text.clone())
            {
                bytes += text.len() as u64;
                waiting.push((path, text));
            }
        }
    }
    macros
}

struct Includes<'a> {
    assets: &'a Assets,
    /// All that has been included so far.
    texts: String,
    count: usize,
    macros: &'a Macros,
    /// What they have made so far.
    macro_bytes: u64,
    /// The texts with `#pragma once`, which glslang ignores. Many paths can name one file.
    included_once: HashSet<String>,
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
        let is_once = |line: &str| line.split_whitespace().take(2).eq(["pragma", "once"]);
        if text.lines().filter_map(directive).any(is_once)
            && !self.included_once.insert(text.clone())
        {
            return Ok(String::new());
        }
        self.texts += &text;
        self.count += 1;
        if self.texts.len() as u64 > SHADER_BYTES || self.count > INCLUDES {
            return Err(format!(
                "a shader is limited to {INCLUDES} includes and {} MiB",
                SHADER_BYTES >> 20
            ));
        }
        self.macro_bytes = self.macros.made_in(&text, self.macro_bytes)?;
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
