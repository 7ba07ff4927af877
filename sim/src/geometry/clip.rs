//! Projects vertices, and clips primitives to the depth range, the guard band and clip distances.

use super::SUBPIXEL_BITS;
use fragsim_shader::ir::MAX_DISTANCES;
use fragsim_trace::{Draw, Topology};
use std::ops::{Add, Mul, Sub};

/// How far from the origin a vertex may lie, in pixels. It keeps edge functions within 32 bits
/// across a tile, and is no knob since the cut shows in quad counts.
const GUARD_BAND_PIXELS: f32 = 32_000.0;

/// The planes that cut triangles: near, far, then the guard band's four sides.
const CUTTING_PLANES: usize = 6;

/// Depth that is not clipped is held within this, so that the slopes of its plane stay finite.
pub const MOST_DEPTH: f32 = 1e12;

/// A draw's map from clip space to the screen.
pub struct Projection {
    scale: [f32; 3],
    offset: [f32; 3],
    /// The guard band's least x and y, then its greatest, in normalised device coordinates.
    guard: [[f32; 2]; 2],
    /// The negated z of the near plane there.
    near_reach: f32,
    /// The bits of [`Vertex::outside`] that are switched off.
    open_planes: u32,
}

impl Projection {
    pub fn new(Draw { viewport, raster, geometry, .. }: &Draw) -> Self {
        let [near, far] = viewport.depth_range;
        let [half_width, half_height] = viewport.size.map(|side| side / 2.0);
        let near_reach = if raster.z_from_minus_one { 1.0 } else { 0.0 };
        let scale = [half_width, half_height, (far - near) / (1.0 + near_reach)];
        let middle = if raster.z_from_minus_one { near + scale[2] } else { near };
        let offset = [viewport.corner[0] + half_width, viewport.corner[1] + half_height, middle];
        let guard = [-1.0, 1.0].map(|side: f32| {
            [0, 1].map(|axis| {
                (side * GUARD_BAND_PIXELS.copysign(scale[axis]) - offset[axis]) / scale[axis]
            })
        });
        // A point reaches into the viewport from outside it.
        let open_planes = if raster.depth_clip { 0 } else { Vertex::BEYOND_DEPTH }
            | if geometry.topology == Topology::PointList { Vertex::BEYOND_SIDES } else { 0 };
        Self { scale, offset, guard, near_reach, open_planes }
    }

    /// The signed distances to the cutting planes; negative is outside.
    #[inline(always)]
    fn distances<T>(&self, [x, y, z, w]: [T; 4]) -> [T; CUTTING_PLANES]
    where
        T: Copy + From<f32> + Add<Output = T> + Sub<Output = T> + Mul<Output = T>,
    {
        let [[left, top], [right, bottom]] = self.guard.map(|corner| corner.map(T::from));
        [
            z + T::from(self.near_reach) * w,
            w - z,
            x - left * w,
            y - top * w,
            right * w - x,
            bottom * w - y,
        ]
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
    /// [`Vertex::INVALID`]; then one for each negative clip distance, and for each cull distance.
    pub outside: u32,
}

impl Vertex {
    /// The bits of `outside` that call for clipping.
    pub const CUT: u32 = (1 << CUTTING_PLANES) - 1 | Self::CLIP_DISTANCES;
    /// The bits of `outside` for the near and far planes.
    pub const BEYOND_DEPTH: u32 = 0b11;
    /// The bits of `outside` for the sides of the viewport.
    const BEYOND_SIDES: u32 = 0b1111 << CUTTING_PLANES;
    /// The bit of `outside` for a position that is not finite, or is the eye itself.
    pub const INVALID: u32 = 1 << 15;
    /// The bits of `outside` for clip distances.
    pub const CLIP_DISTANCES: u32 = 0xff << 16;
    /// The bits of `outside` for cull distances.
    pub const CULL_DISTANCES: u32 = 0xff << 24;

