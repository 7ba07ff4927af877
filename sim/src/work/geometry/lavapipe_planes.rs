//! Varyings as lavapipe rounds them: each has a plane of its own, in single precision, counted from
//! the screen's corner. Where a pixel's centre lies on a border between texels, that picks the texel.

use super::{PrimitiveRef, Vertex};
use crate::work::DrawState;
use fearless_simd::{f32x16, prelude::*};

/// What the planes of one triangle share.
#[derive(Clone, Copy)]
pub struct LavapipePlanes {
    /// The corner that the planes are fitted from, and then the others.
    order: [usize; 3],
    /// That corner's place, with pixels' centres at whole numbers.
    origin: [f32; 2],
    /// Along x and y, the slope for a rise of 1 towards each of the other corners.
    slopes: [[f32; 2]; 2],
    /// 1 ÷ w at each corner.
    pub inverse_w: [f32; 3],
}

impl LavapipePlanes {
    /// There are none for a line, a point, or a triangle that is cut or has next to no area.
    #[inline]
    pub fn new(primitive: &PrimitiveRef, state: &DrawState) -> Option<Self> {
        let (positions, raster) = (&primitive.vertices().positions, &state.draw.raster);
        let corners = primitive.triangle.corners.map(|corner| &positions[usize::from(corner)]);
        let is_cut = corners.iter().any(|corner| corner.outside & Vertex::CUT != 0);
        let is_clockwise = primitive.faces_front == raster.front_is_clockwise;
        let first = if raster.last_vertex_provokes { 1 + usize::from(is_clockwise) } else { 0 };
        let order = [first, (first + 1) % 3, (first + 2) % 3];
        let [[x, y], b, c] = order.map(|at| state.projection.unsnapped(corners[at]));
        let ([bx, by], [cx, cy]) = ([b[0] - x, b[1] - y], [c[0] - x, c[1] - y]);
        let per_area = 1.0 / (bx * cy - by * cx);
        (primitive.fourth_edge.is_none() && !is_cut && per_area.is_finite()).then(|| Self {
            order,
            origin: [x - 0.5, y - 0.5],
            slopes: [[cy * per_area, -by * per_area], [-cx * per_area, bx * per_area]],
            inverse_w: corners.map(|corner| 1.0 / corner.clip[3]),
        })
    }

    /// The plane through a value at each corner.
    #[inline(always)]
    pub fn fit(&self, values: [f32; 3]) -> LavapipePlane {
        let [first, second, third] = self.order.map(|at| values[at]);
        let [x, y] =
            self.slopes.map(|slope| (second - first) * slope[0] + (third - first) * slope[1]);
        LavapipePlane {
            at_origin: first - (x * self.origin[0] + y * self.origin[1]),
            per_pixel: [x, y],
        }
    }
}

#[derive(Clone, Copy)]
pub struct LavapipePlane {
    at_origin: f32,
    per_pixel: [f32; 2],
}

impl LavapipePlane {
    /// The values at the centres of 16 pixels, given by their columns and rows.
    #[inline(always)]
    pub fn at<S: Simd>(self, [x, y]: [f32x16<S>; 2]) -> f32x16<S> {
        y.mul_add_precise(self.per_pixel[1], x.mul_add_precise(self.per_pixel[0], self.at_origin))
    }
}
