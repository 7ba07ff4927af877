//! Runs the vertex shader, and projects what it gives.

use super::{Assembled, Vertex, fill_inputs};
use crate::driver::ShaderCode;
use crate::engine::Time;
use crate::work::DrawState;
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::ir::Output;
use fragsim_shader::{Batch, Executor, LaneMask, Lanes, Record, Runaway, Visit};
use std::ops::Range;
use std::sync::Arc;

/// The shaded vertices of one chunk. They live as long as any primitive made from them.
pub struct Vertices {
    /// The number of their chunk.
    pub chunk: u64,
    pub positions: Vec<Vertex>,
    /// By output of the vertex shader, then by vertex. Positions take no room.
    varyings: Vec<u32>,
}

impl Vertices {
    /// The bits of a varying at three vertices. Varyings count in the order of the shader's outputs.
    #[inline]
    pub fn varying(&self, varying: usize, corners: [u8; 3]) -> [u32; 3] {
        let first = varying * self.positions.len();
        corners.map(|corner| self.varyings[first + usize::from(corner)])
    }
}

/// Runs the vertex shader on a chunk, and leaves its path in `record`.
#[simd]
pub fn shade<S: Simd>(
    simd: S,
    chunk: &Assembled,
    state: &DrawState,
    executor: &mut Executor,
    buffers: &mut [Arc<Vec<u8>>],
    record: &mut Record,
) -> Result<Vertices, Runaway> {
    const WARP_LANES: usize = 64;
    let shader = &state.vertex;
    let executable = &shader.code.executable;
    let count = chunk.invocations.len();
    fill_inputs(state, &chunk.invocations, buffers, executor.inputs_mut(executable));
    let warps = count.div_ceil(WARP_LANES);
    let mut running = LaneMask::NONE;
    for warp in 0..warps {
        running.add_group(warp, WARP_LANES, (1 << WARP_LANES.min(count - warp * WARP_LANES)) - 1);
    }
    let batch = Batch { warps, warp_lanes: WARP_LANES, running, live: running };
    executor.run(executable, &shader.bindings, buffers, batch, record)?;

    let outputs = &executable.program().outputs;
    let mut position = [&Lanes::ZERO; 4];
    let mut varyings = Vec::with_capacity(state.plan.varyings * count);
    for (index, (output, _)) in outputs.iter().enumerate() {
        let lanes = executor.output(executable, index);
        match *output {
            Output::Position(component) => position[component as usize] = lanes,
            _ => varyings.extend_from_slice(&lanes.0[..count]),
        }
    }
    let mut positions = state.projection.project_all(simd, position, count);
    let kinds = [
        (&state.plan.clip_distances, Vertex::CLIP_DISTANCES, Vertex::INVALID),
        (&state.plan.cull_distances, Vertex::CULL_DISTANCES, 0),
    ];
    for (distances, bits, if_nan) in kinds {
        for (bit, varying) in (bits.trailing_zeros()..).zip(distances) {
            for (vertex, &distance) in positions.iter_mut().zip(&varyings[varying * count..]) {
                let distance = f32::from_bits(distance);
                vertex.outside |=
                    if distance.is_nan() { if_nan } else { u32::from(distance < 0.0) << bit };
            }
        }
    }
    Ok(Vertices { chunk: chunk.number, positions, varyings })
}

/// What the warps of a chunk cost, each by the path that its own vertices took.
pub struct WarpCosts<'a> {
    code: &'a ShaderCode,
    record: &'a Record,
    /// That of any warp, if all vertices took one path.
    common: Option<(Time, Time)>,
}

impl<'a> WarpCosts<'a> {
    pub fn new(code: &'a ShaderCode, record: &'a Record) -> Self {
        let cost = || code.schedule.cost_alone(record.visits.iter().copied());
        Self { code, record, common: (record.states.len() == 1).then(cost) }
    }

    /// The issue time of the warps that hold some lanes, and how long the longest runs.
    pub fn of(&self, lanes: Range<usize>) -> (Time, Time) {
        let (Record { visits, states, .. }, width) = (self.record, self.code.warp_width as usize);
        let own_cost = |first: usize| {
            let mut warp = LaneMask::NONE;
            (first..lanes.end).take(width).for_each(|lane| warp.add_group(lane, 1, 1));
            let is_own = |visit: &Visit| !(states[visit.state as usize].active & warp).is_empty();
            self.code.schedule.cost_alone(visits.iter().copied().filter(is_own))
        };
        let costs = lanes
            .clone()
            .step_by(width)
            .map(|first| self.common.unwrap_or_else(|| own_cost(first)));
        costs.fold(Default::default(), |all, own| (all.0 + own.0, all.1.max(own.1)))
    }
}
