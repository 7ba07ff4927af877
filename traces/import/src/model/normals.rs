//! Normals for triangles that have none.

use super::VertexSet;
use crate::Vertex;
use glam::Vec3;

/// The cosine of the angle within which a face shares a vertex's normal under flat shading.
pub const FLAT: f32 = 0.999_999;
/// Likewise under smooth shading: 30°, which leaves the faces of a box flat.
pub const CREASED: f32 = 0.866;

/// Its length is twice the triangle's area.
fn face_normal(vertices: &[Vertex], triangle: [u32; 3]) -> Vec3 {
    let [a, b, c] = triangle.map(|index| Vec3::from(vertices[index as usize].position));
    (b - a).cross(c - a)
}

/// Gives each vertex the mean normal of the triangles around it, weighted by their areas.
pub fn average(vertices: &mut [Vertex], triangles: impl Iterator<Item = [u32; 3]>) {
    vertices.iter_mut().for_each(|vertex| vertex.normal = [0.0; 3]);
    for triangle in triangles {
        let face = face_normal(vertices, triangle);
        for index in triangle {
            let normal = &mut vertices[index as usize].normal;
            *normal = (Vec3::from(*normal) + face).into();
        }
    }
    for Vertex { normal, .. } in vertices {
        let length = Vec3::from(*normal).length();
        *normal = if length > 0.0 { normal.map(|part| part / length) } else { [0.0, 0.0, 1.0] };
    }
}

/// Gives a corner its face's normal, on a vertex of its own if need be, where the vertex has none
/// or one whose cosine with the face's is below `least_cosine`.
pub fn sharpen(set: &mut VertexSet, triangles: &mut [u32], least_cosine: f32) {
    for triangle in triangles.as_chunks_mut::<3>().0 {
        let face = face_normal(&set.vertices, *triangle).as_dvec3();
        let Some(face) = face.try_normalize().map(|face| face.as_vec3()) else { continue };
        for index in triangle {
            let normal = Vec3::from(set.vertices[*index as usize].normal);
            if normal.dot(face) < least_cosine {
                if normal != Vec3::ZERO {
                    *index = set.duplicate(*index);
                }
                set.vertices[*index as usize].normal = face.into();
            }
        }
    }
}
