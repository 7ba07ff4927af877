//! Scene files, meshes, images and shader source as fragsim traces.
//!
//! [`load`] reads a file or a built-in scene. [`load_text`] builds a scene that lives in memory:
//!
//! ```
//! use fragsim_import::{Assets, Mesh, load_text};
//!
//! let red = "#version 450
//!     layout(location = 0) out vec4 color;
//!     void main() { color = vec4(1, 0, 0, 1); }";
//! let assets = Assets::default().with_mesh("grid", Mesh::grid(2, 2)).with_file("red.frag", red);
//! let scene = r#"(target: (width: 64, height: 64), draws: [(mesh: "grid", fragment: "red.frag")])"#;
//! let trace = load_text("red.ron", scene, &assets)?;
//! assert_eq!(trace.frames[0].passes().count(), 1);
//! # Ok::<(), fragsim_import::ImportError>(())
//! ```

mod assets;
mod builtin;
mod error;
mod mesh;
mod scene;
mod setting;
mod shader;
mod texture;
pub mod wording;

pub use assets::{Assets, extension};
pub use builtin::{BuiltInScene, Parameter, built_in_scenes};
pub use error::ImportError;
pub use mesh::{Mesh, Vertex};
pub use setting::Setting;
pub use shader::{Stage, compile_glsl, load_shader};

use fragsim_trace::Trace;
use std::path::Path;

/// The largest inputs that the importers accept, beyond [`fragsim_trace::limits`].
pub mod limits {
    /// A scene file.
    pub const SCENE_FILE_BYTES: u64 = 64 << 20;
    /// A mesh or image file.
    pub const ASSET_FILE_BYTES: u64 = 1 << 30;
    /// A shader file, and all that it includes.
    pub const SHADER_BYTES: u64 = 16 << 20;
    /// Includes inside includes.
    pub const INCLUDE_DEPTH: usize = 32;
    /// `#include` lines that one shader follows.
    pub const INCLUDES: usize = 4096;
    /// Push constants of a draw, in floats.
    pub const CONSTANTS: usize = 64;
    /// Triangles that a built-in scene makes.
    pub const GENERATED_TRIANGLES: usize = 1 << 22;
    /// All buffers and images of a scene.
    pub const SCENE_BYTES: usize = 8 << 30;
}

/// Loads a scene file (`.ron`), a model (`.obj`, `.ply`) or the built-in scene of that name.
pub fn load(trace: impl AsRef<Path>) -> Result<Trace, ImportError> {
    load_with(trace, &[])
}

/// Loads a trace and changes it by `settings`, in order. Each is what follows `trace.` in
/// `--set trace.PATH=VALUE`, such as `target.samples=4`, `draws.*.instances=2`, or for a
/// built-in scene one of its [`Parameter`]s.
pub fn load_with(trace: impl AsRef<Path>, settings: &[String]) -> Result<Trace, ImportError> {
    let path = trace.as_ref();
    let settings: Vec<_> =
        settings.iter().map(|text| Setting::parse(text)).collect::<Result<_, _>>()?;
    if let Some(scene) = built_in_scenes().find(|scene| path == Path::new(scene.name)) {
        return (scene.build)(&settings);
    }
    let disk = Assets::default();
    let refuse = |cause: String| ImportError::new(path.display(), cause);
    match extension(path).as_str() {
        "ron" => {
            let text = disk.text(path, limits::SCENE_FILE_BYTES).map_err(refuse)?;
            scene::build(path, &text, &disk, &settings)
        }
        "obj" | "ply" => builtin::model_scene(path, &settings),
        _ if path.is_dir() => Err(refuse("this is a folder; name a scene file in it".into())),
        "" => Err(refuse(wording::unknown(
            "built-in scene",
            &path.to_string_lossy(),
            built_in_scenes().map(|scene| scene.name),
        ))),
        other => Err(refuse(format!(
            "`.{other}` files are not supported; give a scene (.ron) or a model (.obj, .ply)"
        ))),
    }
}

/// Builds the scene in `text` as if it were the file at `path`, with `assets` laid over the disk.
pub fn load_text(
    path: impl AsRef<Path>,
    text: &str,
    assets: &Assets,
) -> Result<Trace, ImportError> {
    scene::build(path.as_ref(), text, assets, &[])
}
