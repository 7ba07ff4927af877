//! Follows one pixel through a trace: every quad that touched it, and what became of each.

mod text;

use crate::{Error, Result, parallel};
use fragsim_sim::{CompiledFrame, Config, DepthPlacement, Options, Probe, QuadTrace};
use fragsim_trace::{Frame, Trace};
use serde::Serialize;

/// What happened at one pixel. It prints as text for a person.
#[derive(Clone, Debug, Serialize)]
pub struct Inspection {
    /// The trace's name.
    pub trace: String,
    /// Its x and y, from the top left.
    pub pixel: [u32; 2],
    /// In the trace's order.
    pub frames: Vec<InspectedFrame>,
}

/// The pixel in one frame.
#[derive(Clone, Debug, Serialize)]
pub struct InspectedFrame {
    /// As in the trace.
    pub number: u32,
    /// The pixel in the frame's picture, as 8-bit red, green, blue and alpha.
    pub rgba8: Option<[u8; 4]>,
    /// By pass, and then in primitive order.
    pub quads: Vec<InspectedQuad>,
}

/// One triangle's quad, and where it came from.
#[derive(Clone, Debug, Serialize)]
pub struct InspectedQuad {
    /// The pass's index in the frame.
    pub pass: usize,
    /// As in the trace.
    pub pass_name: String,
    /// As in the trace.
    pub draw_name: String,
    /// Where its draw's depth and stencil tests ran, and why.
    pub depth_placement: DepthPlacement,
    /// What became of it.
    #[serde(flatten)]
    pub quad: QuadTrace,
}

impl Inspection {
    /// Simulates every frame. `progress` is told the share of the work in each frame, once it is done.
    pub fn of(
        trace: &Trace,
        config: &Config,
        pixel: [u32; 2],
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Self> {
        let [x, y] = pixel;
        let sizes = || trace.frames.iter().flat_map(Frame::passes).map(|pass| pass.size);
        if !sizes().any(|[width, height]| x < width && y < height) {
            let [width, height] = sizes().max_by_key(|size| size[0] * size[1]).unwrap_or_default();
            let cause = format!(
                "the largest target of {} is {width}×{height} pixels, counted from 0,0",
                trace.name
            );
            return Err(Error::at(format!("pixel {x},{y}"), cause));
        }
        let frames = parallel::map(&trace.frames, parallel::all_cores(), |frame| {
            inspect(frame, config, pixel).inspect(|_| progress(1.0 / trace.frames.len() as f64))
        })?;
        Ok(Self { trace: trace.name.clone(), pixel, frames })
    }

    /// All of it as JSON.
    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self).map_err(Error::new)? + "\n")
    }
}

fn inspect(frame: &Frame, config: &Config, [x, y]: [u32; 2]) -> Result<InspectedFrame> {
    let probe = Probe { pixel: Some([x, y]), ..Probe::default() };
    let result = CompiledFrame::new(frame, config)
        .and_then(|compiled| {
            fragsim_sim::simulate(&compiled, &Options { probe, ..Options::default() })
        })
        .map_err(Error::new)?;
    let mut quads = Vec::new();
    for (index, pass) in result.passes.into_iter().enumerate() {
        quads.extend(pass.quads.into_iter().map(|quad| InspectedQuad {
            pass: index,
            pass_name: pass.name.clone(),
            draw_name: pass.draws[quad.draw].name.clone(),
            depth_placement: pass.draws[quad.draw].depth_placement,
            quad,
        }));
    }
    let picture = result.picture.filter(|picture| x < picture.size[0] && y < picture.size[1]);
    let rgba8 =
        picture.map(|picture| picture.to_rgba8().as_chunks().0[(y * picture.size[0] + x) as usize]);
    Ok(InspectedFrame { number: frame.number, rgba8, quads })
}
