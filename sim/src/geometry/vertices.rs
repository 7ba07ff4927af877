//! Fetches attributes and runs the vertex shader.

use super::assembly::{Chunk, Invocation, Triangle};
use super::clip::Vertex;
use crate::draw_state::DrawState;
use crate::pass::Shared;
use fragsim_shader::ir::{Input, Output};
use fragsim_shader::{Batch, LaneMask, Record, Runaway};
use fragsim_trace::{Attribute, Layout, Step};

/// The shaded vertices of one chunk. They live as long as any primitive made from them.
pub struct Vertices {
    /// The number of their chunk.
    pub chunk: u64,
    pub positions: Vec<Vertex>,
    pub triangles: Vec<Triangle>,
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

/// Where an invocation's value of an attribute starts in its buffer, if all of it is in range.
#[inline]
pub fn attribute_offset(
    attribute: &Attribute,
    state: &DrawState,
    invocation: Invocation,
) -> Option<usize> {
    let element = match attribute.step {
        Step::Vertex => invocation.vertex,
        Step::Instances(divisor) => (invocation.instance.checked_div(divisor).unwrap_or(0))
            .wrapping_add(state.draw.geometry.first_instance),
    };
    let offset = (element as usize).saturating_mul(attribute.stride_bytes);
    let inside = offset.saturating_add(attribute.format.bytes()) <= attribute.range.length;
    inside.then(|| attribute.range.offset + offset)
}

/// Runs the vertex shader on a chunk, and leaves its path in `record`.
#[inline(always)]
pub fn shade(
    chunk: &Chunk,
    state: &DrawState,
    shared: &mut Shared,
    record: &mut Record,
) -> Result<Vertices, Runaway> {
    const WARP_LANES: usize = 64;
    let shader = &state.vertex;
    let executable = &shader.code.executable;
    let count = chunk.invocations.len();
    for (input, lanes) in
        executable.program().inputs.iter().zip(shared.executor.inputs_mut(executable))
    {
        fill_input(*input, &chunk.invocations, state, shared.buffers, &mut lanes.0);
    }
    let warps = count.div_ceil(WARP_LANES);
    let mut running = LaneMask::NONE;
    for warp in 0..warps {
        running.add_group(warp, WARP_LANES, (1 << WARP_LANES.min(count - warp * WARP_LANES)) - 1);
    }
    let batch = Batch { warps, warp_lanes: WARP_LANES, running, live: running };
    shared.executor.run(executable, &shader.bindings, shared.buffers, batch, record)?;

    let outputs = &executable.program().outputs;
    let mut position = [&fragsim_shader::Lanes::ZERO; 4];
    let mut varyings = Vec::with_capacity(state.plan.varyings * count);
    for (index, (output, _)) in outputs.iter().enumerate() {
        let lanes = shared.executor.output(executable, index);
        match *output {
            Output::Position(component) => position[component as usize] = lanes,
            _ => varyings.extend_from_slice(&lanes.0[..count]),
        }
    }
    let mut positions = Vec::with_capacity(count);
    for lane in 0..count {
        positions
            .push(Vertex::project(position.map(|lanes| lanes.floats()[lane]), &state.projection));
    }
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
    Ok(Vertices { chunk: chunk.number, positions, triangles: chunk.triangles.clone(), varyings })
}

fn fill_input(
    input: Input,
    invocations: &[Invocation],
    state: &DrawState,
    buffers: &[std::sync::Arc<Vec<u8>>],
    lanes: &mut [u32],
) {
    let geometry = &state.draw.geometry;
    let all = &mut lanes[..invocations.len()];
    match input {
        Input::VertexIndex => {
            all.iter_mut().zip(invocations).for_each(|(lane, invocation)| *lane = invocation.vertex)
        }
        Input::InstanceIndex => {
            all.iter_mut().zip(invocations).for_each(|(lane, invocation)| {
                *lane = invocation.instance.wrapping_add(geometry.first_instance)
            });
        }
        Input::BaseVertex => all.fill(geometry.vertex_offset.cast_unsigned()),
        Input::BaseInstance => all.fill(geometry.first_instance),
        Input::DrawId => all.fill(geometry.draw_id),
        Input::Attribute(location) => {
            let mut attributes = geometry.attributes.iter();
            let Some(attribute) = attributes.find(|attribute| attribute.location == location.index)
            else {
                return all.fill(0);
            };
            let (bytes, format, component) =
                (&buffers[attribute.range.buffer.0], attribute.format, location.component as usize);
            let is_word = matches!(
                format.layout(),
                Layout::R32 | Layout::Rg32 | Layout::Rgb32 | Layout::Rgba32
            ) && component < format.channel_count();
            for (lane, &invocation) in all.iter_mut().zip(invocations) {
                *lane = match attribute_offset(attribute, state, invocation) {
                    None => 0,
                    Some(at) if is_word => {
                        bytemuck::pod_read_unaligned(&bytes[at + 4 * component..][..4])
                    }
                    Some(at) => format.decode_channel(component, &bytes[at..]).to_bits(),
                };
            }
        }
        _ => unreachable!("the compiler gives a vertex shader no fragment input"),
    }
}
