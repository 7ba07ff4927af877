//! Triangle meshes, and the files that hold them.

mod obj;
mod ply;

use crate::{ImportError, assets};
use std::path::Path;

/// One corner of a triangle, as the vertex shader reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// Location 0.
    pub position: [f32; 3],
    /// Location 1.
    pub normal: [f32; 3],
    /// Location 2.
    pub uv: [f32; 2],
}

/// An indexed list of triangles.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// In the file's order.
    pub vertices: Vec<Vertex>,
    /// Three for each triangle, in the file's order.
    pub indices: Vec<u32>,
}

impl Mesh {
    /// The square from (0, 0) to (1, 1) at z = 0, cut into cells of two triangles, row by row.
    /// Texture coordinates equal x and y, and normals point along z.
    pub fn grid(columns: u32, rows: u32) -> Self {
        let mut mesh = Self::default();
        for (row, column) in
            (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column)))
        {
            let (x, y) = (column as f32 / columns as f32, row as f32 / rows as f32);
            mesh.vertices.push(Vertex {
                position: [x, y, 0.0],
                normal: [0.0, 0.0, 1.0],
                uv: [x, y],
            });
            if row < rows && column < columns {
                let corner = row * (columns + 1) + column;
                mesh.add_polygon(&[corner, corner + 1, corner + columns + 2, corner + columns + 1]);
            }
        }
        mesh
    }

    /// Reads the contents of a mesh file, in the format that its extension names.
    pub(crate) fn parse(path: &Path, bytes: &[u8]) -> Result<Self, ImportError> {
        let parsed = match assets::extension(path).as_str() {
            "obj" => obj::parse(&assets::decode(bytes)),
            "ply" => ply::parse(bytes),
            _ => Err(Fault::from("a mesh must be a .ply or .obj file".to_string())),
        };
        parsed.map_err(|Fault { line, cause }| match line {
            Some(line) => ImportError::new(format!("{}:{line}", path.display()), cause),
            None => ImportError::new(path.display(), cause),
        })
    }

    /// Cuts a convex polygon into a fan.
    pub(crate) fn add_polygon(&mut self, corners: &[u32]) {
        for pair in corners.windows(2).skip(1) {
            self.indices.extend([corners[0], pair[0], pair[1]]);
        }
    }
}

/// What is wrong with a mesh file.
struct Fault {
    line: Option<usize>,
    cause: String,
}

impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self { line: None, cause }
    }
}

/// For each position, the mean normal of the triangles around it, weighted by their areas.
fn smooth_normals(positions: &[[f32; 3]], indices: &[u32]) -> Vec<[f32; 3]> {
    let mut normals = vec![[0.0f32; 3]; positions.len()];
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| positions[index as usize]);
        for (axis, i, j) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            let cross = (b[i] - a[i]) * (c[j] - a[j]) - (b[j] - a[j]) * (c[i] - a[i]);
            triangle.iter().for_each(|&index| normals[index as usize][axis] += cross);
        }
    }
    for normal in &mut normals {
        let length = normal.iter().map(|part| part * part).sum::<f32>().sqrt();
        *normal = if length > 0.0 { normal.map(|part| part / length) } else { [0.0, 0.0, 1.0] };
    }
    normals
}
