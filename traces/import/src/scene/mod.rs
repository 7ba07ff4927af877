//! Scene files: one pass over one target, written by a person.

mod edit;
mod library;
mod schema;
mod source;

pub use source::dialect;

use crate::{Assets, ImportError, Setting, Stage, builtin::Bounds, limits};
use fragsim_trace::{
    Attachment, Binding, Command, DepthStencilValue, Draw, Format, Frame, Geometry, Image, Pass,
    Resource, Slot, Trace, Viewport, limits::BUFFER_BYTES,
};
use library::{Defines, Library};
use ron::value::RawValue;
use source::Source;
use std::path::Path;

/// Builds the scene in `text`, changed by `settings`, as if it were the file at `path`.
pub fn build(
    path: &Path,
    text: &str,
    assets: &Assets,
    settings: &[Setting],
) -> Result<Trace, ImportError> {
    let source = Source::new(path, text, settings)?;
    let scene: schema::Scene = source.parse_all()?;
    let target: schema::Target = source.parse(scene.target)?;
    let draws: Vec<schema::Draw> =
        scene.draws.iter().map(|draw| source.parse(draw)).collect::<Result<_, _>>()?;
    let (size, samples) = ([target.width, target.height], target.samples);

    let mut library = Library::new(&source, assets);
    let mut attach = |format| {
        let image = target_image(&source, scene.target, format)?;
        Ok::<_, ImportError>(library.frame.add_image(image))
    };
    let color = attach(target.format.into())?;
    let has_stencil = draws.iter().any(|draw| draw.stencil_state().is_some());
    let depth =
        attach(if has_stencil { Format::DEPTH32_FLOAT_STENCIL8 } else { Format::DEPTH32_FLOAT })?;

    let mut framed = Bounds::EMPTY;
    for draw in draws.iter().filter(|draw| draw.vertex.is_none()) {
        framed = framed.union(library.mesh(draw.mesh)?.bounds);
    }
    let mut builder = Builder { source: &source, library, size, camera: framed.camera(size) };
    let draws = scene.draws.iter().zip(draws).map(|(place, draw)| builder.draw(place, draw));
    let far = DepthStencilValue { depth: 1.0, stencil: 0 };
    let pass = Pass {
        name: "scene".into(),
        size,
        samples,
        skipped_outputs: 0,
        colors: vec![Attachment::new(color, Some([0.0, 0.0, 0.0, 1.0]))],
        depth_stencil: Some(Attachment { store: false, ..Attachment::new(depth, Some(far)) }),
        draws: draws.collect::<Result<_, _>>()?,
    };
    let frame = Frame {
        commands: vec![Command::Pass(pass)],
        picture: Some(color.into()),
        ..builder.library.frame
    };
    frame.check()?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Trace { name, frames: vec![frame] })
}

/// The width and height that [`build`] would give the target.
pub fn target_size(path: &Path, text: &str, settings: &[Setting]) -> Result<[u32; 2], ImportError> {
    let source = Source::new(path, text, settings)?;
    let image = target_image(&source, source.parse_all::<schema::Scene>()?.target, Format::RGBA8)?;
    Ok([image.size[0], image.size[1]])
}

fn target_image(source: &Source, place: &RawValue, format: Format) -> Result<Image, ImportError> {
    let schema::Target { width, height, samples, .. } = source.parse(place)?;
    let image = Image::target(format, [width, height], samples);
    image.check().map_err(|cause| source.error(place, format!("bad target: {cause}")))?;
    Ok(image)
}

struct Builder<'a> {
    source: &'a Source<'a>,
    library: Library<'a>,
    size: [u32; 2],
    /// For the built-in vertex shader.
    camera: Defines,
}

impl<'a> Builder<'a> {
    fn draw(&mut self, place: &RawValue, draw: schema::Draw<'a>) -> Result<Draw, ImportError> {
        if draw.constants.len() > limits::CONSTANTS {
            let (count, limit) = (draw.constants.len(), limits::CONSTANTS);
            let cause =
                format!("{count} constants pass the limit of {limit}; use a `Uniform` resource");
            return Err(self.source.error(place, cause));
        }
        let geometry =
            Geometry { instance_count: draw.instances, ..self.library.mesh(draw.mesh)?.geometry };
        let bindings = (0..).zip(&draw.resources).map(|(binding, resource)| {
            Ok(Binding {
                slot: Slot { binding, ..Slot::default() },
                resource: self.resource(resource)?,
            })
        });
        let bindings: Vec<_> = bindings.collect::<Result<_, ImportError>>()?;

        let defines = draw.defines.iter().map(|(name, value)| self.define(name, value));
        let defines: Defines = defines.collect::<Result<_, _>>()?;
        let vertex_defines = if draw.vertex.is_some() { &defines } else { &self.camera }.clone();
        let fragment_defines =
            match (draw.fragment, bindings.first().map(|binding| &binding.resource)) {
                (Some(_), _) => defines,
                (None, Some(Resource::Texture(..))) => vec![("TEXTURED".into(), "1".into())],
                (None, _) => Vec::new(),
            };
        Ok(Draw {
            origin: Some(self.source.place(place)),
            geometry,
            vertex_shader: self.library.shader(draw.vertex, Stage::Vertex, vertex_defines)?,
            fragment_shader: Some(self.library.shader(
                draw.fragment,
                Stage::Fragment,
                fragment_defines,
            )?),
            constants: float_bytes(&draw.constants),
            bindings,
            viewport: Viewport::covering(self.size),
            raster: draw.raster_state(self.size),
            multisample: draw.multisample_state(),
            depth: draw.depth,
            stencil: draw.stencil_state(),
            colors: vec![draw.color_state()],
            occlusion_query: draw.occlusion_query,
            name: draw.name,
        })
    }

    fn define(&self, name: &str, value: &'a RawValue) -> Result<(String, String), ImportError> {
        let text = match value.trim().get_ron() {
            number if number.parse::<f64>().is_ok() => number.to_string(),
            _ => self.source.parse::<String>(value)?,
        };
        if name.is_empty() || [name, &text].iter().any(|part| part.contains(['\n', '\r'])) {
            return Err(self
                .source
                .error(value, "a define needs a name, and must fit on one line"));
        }
        Ok((name.into(), text))
    }

    fn resource(&mut self, place: &'a RawValue) -> Result<Resource, ImportError> {
        let refuse = |cause: String| Err(self.source.error(place, cause));
        let bytes = match self.source.parse(place)? {
            schema::Resource::Texture { image, filter, anisotropy: anisotropy @ 1..=16 } => {
                return Ok(Resource::Texture(
                    self.library.image(image)?.into(),
                    filter.sampler(anisotropy),
                ));
            }
            schema::Resource::Texture { anisotropy, .. } => {
                return refuse(format!("anisotropy is {anisotropy}, but must be from 1 to 16"));
            }
            schema::Resource::Storage { bytes: bytes @ 1..=BUFFER_BYTES } => vec![0; bytes],
            schema::Resource::Storage { bytes } => {
                return refuse(format!("bytes is {bytes}, but must be from 1 to {BUFFER_BYTES}"));
            }
            schema::Resource::Uniform { floats } if floats.is_empty() => {
                return refuse("a `Uniform` needs at least one float".into());
            }
            schema::Resource::Uniform { floats } => float_bytes(&floats),
        };
        Ok(Resource::Buffer(self.library.buffer(place, bytes)?))
    }
}

fn float_bytes(floats: &[f32]) -> Vec<u8> {
    floats.iter().flat_map(|float| float.to_le_bytes()).collect()
}
