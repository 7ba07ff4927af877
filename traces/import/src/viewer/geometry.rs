//! A model's vertices and indices, in a frame's buffers.

use crate::Vertex;
use crate::bounds::Bounds;
use crate::model::{Part, VertexSet};
use fragsim_trace::{Attribute, BufferRange, Format, Frame, Geometry, Indices, Step, srgb};

/// A part that is ready to draw.
pub struct LoadedPart {
    pub geometry: Geometry,
    pub bounds: Bounds,
    pub material: usize,
    pub features: Features,
}

/// What a part's vertices offer to its shader.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Features {
    pub is_surface: bool,
    pub has_normals: bool,
    pub has_colors: bool,
    pub has_tangents: bool,
}

pub fn add_buffer<T: bytemuck::Pod>(frame: &mut Frame, values: &[T]) -> BufferRange {
    frame.add_bytes(bytemuck::cast_slice(values).to_vec())
}

pub fn load(
    frame: &mut Frame,
    mut sets: Vec<VertexSet>,
    parts: Vec<Part>,
    is_lit_linearly: bool,
) -> Vec<LoadedPart> {
    // A list that a model lacks is one value that every vertex reads.
    let white = add_buffer(frame, &[1f32; 4]);
    let zero = add_buffer(frame, &[0f32; 4]);
    let attributes = sets.iter_mut().map(|set| {
        if set.colors_are_srgb && is_lit_linearly {
            let channels = set.colors.iter_mut().flat_map(|color| &mut color[..3]);
            channels
                .for_each(|part| *part = srgb::TO_LINEAR[usize::from((*part * 255.0 + 0.5) as u8)]);
        }
        let mut attributes = Vertex::attributes(add_buffer(frame, &set.vertices));
        for (values, format, absent) in [
            (set.colors.as_flattened(), Format::RGBA32_FLOAT, white),
            (set.second_uvs.as_flattened(), Format::RG32_FLOAT, zero),
            (set.tangents.as_flattened(), Format::RGBA32_FLOAT, zero),
        ] {
            let (range, stride_bytes) = match values {
                [] => (absent, 0),
                _ => (add_buffer(frame, values), format.bytes()),
            };
            let location = attributes.len() as u32;
            attributes.push(Attribute {
                location,
                range,
                stride_bytes,
                format,
                step: Step::Vertex,
            });
        }
        attributes
    });
    let attributes: Vec<_> = attributes.collect();
    let loaded = parts.into_iter().map(|part| {
        let set = &sets[part.vertex_set];
        let corners = part.corners(set);
        let indices = part.indices.as_ref().map(|indices| Indices {
            range: add_buffer(frame, indices),
            bytes_each: size_of::<u32>(),
            restart: false,
        });
        LoadedPart {
            geometry: Geometry {
                topology: part.topology,
                indices,
                vertex_count: corners.len() as u32,
                instance_count: 1,
                attributes: attributes[part.vertex_set].clone(),
                ..Geometry::default()
            },
            bounds: Bounds::of(&set.vertices, &corners),
            material: part.material,
            features: Features {
                is_surface: part.is_surface(),
                has_normals: set.has_normals || part.is_surface(),
                has_colors: !set.colors.is_empty(),
                has_tangents: !set.tangents.is_empty(),
            },
        }
    });
    loaded.collect()
}
