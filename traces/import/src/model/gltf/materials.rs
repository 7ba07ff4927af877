//! The materials of a glTF file, with their textures.

use super::container::{self, Container, Target};
use super::schema::{self, AlphaMode, TextureUse, item, within};
use crate::limits;
use crate::model::{Alpha, Files, ImageFile, Map, Material, Model};
use fragsim_trace::{Filter, Sampler, Wrap};
use glam::Vec2;
use std::collections::HashMap;
use std::path::Path;

/// Adds the materials and images that the parts use, and makes their indices the model's. Until
/// then they are the file's, with [`DEFAULT`] for none.
pub fn add(
    path: &Path,
    container: &Container,
    files: &mut Files,
    model: &mut Model,
) -> Result<(), String> {
    let mut reader = Reader { path, container, files, model, images: HashMap::new() };
    let mut known = HashMap::new();
    for part in 0..reader.model.parts.len() {
        let index = reader.model.parts[part].material;
        let next = known.len();
        if *known.entry(index).or_insert(next) == next {
            let material = match index {
                DEFAULT => &schema::Material::default(),
                _ => item(&container.document.materials, index, "material")?,
            };
            let material = reader.material(material).map_err(within("material", index))?;
            reader.model.materials.push(material);
        }
        reader.model.parts[part].material = known[&index];
    }
    Ok(())
}

pub const DEFAULT: usize = usize::MAX;

struct Reader<'a, 'b> {
    path: &'a Path,
    container: &'a Container<'a>,
    files: &'a mut Files<'b>,
    model: &'a mut Model,
    /// From the file's indices to the model's.
    images: HashMap<usize, usize>,
}

impl Reader<'_, '_> {
    fn material(&mut self, material: &schema::Material) -> Result<Material, String> {
        let (surface, extensions) = (&material.pbr_metallic_roughness, &material.extensions);
        let mut map =
            |used: &Option<Box<TextureUse>>| used.as_ref().map(|used| self.map(used)).transpose();
        Ok(Material {
            name: material.name.chars().take(limits::NAME_CHARACTERS).collect(),
            base_color: surface.base_color_factor,
            emissive: material.emissive_factor.map(|c| c * extensions.emissive.emissive_strength),
            metallic: surface.metallic_factor,
            roughness: surface.roughness_factor,
            normal_scale: material.normal_texture.as_ref().map_or(1.0, |it| it.scale),
            occlusion_strength: material.occlusion_texture.as_ref().map_or(1.0, |it| it.strength),
            alpha: match material.alpha_mode {
                AlphaMode::Opaque => Alpha::Opaque,
                AlphaMode::Mask => Alpha::Mask { cutoff: material.alpha_cutoff },
                AlphaMode::Blend => Alpha::Blend,
            },
            is_double_sided: material.double_sided,
            is_unlit: extensions.unlit.is_some(),
            maps: [
                map(&surface.base_color_texture)?,
                map(&surface.metallic_roughness_texture)?,
                map(&material.normal_texture)?,
                map(&material.occlusion_texture)?,
                map(&material.emissive_texture)?,
                None,
            ],
        })
    }

    fn map(&mut self, used: &TextureUse) -> Result<Map, String> {
        let (document, transform) = (&self.container.document, &used.extensions.transform);
        let texture = item(&document.textures, used.index, "texture")?;
        let source =
            texture.source.ok_or_else(|| format!("texture {} has no `source`", used.index))?;
        let sampler = match texture.sampler {
            Some(at) => {
                sampler(item(&document.samplers, at, "sampler")?).map_err(within("sampler", at))?
            }
            None => Sampler::default(),
        };
        let uv_set = transform.tex_coord.unwrap_or(used.tex_coord);
        if uv_set > 1 {
            return Err(format!("it uses `TEXCOORD_{uv_set}`, and only two sets are supported"));
        }
        let [cosine, sine] = Vec2::from_angle(transform.rotation).into();
        let ([across, down], [left, top]) = (transform.scale, transform.offset);
        Ok(Map {
            image: self.image(source).map_err(within("image", source))?,
            sampler,
            uses_second_uv: uv_set == 1,
            transform: [[cosine * across, sine * down, left], [-sine * across, cosine * down, top]],
        })
    }

    fn image(&mut self, index: usize) -> Result<usize, String> {
        if let Some(&known) = self.images.get(&index) {
            return Ok(known);
        }
        let image = item(&self.container.document.images, index, "image")?;
        let target = match (&image.uri, image.buffer_view) {
            (Some(uri), _) => container::resolve(self.path, uri)?,
            (None, Some(view)) => Target::Data(self.container.view(view)?.to_vec()),
            (None, None) => return Err("it has neither `uri` nor `bufferView`".into()),
        };
        let added = match target {
            Target::File(path) => self.files.image(path, self.model)?,
            Target::Data(bytes) => {
                self.files.hold(bytes.len())?;
                let place = format!("{}: image {index}", self.path.display());
                self.model.images.push(ImageFile::new(place, bytes)?);
                self.model.images.len() - 1
            }
        };
        self.images.insert(index, added);
        Ok(added)
    }
}

/// Its fields hold OpenGL's constants.
fn sampler(sampler: &schema::Sampler) -> Result<Sampler, String> {
    use Filter::{Linear, Nearest};
    let filters = |code| match code {
        Some(9728) => Ok((Nearest, None)),
        Some(9729) => Ok((Linear, None)),
        Some(9984) => Ok((Nearest, Some(Nearest))),
        Some(9985) => Ok((Linear, Some(Nearest))),
        Some(9986) => Ok((Nearest, Some(Linear))),
        Some(9987) | None => Ok((Linear, Some(Linear))),
        Some(code) => Err(format!("{code} is not a filter")),
    };
    let wrap = |code| match code {
        Some(10497) | None => Ok(Wrap::Repeat),
        Some(33071) => Ok(Wrap::Clamp),
        Some(33648) => Ok(Wrap::Mirror),
        Some(code) => Err(format!("{code} is not a wrapping mode")),
    };
    let ((minify, mip), default) = (filters(sampler.min_filter)?, Sampler::default());
    Ok(Sampler {
        magnify: filters(sampler.mag_filter)?.0,
        minify,
        mip: mip.unwrap_or(Nearest),
        wrap: [wrap(sampler.wrap_s)?, wrap(sampler.wrap_t)?, Wrap::Repeat],
        // Vulkan's way to stay on level 0 and still tell minifying from magnifying.
        lod_range: if mip.is_some() { default.lod_range } else { [0.0, 0.25] },
        ..default
    })
}
