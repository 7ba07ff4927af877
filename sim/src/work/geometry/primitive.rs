//! A triangle, line or point after setup: its edges and the planes of what it interpolates.

use super::{Chunk, Effort, Plane, Planes, Triangle, Vertices};
use crate::engine::{Payload, prefetch};
use crate::work::screen::PixelBounds;
use fragsim_shader::LaneMask;
use std::ops::Deref;
use std::rc::Rc;

/// Positions snap to 1/256 of a pixel.
pub const SUBPIXEL_BITS: u32 = 8;

/// A triangle, line or point that may cover samples.
///
/// Its first host cache line has all that the stages read of a tiny one that covers none.
#[repr(C, align(64))]
pub struct Primitive {
    /// The lanes that it covers, if it [`is_small`](Self::is_small).
    pub lanes: LaneMask,
    /// The pixels that it may cover, within the scissor.
    pub bounds: PixelBounds,
    /// Its draw's number in the frame.
    pub draw: usize,
    /// What setup has looked at of its batch, up to and with it.
    pub effort: Effort,
    /// Whether it is a triangle that touches just one tile, of single samples.
    pub is_small: bool,
    /// Whether it faces front, as submitted lines and points do.
    pub faces_front: bool,
    /// Whether a pixel's centre stands for all its samples, as it does for a Bresenham line.
    pub covers_whole_pixels: bool,
    /// Rises through the pass, in the order that results must keep.
    pub sequence: u64,
    /// What was submitted, which it is or is a piece of.
    pub triangle: Triangle,
    /// What it interpolates, unless it is small and covers nothing.
    pub planes: Planes,
    /// A sample is covered where all edges are at least 0.
    pub edges: [Edge; 3],
    /// Lines and points are parallelograms.
    pub fourth_edge: Option<Edge>,
    /// How many primitives its draw submitted before it.
    pub submitted: u64,
}

/// A primitive where it was made. It keeps its whole chunk alive.
#[derive(Clone)]
pub struct PrimitiveRef {
    pub chunk: Rc<Chunk>,
    pub index: usize,
}

impl PrimitiveRef {
    /// The vertices of its chunk.
    #[inline(always)]
    pub fn vertices(&self) -> &Vertices {
        &self.chunk.vertices
    }

    /// Has the host fetch the primitive.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch::<Primitive>(self);
    }

    /// Likewise, unless it is known to cover nothing.
    #[inline(always)]
    pub fn prefetch_for_raster(&self) {
        if !(self.is_small && self.lanes.is_empty()) {
            self.prefetch();
        }
    }
}

impl Deref for PrimitiveRef {
    type Target = Primitive;

    #[inline(always)]
    fn deref(&self) -> &Primitive {
        &self.chunk.batches.primitives[self.index]
    }
}

impl Primitive {
    /// The area of the parallelogram that its first two edges span, in subpixels.
    #[inline(always)]
    fn span(&self) -> i64 {
        let [a, b] = [0, 1].map(|edge| self.edges[edge].step.map(i64::from));
        a[0] * b[1] - a[1] * b[0]
    }

    /// Its area on the screen, inside the scissor or not.
    #[inline(always)]
    pub fn area_pixels(&self) -> f32 {
        let share = if self.fourth_edge.is_some() { 1.0 } else { 0.5 };
        self.span() as f32 * share / (1 << (2 * SUBPIXEL_BITS)) as f32
    }

    /// A component of `gl_PointCoord`, if it is a point.
    pub fn point_coordinate(&self, axis: u32) -> Plane {
        let edge = self.fourth_edge.filter(|_| axis == 0).unwrap_or(self.edges[0]);
        Plane::from_edge(edge, self.span())
    }

    /// Whether a point, in subpixels, is inside all edges.
    pub fn contains(&self, point: [i32; 2]) -> bool {
        self.edges.iter().chain(&self.fourth_edge).all(|edge| edge.at(point) >= 0)
    }

    /// The least value of any edge, each at the corner of `area` where it is greatest or least.
    #[inline(always)]
    fn least_edge(&self, area: PixelBounds, at_greatest: bool) -> i64 {
        let least = Edge::least(&self.edges, area, at_greatest);
        match self.fourth_edge {
            Some(edge) => least.min(Edge::least(&[edge], area, at_greatest)),
            None => least,
        }
    }

    /// Whether any point of some pixels may be inside all edges.
    #[inline(always)]
    pub fn may_touch(&self, area: PixelBounds) -> bool {
        self.least_edge(area, true) >= 0
    }

    /// Whether it covers every point of some pixels.
    pub fn covers(&self, area: PixelBounds) -> bool {
        self.bounds.intersect(area) == area && self.least_edge(area, false) >= 0
    }
}

/// A primitive on its way to the rasterizer.
#[derive(Clone)]
pub struct Placed {
    pub primitive: PrimitiveRef,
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
    #[inline(always)]
    pub fn new(from: [i32; 2], to: [i32; 2]) -> Self {
        let step = [from[1] - to[1], to[0] - from[0]];
        let is_top_or_left = step[0] > 0 || step[0] == 0 && step[1] > 0;
        let through =
            i64::from(step[0]) * i64::from(from[0]) + i64::from(step[1]) * i64::from(from[1]);
        Self { step, constant: -through - i64::from(!is_top_or_left) }
    }

    /// The least value of some edges, each at the corner of `area` where it is greatest or least.
    #[inline(always)]
    pub fn least<const N: usize>(edges: &[Self; N], area: PixelBounds, at_greatest: bool) -> i64 {
        let mut least = i64::MAX;
        for edge in edges {
            let side = |axis: usize| {
                if (edge.step[axis] > 0) == at_greatest {
                    // The next pixel's border is not part of this one.
                    ((area.last[axis] + 1) << SUBPIXEL_BITS) - i32::from(!at_greatest)
                } else {
                    area.first[axis] << SUBPIXEL_BITS
                }
            };
            least = least.min(edge.at([side(0), side(1)]));
        }
        least
    }

    /// The value at a point, in subpixels.
    #[inline(always)]
    pub fn at(&self, [x, y]: [i32; 2]) -> i64 {
        i64::from(self.step[0]) * i64::from(x)
            + i64::from(self.step[1]) * i64::from(y)
            + self.constant
    }
}

impl Payload for Placed {
    #[inline(always)]
    fn size(&self) -> u32 {
        1
    }

    #[inline(always)]
    fn draw(&self) -> usize {
        self.primitive.draw
    }
}
