//! Images and their views.

use super::{format, fresh_id};
use crate::{Supported, refuse};
use ash::vk::{self, ImageAspectFlags as Aspects};
use fragsim_trace::{Aspect, Format, Image, ImageId, Subresource, Swizzle, View};
use std::sync::Arc;

/// What has a layout and contents of its own: the stencil values of a subresource, or all else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Plane {
    pub part: Subresource,
    pub is_stencil: bool,
}

impl Plane {
    /// The planes that hold an aspect of a subresource.
    pub fn all(part: Subresource, format: Format, aspect: Aspect) -> impl Iterator<Item = Self> {
        let main = (format.is_color() || format.has_depth()) && aspect != Aspect::Stencil;
        let stencil = format.has_stencil() && aspect != Aspect::Depth;
        let planes = [main.then_some(false), stencil.then_some(true)];
        planes.into_iter().flatten().map(move |is_stencil| Self { part, is_stencil })
    }

    pub fn aspects(self, format: Format) -> Aspects {
        match (self.is_stencil, format.is_color()) {
            (true, _) => Aspects::STENCIL,
            (false, true) => Aspects::COLOR,
            (false, false) => Aspects::DEPTH,
        }
    }

    pub fn aspect(self, format: Format) -> Aspect {
        aspect(format, self.aspects(format))
    }
}

pub fn aspect(format: Format, aspects: Aspects) -> Aspect {
    match aspects {
        Aspects::DEPTH if format.has_stencil() => Aspect::Depth,
        Aspects::STENCIL if format.has_depth() => Aspect::Stencil,
        _ => Aspect::All,
    }
}

#[derive(Clone, Copy)]
pub struct ImageDescription {
    pub flags: vk::ImageCreateFlags,
    pub format: vk::Format,
    pub is_3d: bool,
    pub size: [u32; 3],
    pub levels: u32,
    pub layers: u32,
    pub samples: u32,
    pub initial_layout: vk::ImageLayout,
    pub is_linear: bool,
    /// Whether it has the usage that a copy needs.
    pub is_copyable: bool,
    /// Whether another process or API can write it.
    pub is_external: bool,
    /// Whether the host can copy into it and change its layout, through no command buffer.
    pub is_host_copied: bool,
}

pub struct ImageObject {
    pub id: ImageId,
    pub handle: vk::Image,
    pub description: ImageDescription,
    /// The image without its contents.
    pub shape: Supported<Image>,
}

impl ImageObject {
    pub fn new(handle: vk::Image, description: ImageDescription) -> Arc<Self> {
        use vk::ImageCreateFlags as Flags;
        let ImageDescription { flags, size, levels, layers, samples, .. } = description;
        let understood = Flags::MUTABLE_FORMAT
            | Flags::CUBE_COMPATIBLE
            | Flags::ALIAS
            | Flags::TYPE_2D_ARRAY_COMPATIBLE
            | Flags::TYPE_2D_VIEW_COMPATIBLE_EXT
            | Flags::BLOCK_TEXEL_VIEW_COMPATIBLE
            | Flags::EXTENDED_USAGE
            | Flags::SAMPLE_LOCATIONS_COMPATIBLE_DEPTH_EXT
            | Flags::MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_EXT;
        let shape = format(description.format).and_then(|format| {
            let image = Image { format, size, layers, levels, samples, bytes: None };
            image.check().map_err(|cause| format!("an image beyond the limits: {cause}"))?;
            match flags & !understood {
                other if other.is_empty() => Ok(image),
                other => Err(format!("an image created with {other:?}")),
            }
        });
        Arc::new(Self { id: ImageId(fresh_id()), handle, description, shape })
    }

    pub fn shape(&self) -> Supported<&Image> {
        self.shape.as_ref().map_err(String::clone)
    }

    /// Whether its contents can change through no command that names it.
    pub fn is_volatile(&self) -> bool {
        let ImageDescription { is_linear, is_external, is_host_copied, flags, .. } =
            self.description;
        is_linear || is_external || is_host_copied || flags.contains(vk::ImageCreateFlags::ALIAS)
    }

    pub fn everything(&self) -> vk::ImageSubresourceRange {
        vk::ImageSubresourceRange::default()
            .aspect_mask(Aspects::DEPTH | Aspects::STENCIL)
            .level_count(vk::REMAINING_MIP_LEVELS)
            .layer_count(vk::REMAINING_ARRAY_LAYERS)
    }

    pub fn parts(&self, range: vk::ImageSubresourceRange) -> impl Iterator<Item = Subresource> {
        let ImageDescription { levels, layers, is_3d, .. } = self.description;
        // The layers of a view of a 3D image are its slices.
        let first_layer = if is_3d { 0 } else { range.base_array_layer };
        (range.base_mip_level..levels).take(range.level_count as usize).flat_map(move |level| {
            let layers = (first_layer..layers).take(range.layer_count as usize);
            layers.map(move |layer| Subresource { image: self.id, level, layer })
        })
    }

    /// An image that the model cannot hold has none.
    pub fn planes(&self, range: vk::ImageSubresourceRange) -> impl Iterator<Item = Plane> {
        self.shape.iter().flat_map(move |&Image { format, .. }| {
            let aspect = aspect(format, range.aspect_mask);
            self.parts(range).flat_map(move |part| Plane::all(part, format, aspect))
        })
    }
}

pub struct ViewObject {
    pub image: Arc<ImageObject>,
    pub range: vk::ImageSubresourceRange,
    pub is_cube: bool,
    pub view: Supported<View>,
}

impl ViewObject {
    pub fn new(image: Arc<ImageObject>, info: &vk::ImageViewCreateInfo, known: Supported) -> Self {
        use vk::ImageViewType as Type;
        let range = info.subresource_range;
        let view = known.and_then(|()| {
            let (own, seen) = (image.shape()?, format(info.format)?);
            refuse([
                (
                    image.description.is_3d && info.view_type != Type::TYPE_3D,
                    "a slice of a 3D image",
                ),
                (own.format.block_size() != seen.block_size(), "compressed blocks seen as texels"),
            ])?;
            let vk::ComponentMapping { r, g, b, a } = info.components;
            let (level, layer) = (range.base_mip_level, range.base_array_layer);
            Ok(View {
                first: Subresource { image: image.id, level, layer },
                levels: Some(range.level_count.min(own.levels.saturating_sub(level))),
                layers: Some(range.layer_count.min(own.layers.saturating_sub(layer))),
                format: (seen != own.format).then_some(seen),
                stencil: range.aspect_mask == Aspects::STENCIL,
                swizzle: std::array::from_fn(|channel| swizzle([r, g, b, a][channel], channel)),
            })
        });
        let is_cube = matches!(info.view_type, Type::CUBE | Type::CUBE_ARRAY);
        Self { image, range, is_cube, view }
    }
}

fn swizzle(source: vk::ComponentSwizzle, channel: usize) -> Swizzle {
    match source {
        vk::ComponentSwizzle::ZERO => Swizzle::Zero,
        vk::ComponentSwizzle::ONE => Swizzle::One,
        vk::ComponentSwizzle::R => Swizzle::Red,
        vk::ComponentSwizzle::G => Swizzle::Green,
        vk::ComponentSwizzle::B => Swizzle::Blue,
        vk::ComponentSwizzle::A => Swizzle::Alpha,
        _ => Swizzle::IDENTITY[channel],
    }
}
