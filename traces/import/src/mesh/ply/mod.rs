//! Stanford PLY files, ASCII and binary.

mod header;

use super::{Fault, Mesh, smooth_normals};
use header::{Element, Encoding, Property, Scalar};
use std::borrow::Cow;

/// The lines of a file that may turn binary after its header. Blank ones are skipped.
struct Lines<'a> {
    rest: &'a [u8],
    number: usize,
}

impl<'a> Iterator for Lines<'a> {
    type Item = Cow<'a, str>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let line = self.rest.split_inclusive(|&byte| byte == b'\n').next()?;
            (self.rest, self.number) = (&self.rest[line.len()..], self.number + 1);
            if !line.trim_ascii().is_empty() {
                return Some(crate::assets::decode(line));
            }
        }
    }
}

/// What a property means to the mesh.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// An index into the floats of a [`Vertex`](super::Vertex).
    VertexPart(usize),
    Corners,
    Ignored,
}

fn role(element: &Element, property: &Property) -> Result<Role, String> {
    Ok(Role::VertexPart(match (&*element.name, &*property.name, property.length) {
        ("vertex", "x", None) => 0,
        ("vertex", "y", None) => 1,
        ("vertex", "z", None) => 2,
        ("vertex", "nx", None) => 3,
        ("vertex", "ny", None) => 4,
        ("vertex", "nz", None) => 5,
        ("vertex", "s" | "u" | "texture_s" | "texture_u", None) => 6,
        ("vertex", "t" | "v" | "texture_t" | "texture_v", None) => 7,
        ("face", "vertex_indices" | "vertex_index", Some(_)) => return Ok(Role::Corners),
        ("face", "texcoord", _) => {
            return Err(
                "texture coordinates on faces are not supported; save them on the vertices".into(),
            );
        }
        _ => return Ok(Role::Ignored),
    }))
}

pub(super) fn parse(bytes: &[u8]) -> Result<Mesh, Fault> {
    let mut lines = Lines { rest: bytes, number: 0 };
    let header = header::parse(&mut lines);
    let (encoding, elements) =
        header.map_err(|cause| Fault { line: Some(lines.number.max(1)), cause })?;
    let find = |name: &str| elements.iter().find(|element| element.name == name);
    let vertices = find("vertex").filter(|vertices| vertices.has("x") && vertices.has("y"));
    let vertices = vertices.ok_or("it has no `vertex` element with `x` and `y`".to_string())?;
    find("face").ok_or("it has no `face` element; only triangles can be drawn".to_string())?;

    let mut body = Body {
        lines,
        encoding,
        vertex_count: vertices.count,
        mesh: Mesh::default(),
        corners: Vec::new(),
    };
    for element in &elements {
        let Element { name, count, properties } = element;
        if count.saturating_mul(properties.len().max(1)) > bytes.len() {
            return Err(format!(
                "the header promises {count} of `{name}`, more than the file can hold"
            )
            .into());
        }
        let roles: Vec<_> =
            properties.iter().map(|property| role(element, property)).collect::<Result<_, _>>()?;
        for index in (0..*count).take_while(|_| !roles.is_empty()) {
            body.read(element, &roles).map_err(|cause| Fault {
                line: (encoding == Encoding::Ascii).then_some(body.lines.number),
                cause: format!("{name} {index}: {cause}"),
            })?;
        }
    }
    let mut mesh = body.mesh;
    if !vertices.has("nx") {
        let positions: Vec<_> = mesh.vertices.iter().map(|vertex| vertex.position).collect();
        for (vertex, normal) in
            mesh.vertices.iter_mut().zip(smooth_normals(&positions, &mesh.indices))
        {
            vertex.normal = normal;
        }
    }
    Ok(mesh)
}

struct Body<'a> {
    lines: Lines<'a>,
    encoding: Encoding,
    vertex_count: usize,
    mesh: Mesh,
    /// Of the face being read.
    corners: Vec<u32>,
}

const CUT_SHORT: &str = "the file ends too soon";

impl Body<'_> {
    /// Reads one vertex, face or other item.
    fn read(&mut self, element: &Element, roles: &[Role]) -> Result<(), String> {
        let line = match self.encoding {
            Encoding::Ascii => self.lines.next().ok_or(CUT_SHORT)?,
            _ => Cow::default(),
        };
        let mut words = line.split_whitespace();
        let mut number = |scalar| match self.encoding {
            Encoding::Ascii => {
                text_number(words.next().ok_or("the line has too few numbers")?, scalar)
            }
            encoding => binary_number(&mut self.lines.rest, scalar, encoding)
                .ok_or_else(|| CUT_SHORT.into()),
        };
        let mut vertex = [0.0f32; 8];
        self.corners.clear();
        for (property, role) in element.properties.iter().zip(roles) {
            for _ in 0..property.length.map_or(Ok(1.0), &mut number)? as usize {
                let value = number(property.value)?;
                match *role {
                    Role::VertexPart(part) => vertex[part] = value as f32,
                    Role::Corners
                        if f64::from(value as u32) == value && value < self.vertex_count as f64 =>
                    {
                        self.corners.push(value as u32);
                    }
                    Role::Corners => {
                        return Err(format!(
                            "it names vertex {value}, but there are {}, counted from 0",
                            self.vertex_count
                        ));
                    }
                    Role::Ignored => {}
                }
            }
        }
        match &*element.name {
            _ if words.next().is_some() => {
                return Err("the line has more numbers than the header lists".into());
            }
            "vertex" => self.mesh.vertices.push(bytemuck::cast(vertex)),
            "face" if self.corners.len() < 3 => {
                return Err("it needs 3 or more `vertex_indices`".into());
            }
            "face" => self.mesh.add_polygon(&self.corners),
            _ => {}
        }
        Ok(())
    }
}

fn text_number(word: &str, scalar: Scalar) -> Result<f64, String> {
    // Going by way of a double would round twice.
    let parsed = if matches!(scalar, Scalar::Float) {
        word.parse::<f32>().map(f64::from)
    } else {
        word.parse()
    };
    parsed.map_err(|_| format!("`{word}` is not a number"))
}

fn binary_number(rest: &mut &[u8], scalar: Scalar, encoding: Encoding) -> Option<f64> {
    let mut bits = |bytes: usize| {
        let (stored, append) =
            (rest.split_off(..bytes)?.iter(), |bits: u64, &byte: &u8| bits << 8 | u64::from(byte));
        Some(if encoding == Encoding::BigEndian {
            stored.fold(0, append)
        } else {
            stored.rfold(0, append)
        })
    };
    Some(match scalar {
        Scalar::Unsigned { bytes } => bits(bytes)? as f64,
        Scalar::Signed { bytes } => {
            ((bits(bytes)? << (64 - 8 * bytes)) as i64 >> (64 - 8 * bytes)) as f64
        }
        Scalar::Float => f32::from_bits(bits(4)? as u32).into(),
        Scalar::Double => f64::from_bits(bits(8)?),
    })
}
