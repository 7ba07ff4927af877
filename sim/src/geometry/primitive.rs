//! A triangle after setup: its edges and the planes of what it interpolates.

use super::PixelBounds;
use super::assembly::Triangle;
use super::clip::Corner;
use super::vertices::Vertices;
use crate::engine::Load;
use crate::screen::{DepthRange, Side, Tile};
use fearless_simd::{f32x16, prelude::*};
use std::rc::Rc;

/// Positions snap to 1/256 of a pixel.
pub const SUBPIXEL_BITS: u32 = 8;

/// A triangle that may cover samples.
pub struct Primitive {
    /// Its draw's index in the pass.
    pub draw: usize,
    /// Rises through the pass, in the order that results must keep.
    pub sequence: u64,
    /// How many triangles its draw submitted before it.
    pub submitted: u64,
    /// The triangle that it is, or is a piece of.
    pub triangle: Triangle,
    /// Whether it faces front.
    pub faces_front: bool,
    /// The pixels that it may cover, within the scissor.
    pub bounds: PixelBounds,
    /// A sample is covered where all three are at least 0.
    pub edges: [Edge; 3],
    /// What it interpolates.
    pub planes: Planes,
    /// The vertices of its chunk.
    pub vertices: Rc<Vertices>,
}

impl Primitive {
    /// Its area on the screen, inside the scissor or not.
    #[inline]
    pub fn area_pixels(&self) -> f32 {
        let [a, b] = [0, 1].map(|edge| self.edges[edge].step.map(i64::from));
        (a[0] * b[1] - a[1] * b[0]) as f32 / (2 << (2 * SUBPIXEL_BITS)) as f32
    }

    /// The least value of any edge, each at the corner of `area` where it is greatest or least.
    #[inline]
    fn least_edge(&self, area: PixelBounds, at_greatest: bool) -> i64 {
        let [a, b, c] = self.edges.each_ref().map(|edge| {
            let side = |axis: usize| {
                if (edge.step[axis] > 0) == at_greatest {
                    // The next pixel's border is not part of this one.
                    ((area.last[axis] + 1) << SUBPIXEL_BITS) - i32::from(!at_greatest)
                } else {
                    area.first[axis] << SUBPIXEL_BITS
                }
            };
            edge.at([side(0), side(1)])
        });
        a.min(b).min(c)
    }

    /// Whether any point of some pixels may be inside all three edges.
    #[inline]
    pub fn may_touch(&self, area: PixelBounds) -> bool {
        self.least_edge(area, true) >= 0
    }

    /// Whether it covers every point of some pixels.
    pub fn covers(&self, area: PixelBounds) -> bool {
        self.bounds.intersect(area) == area && self.least_edge(area, false) >= 0
    }
}

/// A primitive on its way to the rasterizer.
pub struct Placed {
    pub primitive: Rc<Primitive>,
    /// Only the tiles that hold these pixels are drawn.
    pub window: PixelBounds,
}

/// `step · position + constant`, over subpixels, with the fill rule folded into the constant.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The change for one subpixel along x and y.
    pub step: [i32; 2],
    /// The value at the screen's origin.
    pub constant: i64,
}

impl Edge {
    /// The edge from one vertex to the next, with the inside on its right as y points down.
    #[inline]
    pub fn new(from: [i32; 2], to: [i32; 2]) -> Self {
        let step = [from[1] - to[1], to[0] - from[0]];
        let is_top_or_left = step[0] > 0 || step[0] == 0 && step[1] > 0;
        let through =
            i64::from(step[0]) * i64::from(from[0]) + i64::from(step[1]) * i64::from(from[1]);
        Self { step, constant: -through - i64::from(!is_top_or_left) }
    }

    /// The value at a point, in subpixels.
    #[inline]
    pub fn at(&self, [x, y]: [i32; 2]) -> i64 {
        i64::from(self.step[0]) * i64::from(x)
            + i64::from(self.step[1]) * i64::from(y)
            + self.constant
    }
}

/// A value that is linear on the screen.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    at_origin: f64,
    per_pixel: [f64; 2],
}

impl Plane {
    /// The value at a tile's corner and its slopes. Near the corner, single precision is enough.
    #[inline]
    fn in_tile(&self, tile: Tile) -> [f32; 3] {
        let [x, y] = tile.corner.map(f64::from);
        let [along_x, along_y] = self.per_pixel;
        [self.at_origin + along_x * x + along_y * y, along_x, along_y].map(|value| value as f32)
    }

