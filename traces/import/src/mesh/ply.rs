//! Stanford PLY files, ASCII and binary.

use super::{Fault, Mesh, Vertex, smooth_normals};
use ply_rs_bw::parser::{ParseError, Parser, Reader};
use ply_rs_bw::ply::{ElementDef, Property, PropertyAccess, PropertyAccessResult};

const CORNER_LISTS: [&str; 2] = ["vertex_indices", "vertex_index"];

/// A vertex, a face, or an element of no interest.
#[derive(Default)]
struct Element {
    vertex: Vertex,
    /// `None` unless the list is there and holds only indices.
    corners: Option<Vec<u32>>,
}

impl PropertyAccess for Element {
    fn new() -> Self {
        Self::default()
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let Vertex { position, normal, uv } = &mut self.vertex;
        let part = match name {
            "x" => &mut position[0],
            "y" => &mut position[1],
            "z" => &mut position[2],
            "nx" => &mut normal[0],
            "ny" => &mut normal[1],
            "nz" => &mut normal[2],
            "s" | "u" | "texture_s" | "texture_u" => &mut uv[0],
            "t" | "v" | "texture_t" | "texture_v" => &mut uv[1],
            _ if CORNER_LISTS.contains(&name) => {
                self.corners = property.to_u32_list();
                return PropertyAccessResult::Set;
            }
            _ => return PropertyAccessResult::Ignored,
        };
        let Some(value) = property.to_f32_lossy() else {
            return PropertyAccessResult::UnsupportedType;
        };
        *part = value;
        PropertyAccessResult::Set
    }
}

impl From<ParseError> for Fault {
    fn from(error: ParseError) -> Self {
        let text = error.to_string();
        let cause = text
            .split_once(": ")
            .filter(|_| error.line().is_some())
            .map_or(&*text, |parts| parts.1);
        Self { line: error.line(), cause: cause.split_whitespace().collect::<Vec<_>>().join(" ") }
    }
}

pub(super) fn parse(bytes: &[u8]) -> Result<Mesh, Fault> {
    let parser = Parser::<Element>::new();
    let mut reader = Reader::new(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
    let header = parser.read_header(&mut reader)?;
    let (mut vertices, mut faces, mut has_normals) = (Vec::new(), None, false);
    for element in header.elements.values() {
        check(element, bytes.len())?;
        let items = parser.read_payload_for_element(&mut reader, element, &header)?;
        match element.name.as_str() {
            "vertex" => {
                vertices = items.into_iter().map(|item| item.vertex).collect();
                has_normals = element.properties.contains_key("nx");
            }
            "face" => faces = Some(items),
            _ => {}
        }
    }
    let faces = faces.ok_or("it has no `face` element; only triangles can be drawn".to_string())?;
    let mut mesh = Mesh { vertices, indices: Vec::with_capacity(3 * faces.len()) };
    for (number, face) in faces.into_iter().enumerate() {
        let corners = face.corners.filter(|corners| corners.len() >= 3).ok_or_else(|| {
            format!("face {number} needs a `vertex_indices` list of 3 or more whole numbers from 0")
        })?;
        let count = mesh.vertices.len();
        if let Some(index) = corners.iter().find(|&&index| index as usize >= count) {
            return Err(
                format!("face {number} names vertex {index}, but there are only {count}").into()
            );
        }
        mesh.add_polygon(&corners);
    }
    if !has_normals {
        let positions: Vec<_> = mesh.vertices.iter().map(|vertex| vertex.position).collect();
        for (vertex, normal) in
            mesh.vertices.iter_mut().zip(smooth_normals(&positions, &mesh.indices))
        {
            vertex.normal = normal;
        }
    }
    Ok(mesh)
}

fn check(element: &ElementDef, file_bytes: usize) -> Result<(), String> {
    let ElementDef { name, count, properties } = element;
    let has = |property: &str| properties.contains_key(property);
    if count.saturating_mul(properties.len().max(1)) > file_bytes {
        Err(format!("the header promises {count} of `{name}`, more than the file can hold"))
    } else if name == "vertex" && !(has("x") && has("y")) {
        Err("its vertices have no `x` and `y` properties".into())
    } else if name == "face" && has("texcoord") {
        Err("texture coordinates on faces are not supported; save them on the vertices".into())
    } else {
        Ok(())
    }
}
