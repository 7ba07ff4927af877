//! `fragsim info`.

use super::{note, reference::indented};
use fragsim::info::{Info, export_shaders};
use fragsim::table::{self, counted};
use fragsim::trace::{self, Choices, FrameRange, OpenTrace};
use fragsim::{Error, Result};
use fragsim_import::{MODEL_PARAMETERS, Parameter, built_in_scenes, is_model};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A scene file, a model, a recording or a built-in scene; with none, list the built-in scenes
    trace: Option<PathBuf>,
    /// Only frames A up to but not including B, or one frame
    #[arg(long, value_name = "A..B", requires = "trace")]
    frames: Option<FrameRange>,
    /// Change a setting of a scene or model, such as trace.target.samples=4; may be repeated
    #[arg(long, value_name = "trace.PATH=VALUE", requires = "trace", value_parser = setting)]
    set: Vec<String>,
    /// Print JSON, with the passes, draws and shaders of every frame
    #[arg(long, requires = "trace")]
    json: bool,
    /// Write the shaders here, as SPIR-V and with any source that they carry
    #[arg(long, value_name = "DIR", requires = "trace", alias = "out")]
    shaders: Option<PathBuf>,
}

fn setting(text: &str) -> Result<String, &'static str> {
    trace::setting(text)
        .map(String::from)
        .ok_or("only a path that starts with `trace.` applies here")
}

impl Arguments {
    pub fn execute(self) -> Result<String> {
        let Some(path) = self.trace else { return Ok(scenes()) };
        let choices = Choices { settings: self.set, frames: self.frames, ..Choices::default() };
        let trace = OpenTrace::new(&path, &choices)?;
        trace.frames.warnings.iter().for_each(|line| note(line));
        if !trace.replay.edits.is_empty() {
            return Err(Error::at("--set", "info shows a trace before any edit, as edits name it"));
        }
        let info = Info::of(&trace)?;
        if let Some(out) = &self.shaders {
            let shaders = counted(export_shaders(&trace, out)? as f64, "shader");
            note(&format!("Wrote {shaders} in {}.", out.display()));
        }
        if self.json {
            return info.to_json();
        }
        let scene = built_in_scenes().find(|scene| path.as_os_str() == scene.name);
        let of_file = if is_model(&path) { MODEL_PARAMETERS } else { &[] };
        Ok(format!("{info}{}", parameters(scene.map_or(of_file, |scene| scene.parameters))))
    }
}

fn scenes() -> String {
    let rows = built_in_scenes().map(|scene| vec![scene.name.into(), scene.description.into()]);
    let list = table::aligned("<<", &Vec::from_iter(rows)).join("\n");
    format!("{list}\n\n`fragsim info NAME` shows one of these scenes, and its parameters.\n")
}

fn parameters(parameters: &[Parameter]) -> String {
    let entry = |Parameter { name, default, range, meaning }: &Parameter| {
        let range = range.map(|[low, high]| format!(" (from {low} to {high})")).unwrap_or_default();
        format!("trace.{name}={default}{range}\n{}\n", indented(meaning))
    };
    match String::from_iter(parameters.iter().map(entry)) {
        entries if entries.is_empty() => entries,
        entries => format!("\nParameters for --set, with their defaults:\n{entries}"),
    }
}
