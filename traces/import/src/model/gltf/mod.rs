//! glTF 2.0 files, as JSON or GLB.
//!
//! A few bytes of JSON can name the same data any number of times, so the size of the result is
//! added up and checked before any of it is read.

mod accessor;
mod container;
mod materials;
mod nodes;
mod schema;
mod vertices;

use super::{Detail, Files, Model, Part, Placement, check_count, check_geometry_bytes, normals};
use crate::{ImportError, Vertex, limits};
use container::Container;
use fragsim_trace::Topology;
use glam::DMat4;
use schema::{Primitive, item, within};
use std::collections::HashMap;
use std::path::Path;
use vertices::Pose;

pub(super) fn parse(
    path: &Path,
    bytes: &[u8],
    files: &mut Files,
    detail: Detail,
) -> Result<Model, ImportError> {
    let refuse = |cause| ImportError::new(path.display(), cause);
    let container = container::open(path, bytes, files)?;
    let mut model = read_shape(&container).map_err(refuse)?;
    if detail == Detail::Appearance {
        materials::add(path, &container, files, &mut model).map_err(refuse)?;
        let ignored = container.ignored_extensions.iter();
        model
            .warnings
            .extend(ignored.map(|name| refuse(format!("the extension `{name}` is ignored"))));
    }
    Ok(model)
}

/// A mesh in one pose.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PosedMesh {
    mesh: usize,
    skin: Option<usize>,
    /// The node that gives it weights of its own.
    weighted_by: Option<usize>,
}

/// What a part is made from.
struct PlannedPart<'a> {
    posed: PosedMesh,
    weights: &'a [f32],
    primitive: &'a Primitive,
    /// The accessor.
    position: usize,
    vertex_set: usize,
}

fn read_shape(container: &Container) -> Result<Model, String> {
    let document = &container.document;
    let transforms = nodes::world_transforms(document)?;
    let mut plan = Plan::default();
    for index in nodes::shown(document)? {
        plan.add_node(container, index, transforms[index]).map_err(within("node", index))?;
    }
    let (mut model, mut skins) = (plan.model, HashMap::new());
    for PlannedPart { posed, weights, primitive, position, vertex_set } in plan.parts {
        if let Some(skin) = posed.skin.filter(|skin| !skins.contains_key(skin)) {
            let joints = container.joints(&document.skins[skin], &transforms);
            skins.insert(skin, joints.map_err(within("skin", skin))?);
        }
        let pose = Pose { weights, joints: posed.skin.map(|skin| &*skins[&skin]) };
        if vertex_set == model.vertex_sets.len() {
            let set = container.vertex_set(primitive, position, pose);
            model.vertex_sets.push(set.map_err(within("mesh", posed.mesh))?);
        }
        add_part(container, primitive, vertex_set, &mut model)
            .map_err(within("mesh", posed.mesh))?;
    }
    Ok(model)
}

/// The placements and cameras of a model, and what its parts will be.
#[derive(Default)]
struct Plan<'a> {
    model: Model,
    parts: Vec<PlannedPart<'a>>,
    known_meshes: HashMap<PosedMesh, std::ops::Range<usize>>,
    /// Primitives with the same attributes share them, unless they morph.
    known_sets: HashMap<(&'a schema::Attributes, Option<usize>), usize>,
    set_count: usize,
    bytes: usize,
}

impl<'a> Plan<'a> {
    fn add_node(
        &mut self,
        container: &'a Container,
        index: usize,
        transform: DMat4,
    ) -> Result<(), String> {
        let (document, node) = (&container.document, &container.document.nodes[index]);
        if let Some(camera) = node.camera {
            self.model.cameras.push(nodes::camera(document, camera, transform)?);
        }
        let Some(mesh_index) = node.mesh else { return Ok(()) };
        let mesh = item(&document.meshes, mesh_index, "mesh")?;
        let weighted_by = node.weights.as_ref().map(|_| index);
        let posed = PosedMesh { mesh: mesh_index, skin: node.skin, weighted_by };
        if !self.known_meshes.contains_key(&posed) {
            let (first, weights) =
                (self.parts.len(), node.weights.as_ref().unwrap_or(&mesh.weights));
            for primitive in &mesh.primitives {
                self.add_primitive(container, posed, weights, primitive)?;
            }
            self.known_meshes.insert(posed, first..self.parts.len());
        }
        let name = if node.name.is_empty() { &mesh.name } else { &node.name };
        for part in self.known_meshes[&posed].clone() {
            // Joints carry a skinned mesh all the way to the world.
            let is_skinned = node.skin.is_some()
                && self.parts[part].primitive.attributes.contains_key("JOINTS_0");
            let world_from_part = if is_skinned { DMat4::IDENTITY } else { transform };
            let name = name.chars().take(limits::NAME_CHARACTERS).collect();
            self.model.placements.push(Placement { name, part, world_from_part });
        }
        check_count("draws", self.model.placements.len())
    }