    /// The values at 16 points of a tile.
    #[inline(always)]
    pub fn at<S: Simd>(&self, tile: Tile, [x, y]: [f32x16<S>; 2]) -> f32x16<S> {
        let [corner, along_x, along_y] = self.in_tile(tile);
        (x * along_x + y * along_y) + corner
    }
}

/// The planes of one triangle.
pub struct Planes {
    depth: Plane,
    depth_range: DepthRange,
    /// 1 ÷ w.
    pub inverse_w: Plane,
    /// The weights of the second and third vertex, ÷ w.
    pub weights: [Plane; 2],
}

impl Planes {
    /// Fits the planes to the snapped corners. `area` is twice the signed area, in subpixels.
    #[inline(always)]
    pub fn new(corners: &[Corner; 3], area: i64) -> Self {
        let scale = f64::from(1 << SUBPIXEL_BITS);
        let [[x0, y0], [x1, y1], [x2, y2]] =
            corners.each_ref().map(|corner| corner.vertex.screen.map(f64::from));
        let per_area = scale / area as f64;
        let fit = |[first, second, third]: [f64; 3]| {
            let (rise1, rise2) = ((second - first) * per_area, (third - first) * per_area);
            let per_pixel =
                [rise1 * (y2 - y0) - rise2 * (y1 - y0), rise2 * (x1 - x0) - rise1 * (x2 - x0)];
            Plane { at_origin: first - (per_pixel[0] * x0 + per_pixel[1] * y0) / scale, per_pixel }
        };
        let depths = corners.each_ref().map(|corner| corner.vertex.depth);
        let inverse_w = corners.each_ref().map(|corner| f64::from(1.0 / corner.vertex.clip[3]));
        let weight =
            |which: usize| fit([0, 1, 2].map(|at| corners[at].weights[which] * inverse_w[at]));
        Self {
            depth: fit(depths.map(f64::from)),
            depth_range: DepthRange {
                near: depths[0].min(depths[1]).min(depths[2]),
                far: depths[0].max(depths[1]).max(depths[2]),
            },
            inverse_w: fit(inverse_w),
            weights: [weight(0), weight(1)],
        }
    }

    /// The depth at 16 points of a tile, which may lie outside the triangle.
    #[inline(always)]
    pub fn extrapolated_depth<S: Simd>(&self, tile: Tile, points: [f32x16<S>; 2]) -> f32x16<S> {
        self.depth.at(tile, points)
    }

    /// The depth at 16 covered points of a tile. Rounding cannot take it past the vertices.
    #[inline(always)]
    pub fn depth<S: Simd>(&self, tile: Tile, points: [f32x16<S>; 2]) -> f32x16<S> {
        self.depth.at(tile, points).max(self.depth_range.near).min(self.depth_range.far)
    }

    /// Bounds on what [`Self::depth`] gives in a rectangle of a tile. They are exact, as each
    /// rounded step of the sum is monotonic.
    #[inline]
    pub fn depth_range(&self, tile: Tile, first: [u32; 2], size: [u32; 2]) -> DepthRange {
        let [corner, along_x, along_y] = self.depth.in_tile(tile);
        let ends = |axis: usize, slope: f32| {
            [first[axis], first[axis] + size[axis]].map(|at| at as f32 * slope)
        };
        let (x, y) = (ends(0, along_x), ends(1, along_y));
        let clamp = |depth: f32| depth.max(self.depth_range.near).min(self.depth_range.far);
        DepthRange {
            near: clamp((x[0].min(x[1]) + y[0].min(y[1])) + corner),
            far: clamp((x[0].max(x[1]) + y[0].max(y[1])) + corner),
        }
    }

    /// The depth that is best placed to pass a test, in each of 16 rectangles of one size. It is
    /// negated for [`Side::Greater`].
    #[inline(always)]
    pub fn nearest_depth<S: Simd>(
        &self,
        tile: Tile,
        [x, y]: [f32x16<S>; 2],
        size: [f32; 2],
        side: Side,
    ) -> f32x16<S> {
        let across = |axis: usize| {
            if (self.depth.per_pixel[axis] < 0.0) == (side == Side::Less) {
                size[axis]
            } else {
                0.0
            }
        };
        self.depth(tile, [x + across(0), y + across(1)]) * side.sign()
    }
}

impl Load for Placed {
    #[inline]
    fn load(&self) -> u32 {
        1
    }

    #[inline]
    fn draw(&self) -> usize {
        self.primitive.draw
    }
}