    #[inline(always)]
    pub fn project(clip: [f32; 4], projection: &Projection) -> Self {
        let [x, y, z, w] = clip;
        let mut outside = 0;
        let distances = projection.distances(clip).into_iter().chain([w + x, w + y, w - x, w - y]);
        for (plane, distance) in distances.enumerate() {
            outside |= u32::from(distance < 0.0) << plane;
        }
        outside &= !projection.open_planes;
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
            depth: mapped(2, z).clamp(-MOST_DEPTH, MOST_DEPTH),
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

/// A position, its two weights, and then its clip distances.
type Point = [f64; DISTANCES_AT + MAX_DISTANCES as usize];

const DISTANCES_AT: usize = 6;

/// Cuts one primitive.
pub struct Clipper<'a> {
    corners: &'a [Corner; 3],
    projection: &'a Projection,
    points: [Point; 3],
    /// The cutting planes and then the clip distances.
    planes: usize,
}

impl<'a> Clipper<'a> {
    /// `distances` gives the bits of each clip distance at the three corners.
    pub fn new(
        corners: &'a [Corner; 3],
        projection: &'a Projection,
        distances: impl Iterator<Item = [u32; 3]>,
    ) -> Self {
        let (mut points, mut planes) = ([Point::default(); 3], CUTTING_PLANES);
        for (point, corner) in points.iter_mut().zip(corners) {
            point[..4].copy_from_slice(&corner.vertex.clip.map(f64::from));
            point[4..DISTANCES_AT].copy_from_slice(&corner.weights);
        }
        for (at, distances) in (DISTANCES_AT..).zip(distances) {
            for (point, bits) in points.iter_mut().zip(distances) {
                point[at] = f32::from_bits(bits).clamp(f32::MIN, f32::MAX).into();
            }
            planes += 1;
        }
        Self { corners, projection, points, planes }
    }

    fn planes(&self) -> impl Iterator<Item = usize> {
        (0..self.planes).filter(|plane| self.projection.open_planes >> plane & 1 == 0)
    }

    #[inline(always)]
    fn distance(&self, point @ &[x, y, z, w, ..]: &Point, plane: usize) -> f64 {
        match plane.checked_sub(CUTTING_PLANES) {
            Some(distance) => point[DISTANCES_AT + distance],
            None => self.projection.distances([x, y, z, w])[plane],
        }
    }

    /// Where an edge crosses a plane. It goes from the inside out, so that two triangles cut a
    /// shared edge alike.
    fn crossing(&self, inside: &Point, outside: &Point, plane: usize) -> Point {
        let [from, to] = [inside, outside].map(|point| self.distance(point, plane));
        let along = from / (from - to);
        std::array::from_fn(|at| inside[at] + along * (outside[at] - inside[at]))
    }

    /// `None` at the eye.
    fn corner(&self, &[x, y, z, w, second, third, ..]: &Point) -> Option<Corner> {
        let near = 0.0 - f64::from(self.projection.near_reach) * w;
        let z = if self.projection.open_planes & Vertex::BEYOND_DEPTH == 0 {
            z.max(near).min(w)
        } else {
            z
        };
        let vertex = Vertex::project([x, y, z, w].map(|value| value as f32), self.projection);
        let corner = Corner { vertex, weights: [second, third] };
        (vertex.clip[3].is_normal() && vertex.clip[3] > 0.0).then_some(corner)
    }

    /// The convex polygon that is left of the triangle, in its winding order.
    pub fn polygon(&self) -> Vec<Corner> {
        let mut polygon = self.points.to_vec();
        for plane in self.planes() {
            let is_inside = |point: &Point| self.distance(point, plane) >= 0.0;
            if polygon.iter().all(is_inside) {
                continue;
            }
            let mut kept = Vec::with_capacity(polygon.len() + 1);
            for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
                match (is_inside(from), is_inside(to)) {
                    (true, true) => kept.push(*from),
                    (true, false) => kept.extend([*from, self.crossing(from, to, plane)]),
                    (false, true) => kept.push(self.crossing(to, from, plane)),
                    (false, false) => {}
                }
            }
            polygon = kept;
        }
        polygon.iter().filter_map(|point| self.corner(point)).collect()
    }

    /// What is left of the line between two corners.
    pub fn line(&self, ends: [usize; 2]) -> Option<[Corner; 2]> {
        let whole = ends.map(|end| self.corners[end]);
        if (whole[0].vertex.outside | whole[1].vertex.outside) & Vertex::CUT == 0 {
            return Some(whole);
        }
        let [mut start, mut end] = ends.map(|end| self.points[end]);
        for plane in self.planes() {
            match [&start, &end].map(|point| self.distance(point, plane) >= 0.0) {
                [true, true] => {}
                [true, false] => end = self.crossing(&start, &end, plane),
                [false, true] => start = self.crossing(&end, &start, plane),
                [false, false] => return None,
            }
        }
        Some([self.corner(&start)?, self.corner(&end)?])
    }
}
