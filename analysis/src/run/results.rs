//! The results of frames, passes and draws.

use crate::picture;
use fragsim_sim::{DepthPlacement, Limiter, Stats};
use fragsim_trace::{Format, Frame};
use serde::Serialize;

/// One frame of a run.
#[derive(Clone, Debug, Serialize)]
pub struct FrameResult {
    /// The frame's number in its trace.
    pub number: u32,
    /// What held it back most.
    pub limiter: Option<Limiter>,
    /// The sum over its passes.
    pub totals: Stats,
    /// In submission order. A copy is a pass with no draws.
    pub passes: Vec<PassResult>,
    /// What it shows.
    #[serde(skip)]
    pub picture: Option<image::RgbaImage>,
}

/// One pass of a frame.
#[derive(Clone, Debug, Serialize)]
pub struct PassResult {
    /// Its name in the trace.
    pub name: String,
    /// What held it back most.
    pub limiter: Option<Limiter>,
    /// The sum over its draws.
    pub totals: Stats,
    /// In submission order.
    pub draws: Vec<DrawResult>,
}

/// One draw of a pass.
#[derive(Clone, Debug, Serialize)]
pub struct DrawResult {
    /// Its name in the trace, which may be empty.
    pub name: String,
    /// Where its depth and stencil tests ran, and why.
    pub depth_placement: DepthPlacement,
    /// What held it back most.
    pub limiter: Option<Limiter>,
    /// Its counters.
    pub totals: Stats,
}

impl FrameResult {
    pub(super) fn new(frame: &Frame, result: fragsim_sim::FrameResult) -> Self {
        let draw = |draw: fragsim_sim::DrawResult| DrawResult {
            name: draw.name,
            depth_placement: draw.depth_placement,
            limiter: draw.stats.limiter(),
            totals: draw.stats,
        };
        let pass = |pass: fragsim_sim::PassResult| PassResult {
            name: pass.name,
            limiter: pass.stats.limiter(),
            totals: pass.stats,
            draws: pass.draws.into_iter().map(draw).collect(),
        };
        Self {
            number: frame.number,
            limiter: result.stats.limiter(),
            totals: result.stats,
            passes: result.passes.into_iter().map(pass).collect(),
            picture: result.picture.map(|shown| {
                picture::from_texels(Format::Rgba8, shown.size, &shown.to_format(Format::Rgba8))
            }),
        }
    }
}
