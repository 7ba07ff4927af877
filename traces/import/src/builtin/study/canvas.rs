//! A mesh that is laid out in pixels.

use crate::{Mesh, Vertex, limits};

/// The corners of the unit square, in an order that faces front.
pub const SQUARE: [[f64; 2]; 4] = [[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]];

pub struct Canvas {
    /// The target's, in pixels.
    pub size: [f64; 2],
    pub mesh: Mesh,
}

impl Canvas {
    pub fn new(size: [u32; 2]) -> Self {
        Self { size: size.map(f64::from), mesh: Mesh::default() }
    }

    /// Refuses a scene before it is built, if it would have too many triangles.
    pub fn check_room(&self, triangles: f64) -> Result<(), String> {
        let limit = limits::GENERATED_TRIANGLES;
        if triangles > limit as f64 {
            return Err(format!(
                "these parameters need {triangles:.0} triangles on this target; the limit is {limit}"
            ));
        }
        Ok(())
    }

    /// Adds a vertex, and returns its index.
    pub fn vertex(&mut self, pixel: [f64; 2], depth: f32, color: [f32; 3], uv: [f64; 2]) -> u32 {
        let [x, y] = [0, 1].map(|axis| (2.0 * pixel[axis] / self.size[axis] - 1.0) as f32);
        let uv = uv.map(|part| part as f32);
        self.mesh.vertices.push(Vertex { position: [x, y, depth], normal: color, uv });
        self.mesh.vertices.len() as u32 - 1
    }

    /// Adds a triangle or a parallelogram. Each corner is a place and a texture coordinate.
    pub fn polygon<const N: usize>(
        &mut self,
        corners: [([f64; 2], [f64; 2]); N],
        depth: f32,
        color: [f32; 3],
    ) {
        let corners = corners.map(|(pixel, uv)| self.vertex(pixel, depth, color, uv));
        self.mesh.add_polygon(&corners);
    }

    /// Covers the target with one triangle, so that no edge crosses it. Texture coordinates
    /// advance by 1 every `period` pixels.
    pub fn cover(&mut self, period: f64) {
        let [width, height] = self.size;
        let corners = [[0.0, 0.0], [0.0, 2.0 * height], [2.0 * width, 0.0]];
        self.polygon(corners.map(|at| (at, at.map(|part| part / period))), 0.5, [0.9, 0.5, 0.2]);
    }
}

/// Turns a point about the origin, so that the x axis lies along the unit vector `direction`.
pub fn rotate([x, y]: [f64; 2], [cosine, sine]: [f64; 2]) -> [f64; 2] {
    [x * cosine - y * sine, x * sine + y * cosine]
}

/// The least and greatest coordinate of some points along one axis.
pub fn extent(points: &[[f64; 2]], axis: usize) -> [f64; 2] {
    let widen =
        |[low, high]: [f64; 2], point: &[f64; 2]| [low.min(point[axis]), high.max(point[axis])];
    points.iter().fold([f64::MAX, f64::MIN], widen)
}
