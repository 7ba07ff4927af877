//! The files that a scene names: those held in memory first, then the disk.

use crate::{Mesh, wording};
use image::RgbaImage;
use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Files, meshes and images in memory, by the path that a scene resolves to.
#[derive(Clone, Debug, Default)]
pub struct Assets {
    files: HashMap<PathBuf, Vec<u8>>,
    pub(crate) meshes: HashMap<PathBuf, Mesh>,
    pub(crate) images: HashMap<PathBuf, RgbaImage>,
}

impl Assets {
    /// Adds the contents of a file, such as a shader.
    pub fn with_file(mut self, path: impl Into<PathBuf>, contents: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path.into(), contents.into());
        self
    }

    /// Adds a mesh, under any name.
    pub fn with_mesh(mut self, path: impl Into<PathBuf>, mesh: Mesh) -> Self {
        self.meshes.insert(path.into(), mesh);
        self
    }

    /// Adds a texture whose RGBA texel at (x, y) is `texel(x, y)`, under any name.
    pub fn with_image(
        mut self,
        path: impl Into<PathBuf>,
        [width, height]: [u32; 2],
        texel: impl Fn(u32, u32) -> [u8; 4],
    ) -> Self {
        let image = RgbaImage::from_fn(width, height, |x, y| texel(x, y).into());
        self.images.insert(path.into(), image);
        self
    }

    /// A file's contents, or why they cannot be had.
    pub(crate) fn bytes(&self, path: &Path, limit: u64) -> Result<Cow<'_, [u8]>, String> {
        match self.files.get(path) {
            Some(bytes) => Ok(bytes.into()),
            None => {
                read(path, limit).map(Cow::from).map_err(|error| wording::unreadable(path, &error))
            }
        }
    }

    pub(crate) fn text(&self, path: &Path, limit: u64) -> Result<String, String> {
        Ok(decode(&self.bytes(path, limit)?).into_owned())
    }
}

fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let too_large =
        || io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20));
    let file = std::fs::File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.len() > limit {
        return Err(too_large());
    }
    // A pipe or a device does not know its length.
    let most = if metadata.is_file() { metadata.len() } else { limit + 1 };
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(metadata.len() as usize)?;
    if file.take(most).read_to_end(&mut bytes)? as u64 > limit {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The path that `name` means when it is written in the file `from`, with either kind of slash.
pub(crate) fn beside(from: &Path, name: &str) -> PathBuf {
    from.parent().unwrap_or(from).join(name.replace('\\', "/"))
}

/// A path's extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
