//! How the built-in vertex shader frames its meshes.

use crate::Mesh;

/// The share of the target and of the depth range that the meshes fill.
const FILL: f32 = 0.9;

/// A box around positions.
#[derive(Clone, Copy)]
pub struct Bounds {
    low: [f32; 3],
    high: [f32; 3],
}

impl Bounds {
    pub const EMPTY: Self = Self { low: [f32::MAX; 3], high: [f32::MIN; 3] };

    /// The box around the finite positions that a mesh's triangles use.
    pub fn of(mesh: &Mesh) -> Self {
        let positions = mesh.indices.iter().map(|&index| mesh.vertices[index as usize].position);
        let finite = positions.filter(|position| position.iter().all(|part| part.is_finite()));
        finite.map(|point| Self { low: point, high: point }).fold(Self::EMPTY, Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            low: std::array::from_fn(|axis| self.low[axis].min(other.low[axis])),
            high: std::array::from_fn(|axis| self.high[axis].max(other.high[axis])),
        }
    }

    /// The defines of an orthographic view of the box, down the z axis with y up.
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
