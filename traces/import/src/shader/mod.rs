//! Shader files as SPIR-V modules.

mod glsl;
mod glslang;
mod spirv;

use crate::{Assets, ImportError, assets, limits};
use fragsim_trace::Shader;
use std::{path::Path, sync::Arc};

/// Where in the pipeline a shader runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// For each vertex.
    Vertex,
    /// For each fragment.
    Fragment,
}

/// Compiles GLSL for Vulkan 1.1, with source lines. Messages call it `name`, and its includes are
/// looked for beside a file of that name.
pub fn compile_glsl(
    name: &str,
    stage: Stage,
    source: &str,
    defines: &[(&str, &str)],
) -> Result<Shader, ImportError> {
    parse(Path::new(name), source.as_bytes(), stage, defines, &Assets::default())
}

/// Loads a shader file, in any language that fragsim reads.
pub fn load_shader(path: impl AsRef<Path>, stage: Stage) -> Result<Shader, ImportError> {
    let (path, disk) = (path.as_ref(), Assets::default());
    let bytes = disk.bytes(path, limits::SHADER_BYTES);
    parse(path, &bytes.map_err(|cause| ImportError::new(path.display(), cause))?, stage, &[], &disk)
}

/// Reads the contents of a shader file: SPIR-V if it starts as such, otherwise GLSL.
pub(crate) fn parse(
    path: &Path,
    bytes: &[u8],
    stage: Stage,
    defines: &[(&str, &str)],
    assets: &Assets,
) -> Result<Shader, ImportError> {
    let refuse = |cause: &str| ImportError::new(path.display(), cause);
    let words = match (spirv::words(bytes).map_err(refuse)?, assets::extension(path).as_str()) {
        (Some(words), _) => words,
        (None, "spv") => return Err(refuse("it does not start with SPIR-V's magic number")),
        (None, language @ ("wgsl" | "hlsl" | "metal" | "slang")) => {
            return Err(refuse(&format!(
                ".{language} is not supported; compile it to SPIR-V first"
            )));
        }
        (None, _) => glsl::compile(path, &assets::decode(bytes), stage, defines, assets)?,
    };
    Ok(Shader {
        name: path.display().to_string(),
        entry_point: spirv::entry_point(&words, stage).map_err(|cause| refuse(&cause))?,
        spirv: Arc::new(words),
        specialization: Vec::new(),
    })
}
