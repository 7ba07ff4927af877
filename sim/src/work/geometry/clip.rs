//! Clips primitives to the depth range, the guard band and clip distances.

use super::{CUTTING_PLANES, Projection, Vertex};
use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;
use fragsim_shader::VECTOR_LANES;
use fragsim_shader::ir::MAX_DISTANCES;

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
            None => self.projection.distances::<_, f64>([x, y, z, w])[plane],
        }
    }

    /// Where an edge crosses a plane. It goes from the inside out, so that two triangles cut a
    /// shared edge alike.
    fn crossing(&self, inside: &Point, outside: &Point, plane: usize) -> Point {
        let [from, to] = [inside, outside].map(|point| self.distance(point, plane));
        let along = from / (from - to);
        std::array::from_fn(|at| inside[at] + along * (outside[at] - inside[at]))
    }

    /// Projects points, and leaves out any at the eye.
    #[simd]
    fn corners<S: Simd>(&self, simd: S, points: &[Point]) -> Vec<Corner> {
        let mut corners = Vec::with_capacity(points.len());
        for points in points.chunks(VECTOR_LANES) {
            let mut clip = [f32x16::splat(simd, 1.0); 4];
            for (lane, &[x, y, z, w, ..]) in points.iter().enumerate() {
                let near = 0.0 - f64::from(self.projection.near_reach) * w;
                let is_cut = self.projection.open_planes & Vertex::BEYOND_DEPTH == 0;
                let position = [x, y, if is_cut { z.max(near).min(w) } else { z }, w];
                clip.iter_mut().zip(position).for_each(|(lanes, value)| lanes[lane] = value as f32);
            }
            let vertices = self.projection.project(clip).into_iter().zip(points);
            corners.extend(
                vertices.map(|(vertex, point)| Corner { vertex, weights: [point[4], point[5]] }),
            );
        }
        corners.retain(|corner| corner.vertex.clip[3].is_normal() && corner.vertex.clip[3] > 0.0);
        corners
    }

    /// The convex polygon that is left of the triangle, in its winding order.
    pub fn polygon<S: Simd>(&self, simd: S) -> Vec<Corner> {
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
        self.corners(simd, &polygon)
    }

    /// What is left of the line between two corners.
    pub fn line<S: Simd>(&self, simd: S, ends: [usize; 2]) -> Option<[Corner; 2]> {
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
        self.corners(simd, &[start, end]).try_into().ok()
    }
}
