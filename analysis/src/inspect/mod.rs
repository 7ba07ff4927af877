//! Follows one pixel through a trace: every quad that touched it, and what became of each.

mod text;

use crate::trace::{LeftOut, OpenTrace};
use crate::{Error, Result, parallel};
use fragsim_sim::{CompiledFrame, Config, DepthPlacement, Options, Probe, QuadTrace, SimError};
use fragsim_trace::{Command, Frame};
use serde::Serialize;

/// What happened at one pixel. It prints as text for a person.
#[derive(Clone, Debug, Serialize)]
pub struct Inspection {
    /// The trace's name.
    pub trace: String,
    /// Whether the trace is a recording that lost its end.
    pub cut_short: bool,
    /// The work that the frames lack.
    pub left_out: Vec<LeftOut>,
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
    /// The index of its render pass in the frame.
    pub pass: usize,
    /// As in the trace.
    pub pass_name: String,
    /// As in the trace.
    pub draw_name: String,
    /// Its draw's number in the unedited frame.
    pub draw_in_frame: usize,
    /// Where its draw's depth and stencil tests ran, and why.
    pub depth_placement: DepthPlacement,
    /// What became of it.
    #[serde(flatten)]
    pub quad: QuadTrace,
}

impl Inspection {
    /// Simulates every frame. `progress` is told the share of the work in each frame, once it is done.
    pub fn of(
        trace: &OpenTrace,
        config: &Config,
        pixel: [u32; 2],
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Self> {
        let [x, y] = pixel;
        let indices = Vec::from_iter(0..trace.numbers().len());
        let found = parallel::map(&indices, parallel::all_cores(), |&index| {
            let inspect = |frame: &Frame| inspect(frame, config, pixel);
            let played = trace.replay.play(trace.frame(index)?, config, inspect)?;
            progress(1.0 / indices.len() as f64);
            let sizes = Vec::from_iter(played.frame.passes().map(|pass| pass.size));
            Ok((played.done, played.frame.omissions, sizes))
        })?;
        let (sizes, name) = (|| found.iter().flat_map(|frame| &frame.2), &trace.frames.name);
        if !sizes().any(|&size| holds(size, pixel)) {
            let [width, height] = sizes().max_by_key(|size| size[0] * size[1]).unwrap_or(&[0; 2]);
            let cause = format!(
                "the largest target of {name} is {width}×{height} pixels, counted from 0,0"
            );
            return Err(Error::at(format!("pixel {x},{y}"), cause));
        }
        Ok(Self {
            trace: name.clone(),
            cut_short: trace.frames.is_cut_short(),
            left_out: LeftOut::by_cause(found.iter().map(|frame| (frame.0.number, &frame.1))),
            pixel,
            frames: found.into_iter().map(|frame| frame.0).collect(),
        })
    }

    /// All of it as JSON.
    pub fn to_json(&self) -> Result<String> {
        crate::table::to_json(self)
    }
}

fn holds([width, height]: [u32; 2], [x, y]: [u32; 2]) -> bool {
    x < width && y < height
}

fn inspect(frame: &Frame, config: &Config, [x, y]: [u32; 2]) -> Result<InspectedFrame, SimError> {
    let mut quads = Vec::new();
    if !frame.passes().any(|pass| holds(pass.size, [x, y])) {
        return Ok(InspectedFrame { number: frame.number, rgba8: None, quads });
    }
    let options =
        Options { probe: Probe { pixel: Some([x, y]), ..Probe::default() }, ..Options::default() };
    let result = fragsim_sim::simulate(&CompiledFrame::new(frame, config)?, &options)?;
    let passes = frame.commands.iter().zip(result.passes).filter_map(|pair| match pair {
        (Command::Pass(drawn), pass) => Some((drawn, pass)),
        _ => None,
    });
    for (index, (drawn, pass)) in passes.enumerate() {
        quads.extend(pass.quads.into_iter().map(|quad| InspectedQuad {
            pass: index,
            pass_name: pass.name.clone(),
            draw_name: pass.draws[quad.draw].name.clone(),
            draw_in_frame: drawn.draws[quad.draw].number.unwrap_or(quad.draw),
            depth_placement: pass.draws[quad.draw].depth_placement,
            quad,
        }));
    }
    let picture = result.picture.filter(|picture| holds(picture.size, [x, y]));
    let rgba8 =
        picture.map(|picture| picture.to_rgba8().as_chunks().0[(y * picture.size[0] + x) as usize]);
    Ok(InspectedFrame { number: frame.number, rgba8, quads })
}
