//! The results of frames, passes and draws.

use crate::picture;
use fragsim_sim::{
    DepthPlacement, DerivativeWarning, Distributions, Limiter, PixelMap, Samples, ShaderProfile,
    Stats, Track,
};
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
    /// What each stage and scheduler did, if that was probed.
    #[serde(skip)]
    pub timeline: Vec<Track>,
    /// Counters over time, if they were probed.
    #[serde(skip)]
    pub samples: Option<Samples>,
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
    /// How its warps fared.
    pub histograms: Histograms,
    /// In submission order.
    pub draws: Vec<DrawResult>,
    /// Width and height in pixels.
    #[serde(skip)]
    pub size: [u32; 2],
    /// What each pixel cost, if that was probed.
    #[serde(skip)]
    pub maps: Vec<PixelMap>,
    /// What each line of its fragment shaders cost, if that was probed.
    #[serde(skip)]
    pub shaders: Vec<ShaderProfile>,
}

/// How the fragment warps of a pass fared. Each warp counts once in each histogram.
#[derive(Clone, Debug, Serialize)]
pub struct Histograms {
    /// Cycles from a warp's launch to its end.
    pub warp_latency_cycles: Vec<Bin>,
    /// Warps resident in a warp's scheduler once it is launched.
    pub resident_warps: Vec<Bin>,
}

/// A bin that is not empty. Bins are one value wide up to 255, and under 1% wide from there.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Bin {
    /// The least value in it.
    pub low: u64,
    /// The greatest.
    pub high: u64,
    /// How many warps fell in it.
    pub warps: u64,
}

impl From<Distributions> for Histograms {
    fn from(Distributions { warp_latency_cycles, resident_warps }: Distributions) -> Self {
        let [warp_latency_cycles, resident_warps] =
            [warp_latency_cycles, resident_warps].map(|histogram| {
                let bins = histogram.iter_recorded().map(|step| Bin {
                    low: histogram.lowest_equivalent(step.value_iterated_to()),
                    high: step.value_iterated_to(),
                    warps: step.count_at_value(),
                });
                bins.collect()
            });
        Self { warp_latency_cycles, resident_warps }
    }
}

/// One draw of a pass.
#[derive(Clone, Debug, Serialize)]
pub struct DrawResult {
    /// Its name in the trace, which may be empty.
    pub name: String,
    /// Where its depth and stencil tests ran, and why.
    pub depth_placement: DepthPlacement,
    /// Its derivatives and implicit-LOD fetches that not all lanes ran together, in source order.
    pub derivative_warnings: Vec<DerivativeWarning>,
    /// What held it back most.
    pub limiter: Option<Limiter>,
    /// Its counters.
    pub totals: Stats,
    /// Where it drew, as runs of a start index and a length, if its pass has maps.
    #[serde(skip)]
    pub pixels: Vec<[u32; 2]>,
}

impl FrameResult {
    pub(super) fn new(frame: &Frame, result: fragsim_sim::FrameResult) -> Self {
        let draw = |draw: fragsim_sim::DrawResult| DrawResult {
            name: draw.name,
            depth_placement: draw.depth_placement,
            derivative_warnings: draw.derivative_warnings,
            limiter: draw.stats.limiter(),
            totals: draw.stats,
            pixels: draw.pixels,
        };
        let pass = |pass: fragsim_sim::PassResult| PassResult {
            name: pass.name,
            limiter: pass.stats.limiter(),
            totals: pass.stats,
            histograms: pass.distributions.into(),
            draws: pass.draws.into_iter().map(draw).collect(),
            size: pass.size,
            maps: pass.maps,
            shaders: pass.shaders,
        };
        Self {
            number: frame.number,
            limiter: result.stats.limiter(),
            totals: result.stats,
            passes: result.passes.into_iter().map(pass).collect(),
            timeline: result.timeline,
            samples: result.samples,
            picture: result.picture.map(|shown| {
                picture::from_texels(Format::RGBA8, shown.size, &shown.to_format(Format::RGBA8))
            }),
        }
    }
}
