//! Projects vertices, and clips triangles to the depth range and the guard band.

use super::SUBPIXEL_BITS;
use fragsim_trace::Viewport;

/// How far from the origin a vertex may lie, in pixels. It keeps edge functions within 32 bits
/// across a tile, and is no knob since the cut shows in quad counts.
const GUARD_BAND_PIXELS: f32 = 32_000.0;

/// The planes that cut triangles: near, far, then the guard band's four sides.
const CUTTING_PLANES: usize = 6;

/// A draw's map from clip space to the screen.
pub struct Projection {
    scale: [f32; 3],
    offset: [f32; 3],
    /// The guard band's least x and y, then its greatest, in normalised device coordinates.
    guard: [[f32; 2]; 2],
}

impl Projection {
    pub fn new(viewport: &Viewport) -> Self {
        let [near, far] = viewport.depth_range;
        let [half_width, half_height] = viewport.size.map(|side| side / 2.0);
        let scale = [half_width, half_height, far - near];
        let offset = [viewport.corner[0] + half_width, viewport.corner[1] + half_height, near];
        let guard = [-1.0, 1.0].map(|side: f32| {
            [0, 1].map(|axis| {
                (side * GUARD_BAND_PIXELS.copysign(scale[axis]) - offset[axis]) / scale[axis]
            })
        });
        Self { scale, offset, guard }
    }

    /// The signed distances to the cutting planes; negative is outside.
    #[inline(always)]
    fn distances<T>(&self, [x, y, z, w]: [T; 4]) -> [T; CUTTING_PLANES]
    where
        T: Copy + From<f32> + std::ops::Sub<Output = T> + std::ops::Mul<Output = T>,
    {
        let [[left, top], [right, bottom]] = self.guard.map(|corner| corner.map(T::from));
        [z, w - z, x - left * w, y - top * w, right * w - x, bottom * w - y]
    }
}

/// A vertex on the screen. The screen fields mean nothing while it is outside a cutting plane.
#[derive(Clone, Copy, Debug)]
pub struct Vertex {
    pub clip: [f32; 4],
    /// Snapped, in subpixels.
    pub screen: [i32; 2],
    pub depth: f32,
    /// A bit for each cutting plane that it is outside, then for each side of the viewport, then
    /// [`Vertex::INVALID`].
    pub outside: u16,
}

impl Vertex {
    /// The bits of `outside` that call for clipping.
    pub const CUT: u16 = (1 << CUTTING_PLANES) - 1;
    /// The bits of `outside` for the near and far planes.
    pub const BEYOND_DEPTH: u16 = 0b11;
    /// The bit of `outside` for a position that is not finite, or is the eye itself.
    pub const INVALID: u16 = 1 << 15;

    #[inline(always)]
    pub fn project(clip: [f32; 4], projection: &Projection) -> Self {
        let [x, y, z, w] = clip;
        let mut outside = 0;
        let distances = projection.distances(clip).into_iter().chain([w + x, w + y, w - x, w - y]);
        for (plane, distance) in distances.enumerate() {
            outside |= u16::from(distance < 0.0) << plane;
        }
        let inverse_w = 1.0 / w;
        let is_valid = clip.iter().all(|value| value.is_finite())
            && (inverse_w.is_finite() || outside & Self::CUT != 0);
        outside |= if is_valid { 0 } else { Self::INVALID };
        // Fused, as hardware does it; an f64 holds the product exactly.
        let mapped = |axis: usize, value: f32| {
            (f64::from(value * inverse_w) * f64::from(projection.scale[axis])
                + f64::from(projection.offset[axis])) as f32
        };
        let snap = |pixels: f32| {
            // Rounding in a cut can leave a vertex just outside the guard band.
            let pixels = pixels.clamp(-GUARD_BAND_PIXELS - 512.0, GUARD_BAND_PIXELS + 512.0);
            (pixels * (1 << SUBPIXEL_BITS) as f32).round_ties_even() as i32
        };
        Self {
            clip,
            screen: [snap(mapped(0, x)), snap(mapped(1, y))],
            depth: mapped(2, z),
            outside,
        }
    }
}

/// A corner of a triangle, or of what clipping left of it.
#[derive(Clone, Copy, Debug)]
pub struct Corner {
    pub vertex: Vertex,
    /// How much of the original triangle's second and third vertex it holds.
    pub weights: [f64; 2],
}

/// The weights of a triangle's own three corners.
pub const OWN_WEIGHTS: [[f64; 2]; 3] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];

/// The convex polygon that is left of a triangle, in its winding order.
pub fn clip(triangle: [Vertex; 3], projection: &Projection) -> Vec<Corner> {
    // Each point is a position, then its two weights.
    let mut polygon: Vec<[f64; 6]> = (triangle.iter().zip(OWN_WEIGHTS))
        .map(|(vertex, [second, third])| {
            let [x, y, z, w] = vertex.clip.map(f64::from);
            [x, y, z, w, second, third]
        })
        .collect();
    for plane in 0..CUTTING_PLANES {
        let distance = |&[x, y, z, w, ..]: &[f64; 6]| projection.distances([x, y, z, w])[plane];
        let mut kept = Vec::with_capacity(polygon.len() + 1);
        for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            let from_is_inside = distance(from) >= 0.0;
            if from_is_inside {
                kept.push(*from);
            }
            if from_is_inside != (distance(to) >= 0.0) {
                // Always from the inside out, so that two triangles cut a shared edge alike.
                let (inside, outside) = if from_is_inside { (from, to) } else { (to, from) };
                let along = distance(inside) / (distance(inside) - distance(outside));
                kept.push(std::array::from_fn(|at| {
                    inside[at] + along * (outside[at] - inside[at])
                }));
            }
        }
        polygon = kept;
    }
    let corners = polygon.iter().map(|&[x, y, z, w, second, third]| {
        let clip = [x, y, z.max(0.0).min(w), w].map(|value| value as f32);
        Corner { vertex: Vertex::project(clip, projection), weights: [second, third] }
    });
    corners
        .filter(|corner| corner.vertex.clip[3].is_normal() && corner.vertex.clip[3] > 0.0)
        .collect()
}
