//! Loads each mesh, image and distinct shader of a scene once, into its frame.

use super::source::Source;
use crate::{Assets, ImportError, Mesh, Stage, Vertex, builtin, limits, shader, texture};
use fragsim_trace::{Attribute, BufferRange, Format, Frame, Geometry, ImageId, Indices, ShaderId};
use ron::value::RawValue;
use std::borrow::Cow;
use std::collections::HashMap;
use std::mem::offset_of;
use std::path::{Path, PathBuf};

pub type Defines = Vec<(String, String)>;

/// A mesh in the frame's buffers.
#[derive(Clone)]
pub struct LoadedMesh {
    pub geometry: Geometry,
    pub bounds: builtin::Bounds,
}

pub struct Library<'a> {
    source: &'a Source<'a>,
    assets: &'a Assets,
    pub frame: Frame,
    held_bytes: usize,
    meshes: HashMap<PathBuf, LoadedMesh>,
    images: HashMap<PathBuf, ImageId>,
    shaders: HashMap<(PathBuf, Stage, Defines), ShaderId>,
}

impl<'a> Library<'a> {
    pub fn new(source: &'a Source<'a>, assets: &'a Assets) -> Self {
        let (meshes, images, shaders) = Default::default();
        Self { source, assets, frame: Frame::default(), held_bytes: 0, meshes, images, shaders }
    }

    pub fn mesh(&mut self, name: &'a RawValue) -> Result<LoadedMesh, ImportError> {
        let path = self.source.path(name)?;
        if let Some(loaded) = self.meshes.get(&path) {
            return Ok(loaded.clone());
        }
        let mesh = match self.assets.meshes.get(&path) {
            Some(mesh) => Cow::Borrowed(mesh),
            None => {
                Cow::Owned(Mesh::parse(&path, &self.read(name, &path, limits::ASSET_FILE_BYTES)?)?)
            }
        };
        let vertices = self.buffer(name, bytemuck::cast_slice(&mesh.vertices).to_vec())?;
        let indices = self.buffer(name, bytemuck::cast_slice(&mesh.indices).to_vec())?;
        let attribute = |location, offset: usize, format| {
            let offset = offset.min(vertices.length);
            let range = BufferRange { offset, length: vertices.length - offset, ..vertices };
            Attribute {
                location,
                range,
                stride_bytes: size_of::<Vertex>(),
                format,
                step: fragsim_trace::Step::Vertex,
            }
        };
        let geometry = Geometry {
            indices: Some(Indices { range: indices, bytes_each: size_of::<u32>(), restart: false }),
            vertex_count: mesh.indices.len() as u32,
            attributes: vec![
                attribute(0, offset_of!(Vertex, position), Format::RGB32_FLOAT),
                attribute(1, offset_of!(Vertex, normal), Format::RGB32_FLOAT),
                attribute(2, offset_of!(Vertex, uv), Format::RG32_FLOAT),
            ],
            ..Geometry::default()
        };
        let loaded = LoadedMesh { geometry, bounds: builtin::Bounds::of(&mesh) };
        Ok(self.meshes.entry(path).or_insert(loaded).clone())
    }

    pub fn image(&mut self, name: &'a RawValue) -> Result<ImageId, ImportError> {
        let path = self.source.path(name)?;
        if let Some(&image) = self.images.get(&path) {
            return Ok(image);
        }
        let base = match self.assets.images.get(&path) {
            Some(image) => image.clone(),
            None => texture::decode(&self.read(name, &path, limits::ASSET_FILE_BYTES)?)
                .map_err(|cause| ImportError::new(path.display(), cause))?,
        };
        let image = texture::with_mip_levels(base);
        self.hold(name, image.total_bytes())?;
        Ok(*self.images.entry(path).or_insert(self.frame.add_image(image)))
    }

    /// The shader that `name` names, or without one the built-in shader of that stage.
    pub fn shader(
        &mut self,
        name: Option<&'a RawValue>,
        stage: Stage,
        defines: Defines,
    ) -> Result<ShaderId, ImportError> {
        let (built_in_name, built_in_source) = builtin::shader(stage);
        let path = name.map_or_else(|| Ok(built_in_name.into()), |name| self.source.path(name))?;
        let key = (path, stage, defines);
        if let Some(&shader) = self.shaders.get(&key) {
            return Ok(shader);
        }
        let (path, _, defines) = &key;
        let bytes = match name {
            Some(name) => self.read(name, path, limits::SHADER_BYTES)?,
            None => built_in_source.as_bytes().into(),
        };
        let defines: Vec<_> = defines.iter().map(|(name, value)| (&**name, &**value)).collect();
        let shader =
            shader::parse(path, &bytes, stage, &defines, self.assets).map_err(|mut error| {
                // One file may serve many draws, each with its own defines.
                error
                    .cause
                    .extend(name.map(|name| format!(" (used at {})", self.source.place(name))));
                error
            })?;
        Ok(*self.shaders.entry(key).or_insert(self.frame.add_shader(shader)))
    }

    /// Adds a buffer that the scene asks for at `place`.
    pub fn buffer(&mut self, place: &RawValue, bytes: Vec<u8>) -> Result<BufferRange, ImportError> {
        let length = bytes.len();
        self.hold(place, length)?;
        Ok(BufferRange { buffer: self.frame.add_buffer(bytes.into()), offset: 0, length })
    }

    fn hold(&mut self, place: &RawValue, bytes: usize) -> Result<(), ImportError> {
        self.held_bytes += bytes;
        if self.held_bytes > limits::SCENE_BYTES {
            let limit = limits::SCENE_BYTES >> 30;
            return Err(self
                .source
                .error(place, format!("buffers and textures pass the limit of {limit} GiB")));
        }
        Ok(())
    }

    fn read(&self, name: &RawValue, path: &Path, limit: u64) -> Result<Cow<'a, [u8]>, ImportError> {
        let unreadable =
            |cause| self.source.error(name, format!("cannot read `{}`: {cause}", path.display()));
        self.assets.bytes(path, limit).map_err(unreadable)
    }
}
