//! A draw as the stages see it while its pass runs.

use super::DrawPlan;
use crate::driver::binding::bind;
use crate::driver::{Resources, ShaderCode};
use crate::engine::SimError;
use crate::work::geometry::{DepthRule, Projection};
use crate::work::screen::{Coverage, PixelBounds};
use fragsim_shader::{Bindings, Runaway};
use fragsim_trace::{Draw, Pass, Viewport};

/// A shader with what it reads.
pub struct BoundShader<'a> {
    pub code: &'a ShaderCode,
    pub bindings: Bindings,
}

pub struct DrawState<'a> {
    /// In its pass.
    pub index: usize,
    pub draw: &'a Draw,
    pub plan: &'a DrawPlan,
    pub vertex: BoundShader<'a>,
    /// `None` for a draw that needs no fragment shader.
    pub fragment: Option<BoundShader<'a>>,
    pub projection: Projection,
    pub depth_rule: DepthRule,
    /// The pixels inside the target, the viewport and the scissor.
    pub scissor: PixelBounds,
}

impl<'a> DrawState<'a> {
    pub fn new(
        index: usize,
        pass: &'a Pass,
        plan: &'a DrawPlan,
        resources: &mut Resources,
    ) -> Result<Self, SimError> {
        let draw = &pass.draws[index];
        let mut bound = |code: &'a ShaderCode| match bind(
            code.program(),
            code.filter_rules,
            pass,
            index,
            resources,
        ) {
            Ok(bindings) => Ok(BoundShader { code, bindings }),
            Err(cause) => Err(SimError { place: draw.place(index), cause }),
        };
        Ok(Self {
            index,
            draw,
            plan,
            vertex: bound(&plan.vertex)?,
            fragment: plan.fragment.as_deref().map(&mut bound).transpose()?,
            projection: Projection::new(draw),
            depth_rule: DepthRule::new(draw, plan.depth_precision),
            scissor: scissor(draw, pass.size),
        })
    }

    /// The fragment shader, for stages that only draws with one reach.
    #[inline]
    pub fn fragment(&self) -> &BoundShader<'a> {
        self.fragment
            .as_ref()
            .expect("the early test drops the quads of a draw with no fragment shader")
    }

    /// How often the fragment shader would run for this coverage.
    #[inline(always)]
    pub fn invocations(&self, coverage: &Coverage) -> u64 {
        match self.fragment {
            None => 0,
            Some(_) if self.plan.per_sample => coverage.sample_count(),
            Some(_) => coverage.pixels().count().into(),
        }
    }

    pub fn error(&self, cause: String) -> SimError {
        SimError { place: self.draw.place(self.index), cause }
    }

    pub fn runaway(&self, shader: &BoundShader, runaway: &Runaway) -> SimError {
        self.error(format!(
            "{}: this loop does not end, and was stopped",
            shader.code.program().place(runaway.source)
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
