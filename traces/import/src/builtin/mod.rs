//! Scenes and shaders that need no files.

mod camera;
mod demo;

pub use camera::Bounds;

use crate::{Assets, ImportError, Mesh, Stage, limits, scene, setting::Setting};
use fragsim_trace::Trace;
use std::path::Path;

type Build = fn(&[Setting]) -> Result<Trace, ImportError>;

const SCENES: [(&str, Build); 1] = [("demo", demo::build)];

pub fn names() -> impl Iterator<Item = &'static str> {
    SCENES.iter().map(|scene| scene.0)
}

/// The built-in scene called `name`, if there is one.
pub fn scene(name: &Path, settings: &[Setting]) -> Option<Result<Trace, ImportError>> {
    SCENES.iter().find(|scene| name == Path::new(scene.0)).map(|scene| scene.1(settings))
}

/// A scene that shows one model with the built-in shaders.
pub fn model_scene(path: &Path, settings: &[Setting]) -> Result<Trace, ImportError> {
    let disk = Assets::default();
    let bytes = disk.bytes(path, limits::ASSET_FILE_BYTES);
    let mesh = Mesh::parse(path, &bytes.map_err(|cause| ImportError::new(path.display(), cause))?)?;
    let scene = r#"(
        target: (width: 960, height: 540),
        draws: [(name: "model", mesh: "model", depth: (test: Less, write: true))],
    )"#;
    scene::build(path, scene, &disk.with_mesh(path.with_file_name("model"), mesh), settings)
}

/// The name and source of the shader for draws that give none.
pub fn shader(stage: Stage) -> (&'static str, &'static str) {
    match stage {
        Stage::Vertex => ("built-in.vert", include_str!("../../shaders/built-in.vert")),
        Stage::Fragment => ("built-in.frag", include_str!("../../shaders/built-in.frag")),
    }
}
