//! Rules for which quads share a warp.

use super::{Closing, Warps};
use crate::engine::{Cycle, policies};
use crate::stats::Stats;
use crate::work::geometry::Primitive;
use crate::work::in_flight::Span;
use in_order::Queue;

policies! {
    /// Which quads may share a warp.
    pub enum PackingPolicy: fn(Setting) -> dyn Packing {
        single_primitive::SinglePrimitive,
        in_order::InOrder,
        tile_coalescing::TileCoalescing,
        #[cfg(test)] faulty::Faulty,
    }
}

/// What a policy is built for.
#[derive(Clone, Copy)]
pub struct Setting {
    /// The draws of the pass.
    pub draws: usize,
    /// The tiles of the screen.
    pub tiles: usize,
}

/// Holds quads back until it closes them into warps. It must close every quad, and those of one
/// tile in the order in which they came; the packer checks both.
pub trait Packing {
    /// Takes a primitive's quads in one tile: one span, or under per-sample shading one a sample.
    fn accept(&mut self, now: Cycle, primitive: &Primitive, spans: &[Span], warps: &mut Warps);

    /// When the quad that has waited longest came, if any is held.
    fn oldest_arrival(&self) -> Option<Cycle>;

    /// Closes the group that holds that quad.
    fn close_oldest(&mut self, why: Closing, warps: &mut Warps);

    /// Adds the policy's own counters to each draw's stats.
    fn report(&self, _stats: &mut [Stats]) {}
}