    fn add_primitive(
        &mut self,
        container: &Container,
        posed: PosedMesh,
        weights: &'a [f32],
        primitive: &'a Primitive,
    ) -> Result<(), String> {
        let attributes = &primitive.attributes;
        self.spend(1 + attributes.len() + primitive.targets.len(), size_of::<PlannedPart>())?;
        let Some(&position) = attributes.get("POSITION") else { return Ok(()) };
        let vertex_count = container.count(position)?;
        let targets = primitive.targets.iter().zip(weights).filter(|&(_, &weight)| weight != 0.0);
        let morphed_lists: usize = targets.map(|(target, _)| target.len()).sum();
        let vertex_set = match morphed_lists {
            0 => *self.known_sets.entry((attributes, posed.skin)).or_insert(self.set_count),
            _ => self.set_count,
        };
        if vertex_set == self.set_count {
            self.set_count += 1;
            let lists = attributes.len().max(2) + morphed_lists;
            self.spend(vertex_count, lists * size_of::<[f32; 4]>())?;
            if let Some(skin) = posed.skin {
                let skin = item(&container.document.skins, skin, "skin")?;
                let matrices =
                    skin.inverse_bind_matrices.map_or(Ok(0), |at| container.count(at))?;
                self.spend(matrices, size_of::<[f32; 16]>())?;
            }
        }
        // Flat shading may need a vertex for each corner.
        let flat_bytes = if attributes.contains_key("NORMAL") { 0 } else { size_of::<Vertex>() };
        let corners = primitive.indices.map_or(Ok(vertex_count), |at| container.count(at))?;
        self.spend(corners, size_of::<u32>() + flat_bytes)?;
        self.parts.push(PlannedPart { posed, weights, primitive, position, vertex_set });
        Ok(())
    }

    fn spend(&mut self, count: usize, bytes_each: usize) -> Result<(), String> {
        self.bytes = self.bytes.saturating_add(count.saturating_mul(bytes_each));
        check_geometry_bytes(self.bytes)
    }
}

fn add_part(
    container: &Container,
    primitive: &Primitive,
    vertex_set: usize,
    model: &mut Model,
) -> Result<(), String> {
    const LINE_LOOP: u32 = 2;
    let topology = match primitive.mode {
        0 => Topology::PointList,
        1 => Topology::LineList,
        LINE_LOOP | 3 => Topology::LineStrip,
        4 => Topology::TriangleList,
        5 => Topology::TriangleStrip,
        6 => Topology::TriangleFan,
        mode => return Err(format!("{mode} is not a primitive's `mode`")),
    };
    // Flat shading of an earlier part may have made the set longer than the file's.
    let (set, count) =
        (&mut model.vertex_sets[vertex_set], container.count(primitive.attributes["POSITION"])?);
    let mut indices = primitive.indices.map(|at| container.indices(at, count)).transpose()?;
    if primitive.mode == LINE_LOOP || !set.has_normals {
        let corners = indices.get_or_insert_with(|| (0..count as u32).collect());
        corners.extend(corners.first().copied().filter(|_| primitive.mode == LINE_LOOP));
    }
    let material = primitive.material.unwrap_or(materials::DEFAULT);
    let mut part = Part { vertex_set, topology, indices, material };
    if part.is_surface() && !set.has_normals {
        let mut triangles = part.triangles(set);
        normals::sharpen(set, &mut triangles, normals::FLAT);
        (part.topology, part.indices) = (Topology::TriangleList, Some(triangles));
    }
    model.parts.push(part);
    Ok(())
}
