//! A draw as the stages see it while its pass runs.

use super::{DrawPlan, ShaderCode};
use crate::engine::SimError;
use crate::work::geometry::{DepthRule, Projection};
use crate::work::screen::{Coverage, PixelBounds};
use fragsim_shader::{Bindings, Runaway};
use fragsim_trace::{Draw, Pass, Viewport};
use std::sync::Arc;

pub struct DrawState {
    /// In its pass.
    pub index: usize,
    /// Its number in the frame, by which messages and counters name it.
    pub number: usize,
    pub draw: Draw,
    pub plan: Arc<DrawPlan>,
    /// What its vertex shader reads.
    pub vertex_bindings: Bindings,
    pub projection: Projection,
    pub depth_rule: DepthRule,
    /// The pixels inside the target, the viewport and the scissor.
    pub scissor: PixelBounds,
}

impl DrawState {
    /// The state of draw `index` of a pass whose first draw has the number `first_draw`.
    pub fn new(
        pass: &Pass,
        first_draw: usize,
        index: usize,
        plan: Arc<DrawPlan>,
        vertex_bindings: Bindings,
    ) -> Self {
        let draw = &pass.draws[index];
        Self {
            index,
            number: first_draw + index,
            draw: draw.clone(),
            vertex_bindings,
            projection: Projection::new(draw),
            depth_rule: DepthRule::new(draw, plan.depth_precision),
            scissor: scissor(draw, pass.size),
            plan,
        }
    }

    /// The fragment shader, for stages that only draws with one reach.
    #[inline]
    pub fn fragment(&self) -> &ShaderCode {
        self.plan
            .fragment
            .as_ref()
            .expect("the early test drops the quads of a draw with no fragment shader")
    }

    /// How often the fragment shader would run for this coverage.
    #[inline(always)]
    pub fn invocations(&self, coverage: &Coverage) -> u64 {
        match self.plan.fragment {
            None => 0,
            Some(_) if self.plan.per_sample => coverage.sample_count(),
            Some(_) => coverage.pixels().count().into(),
        }
    }

    pub fn error(&self, cause: String) -> SimError {
        SimError { place: self.draw.place(self.index), cause }
    }

    pub fn runaway(&self, code: &ShaderCode, runaway: &Runaway) -> SimError {
        self.error(format!(
            "{}: this loop does not end, and was stopped",
            code.program().place(runaway.source)
        ))
    }
}

fn scissor(draw: &Draw, target_size: [u32; 2]) -> PixelBounds {
    let Viewport { corner, size, depth_range } = draw.viewport;
    if ![corner, size, depth_range].as_flattened().iter().all(|value| value.is_finite()) {
        return PixelBounds { first: [0; 2], last: [-1; 2] };
    }
    let between = |from: [f32; 2], to: [f32; 2]| PixelBounds {
        // A pixel is inside if its centre is.
        first: [0, 1].map(|axis| (from[axis].min(to[axis]) - 0.5).ceil() as i32),
        last: [0, 1].map(|axis| (from[axis].max(to[axis]) - 1.5).ceil() as i32),
    };
    let from_corner = |corner: [f32; 2], size: [f32; 2]| {
        between(corner, [corner[0] + size[0], corner[1] + size[1]])
    };
    let floats = |pair: [u32; 2]| pair.map(|value| value as f32);
    let visible = between([0.0; 2], floats(target_size)).intersect(from_corner(corner, size));
    draw.raster.scissor.map_or(visible, |rect| {
        visible.intersect(from_corner(floats(rect.corner), floats(rect.size)))
    })
}
