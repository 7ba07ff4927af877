//! Plain options for the settings that choose how a model is shown.

use fragsim::{Error, Result};
use std::path::Path;

#[derive(clap::Args)]
pub struct ViewArguments {
    /// The size of a scene's or model's picture, in pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = size)]
    size: Option<[u32; 2]>,
    /// See a model from this multiple of the usual distance
    #[arg(long, value_name = "FACTOR")]
    distance: Option<f64>,
    /// Shade a model with this GLSL, GLSL ES, WGSL or SPIR-V file
    #[arg(long, value_name = "FILE")]
    fragment: Option<String>,
    /// Give a uniform of that shader a value, such as time=2 or tint=1,0.5,0; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = uniform)]
    uniform: Vec<String>,
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let sides = text.split_once(['x', 'X', '×']);
    let sides = sides.and_then(|(width, height)| Some([width.parse().ok()?, height.parse().ok()?]));
    sides.ok_or("expected two whole numbers, as in 1920x1080")
}

fn uniform(text: &str) -> Result<String, &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, as in time=2")?;
    Ok(format!("trace.uniforms={{{:?}: [{value}]}}", name.trim()))
}

impl ViewArguments {
    /// The same, as `--set` takes it, for the trace at `path`.
    pub fn settings(&self, path: &Path) -> Result<Vec<String>> {
        let distance = self.distance.map(|factor| format!("trace.distance={factor}"));
        let fragment = self.fragment.as_ref().map(|file| format!("trace.fragment={file:?}"));
        let mut settings = Vec::from_iter(distance.into_iter().chain(fragment));
        settings.extend(self.uniform.iter().cloned());
        if !settings.is_empty() && !fragsim_import::is_model(path) {
            let cause = "--distance, --fragment and --uniform are for models (.gltf, .glb, .obj, .ply); \
                         in any trace, `--set trace.edit.shaders=…` replaces a shader";
            return Err(Error::at(path.display(), cause));
        }
        let sides = ["width", "height"].into_iter().zip(self.size.into_iter().flatten());
        settings.extend(sides.map(|(side, pixels)| format!("trace.target.{side}={pixels}")));
        Ok(settings)
    }
}
