//! Boxes around meshes, by which cameras frame them.

use crate::Vertex;
use glam::{DMat4, DVec3, Vec3};

/// The share of the target and of the depth range that the meshes fill.
pub const FILL: f32 = 0.9;

/// A box around positions.
#[derive(Clone, Copy)]
pub struct Bounds {
    low: [f32; 3],
    high: [f32; 3],
}

impl Bounds {
    pub const EMPTY: Self = Self { low: [f32::MAX; 3], high: [f32::MIN; 3] };

    /// The box around the finite positions that `indices` name.
    pub fn of(vertices: &[Vertex], indices: &[u32]) -> Self {
        Self::around(indices.iter().map(|&index| vertices[index as usize].position))
    }

    fn around(positions: impl Iterator<Item = [f32; 3]>) -> Self {
        let finite = positions.filter(|position| position.iter().all(|part| part.is_finite()));
        finite.map(|point| Self { low: point, high: point }).fold(Self::EMPTY, Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            low: std::array::from_fn(|axis| self.low[axis].min(other.low[axis])),
            high: std::array::from_fn(|axis| self.high[axis].max(other.high[axis])),
        }
    }

    /// Corner i is high along the axes of i's bits. An empty box is a point at the origin.
    pub fn corners(self) -> [DVec3; 8] {
        let sides = if self.is_empty() { [[0.0; 3]; 2] } else { [self.low, self.high] };
        std::array::from_fn(|corner| {
            Vec3::from([0, 1, 2].map(|axis| sides[corner >> axis & 1][axis])).as_dvec3()
        })
    }

    pub fn center(self) -> DVec3 {
        let [low, .., high] = self.corners();
        low.midpoint(high)
    }

    /// The box around this one, once it is transformed.
    pub fn moved(self, transform: DMat4) -> Self {
        let corners = self.corners().map(|at| transform.transform_point3(at).as_vec3().into());
        Self::around(corners.into_iter().filter(|_| !self.is_empty()))
    }

    fn is_empty(self) -> bool {
        self.low[0] > self.high[0]
    }

    /// The defines of `built-in.vert` for an orthographic view of the box, down the z axis with y up.
    pub fn camera(self, target_size: [u32; 2]) -> Vec<(String, String)> {
        let center = [0, 1, 2].map(|axis| self.low[axis] / 2.0 + self.high[axis] / 2.0);
        let [across, up, deep] = [0, 1, 2].map(|axis| self.high[axis] - self.low[axis]);
        let [width, height] = target_size.map(|side| side as f32);
        let units_per_pixel = (across / width).max(up / height);
        let spans = [units_per_pixel * width / 2.0, -units_per_pixel * height / 2.0, -deep];
        let scale =
            spans.map(|span| Some(FILL / span).filter(|scale| scale.is_finite()).unwrap_or(0.0));
        let vector = |[x, y, z]: [f32; 3]| format!("vec3({x:e}, {y:e}, {z:e})");
        vec![("CENTER".into(), vector(center)), ("SCALE".into(), vector(scale))]
    }
}
