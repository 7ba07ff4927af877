//! Runs the vertex shader, and projects what it gives.

use super::{Assembled, Vertex, fill_inputs};
use crate::work::DrawState;
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::ir::Output;
use fragsim_shader::{Batch, Executor, LaneMask, Lanes, Record, Runaway};

use std::sync::Arc;

/// The host runs vertices in groups of this many, whatever warps they are timed in.
pub const HOST_WARP_LANES: usize = 64;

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
    let executable = &state.plan.vertex.executable;
    let count = chunk.invocations.len();
    fill_inputs(state, &chunk.invocations, buffers, executor.inputs_mut(executable));
    let warps = count.div_ceil(HOST_WARP_LANES);
    let mut running = LaneMask::NONE;
    for warp in 0..warps {
        running.add_group(
            warp,
            HOST_WARP_LANES,
            (1 << HOST_WARP_LANES.min(count - warp * HOST_WARP_LANES)) - 1,
        );
    }
    let batch = Batch { warps, warp_lanes: HOST_WARP_LANES, running, live: running };
    executor.run(executable, &state.vertex_bindings, buffers, batch, record)?;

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
