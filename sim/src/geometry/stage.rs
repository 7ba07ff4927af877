//! The geometry stage: vertex batches, their memory traffic and their share of the cores.

use super::assembly::{Assembler, Chunk, VertexBatch};
use super::vertices::{Vertices, attribute_offset, shade};
use crate::SimError;
use crate::command::StartDraw;
use crate::draw_state::DrawState;
use crate::engine::{Alarm, Count, Cycle, Link, LinkConfig, Load, Rate, Server, Time, Within};
use crate::memory::Client;
use crate::message::{Mark, Message};
use crate::pass::Shared;
use crate::stats::{PerDraw, Stats, declare_counters};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::Record;
use fragsim_shader::ir::Input;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::rc::Rc;

/// Vertex fetch and shading, timed by batch.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GeometryConfig {
    /// The most distinct vertices in a batch. Triangles share vertices only within a batch.
    pub batch_vertices: Within<3, 256>,
    /// The most triangles in a batch.
    pub batch_triangles: Within<1, 1024>,
    /// How many indices back a batch looks for a vertex that it already has.
    pub reuse_window_indices: Count,
    /// Triangles assembled in one cycle.
    pub triangles_per_cycle: Rate,
    /// Scalar attributes fetched in one cycle.
    pub attributes_per_cycle: Rate,
    /// Batches that may wait for a core.
    pub queued_batches: Count,
    /// The link to setup, in triangles. It also holds those whose vertices are being shaded.
    pub output: LinkConfig,
}

declare_counters! {
    pub struct GeometryCounters {
        "" {
            /// Primitives submitted. Here and in every other counter, a line or a point counts as one
            /// triangle.
            triangles: u64 = "triangles",
            /// Runs of the vertex shader.
            vertex_invocations: u64 = "vertices",
        }
        "geometry." {
            /// Vertex batches.
            batches: u64 = "batches",
        }
    }
}

/// The triangles of one batch.
pub struct Triangles {
    pub draw: usize,
    pub vertices: Rc<Vertices>,
    /// Which of the vertices' triangles these are.
    pub range: Range<usize>,
    /// Which of the vertices they use.
    pub invocations: Range<usize>,
}

impl Load for Triangles {
    fn load(&self) -> u32 {
        self.range.len() as u32
    }

    fn draw(&self) -> usize {
        self.draw
    }
}

/// The time that shading one batch takes from a warp scheduler.
pub struct VertexWork {
    pub draw: usize,
    pub issue: Time,
}

impl Load for VertexWork {
    fn load(&self) -> u32 {
        1
    }

    fn draw(&self) -> usize {
        self.draw
    }
}

/// The draw in progress.
struct Current {
    draw: usize,
    arrival: Cycle,
    /// The shaded chunk, or `None` once the draw has no more.
    vertices: Option<Rc<Vertices>>,
    next_batch: usize,
    /// What it sends once it has no more batches.
    ending: Mark,
}

pub struct Geometry {
    config: GeometryConfig,
    server: Server,
    counters: PerDraw<GeometryCounters>,
    assembler: Assembler,
    chunk: Chunk,
    record: Record,
    current: Option<Current>,
    /// What one warp of the chunk costs its scheduler, and how long it runs.
    warp_issue: Time,
    warp_latency: Time,
}

impl Geometry {
    pub const NAME: &str = "geometry";

    pub fn new(config: &GeometryConfig, alarm: Alarm, draws: usize) -> Self {
        Self {
            config: config.clone(),
            server: Server::new(alarm, draws),
            counters: PerDraw::new(draws),
            assembler: Assembler::new(
                config.batch_vertices.get(),
                config.batch_triangles.get(),
                config.reuse_window_indices.get(),
            ),
            chunk: Chunk::default(),
            record: Record::default(),
            current: None,
            warp_issue: Time::ZERO,
            warp_latency: Time::ZERO,
        }
    }

    #[simd]
    pub fn tick<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        input: &mut Link<StartDraw>,
        output: &mut Link<Message<Triangles>>,
        cores: &mut Link<VertexWork>,
        shared: &mut Shared,
    ) -> Result<(), SimError> {
        loop {
            let Some(current) = &mut self.current else {
                if self.server.peek(now, input).is_none() {
                    return Ok(());
                }
                let (arrival, StartDraw(draw)) = input.pop(now);
                self.assembler.rewind();
                self.shade_chunk(simd, draw, arrival, shared)?;
                continue;
            };
            let (draw, arrival) = (current.draw, current.arrival);
            let Some(vertices) = &current.vertices else {
                if !self.server.can_send(now, output, 1) {
                    return Ok(());
                }
                self.server.pass_on(now, arrival, output, current.ending.clone());
                if matches!(current.ending, Mark::EndDraw(_)) && draw + 1 == shared.draws.len() {
                    current.ending = Mark::EndPass(draw);
                } else {
                    self.current = None;
                }
                continue;
            };
            let Some(batch) = self.chunk.batches.get(current.next_batch).cloned() else {
                self.shade_chunk(simd, draw, arrival, shared)?;
                continue;
            };
            let triangles = Triangles {
                draw,
                vertices: vertices.clone(),
                range: batch.triangles.clone(),
                invocations: batch.invocations.clone(),
            };
            if !(self.server.can_send(now, output, triangles.load()) && cores.has_room(now, 1)) {
                return Ok(());
            }
            current.next_batch += 1;
            self.server.begin(now, arrival, draw);
            let shaded = self.time_batch(&batch, &shared.draws[draw], shared, cores);
            output.send(self.server.started_at(), shaded, Message::Work(triangles));
        }
    }

    #[simd]
    fn shade_chunk<S: Simd>(
        &mut self,
        simd: S,
        draw: usize,
        arrival: Cycle,
        shared: &mut Shared,
    ) -> Result<(), SimError> {
        let state = &shared.draws[draw];
        let geometry = &state.draw.geometry;
        let index_bytes = geometry.indices.map_or(&[][..], |indices| {
            &shared.buffers[indices.range.buffer.0][indices.range.bytes()]
        });
        self.assembler.assemble(state.draw, index_bytes, &mut self.chunk);
        let mut vertices = None;
        if !self.chunk.batches.is_empty() {
            let shaded = shade(&self.chunk, state, shared, &mut self.record);
            vertices =
                Some(Rc::new(shaded.map_err(|runaway| state.runaway(&state.vertex, &runaway))?));
            (self.warp_issue, self.warp_latency) =
                state.vertex.code.schedule.cost_alone(&self.record.visits);
        }
        self.current =
            Some(Current { draw, arrival, vertices, next_batch: 0, ending: Mark::EndDraw(draw) });
        Ok(())
    }

    /// Accounts for one batch, and returns when its vertices are shaded.
    fn time_batch(
        &mut self,
        batch: &VertexBatch,
        state: &DrawState,
        shared: &mut Shared,
        cores: &mut Link<VertexWork>,
    ) -> Time {
        let (triangles, vertices) = (batch.triangles.len() as u32, batch.invocations.len() as u32);
        let counters = &mut self.counters[state.index];
        counters.triangles += u64::from(triangles);
        counters.vertex_invocations += u64::from(vertices);
        counters.batches += 1;

        let fetched = self.fetch(batch, state, shared);
        let inputs = &state.vertex.code.program().inputs;
        let attributes = vertices
            * inputs.iter().filter(|input| matches!(input, Input::Attribute(_))).count() as u32;
        let busy = self
            .config
            .triangles_per_cycle
            .time_for(triangles)
            .max(self.config.attributes_per_cycle.time_for(attributes));
        let assembled = self.server.work(busy);
        let warps = vertices.div_ceil(state.vertex.code.warp_width);
        self.server.send(cores, VertexWork { draw: state.index, issue: self.warp_issue * warps });
        assembled.max(fetched) + self.warp_latency
    }

    /// Reads the batch's indices and attributes, and returns when the last arrives.
    fn fetch(&self, batch: &VertexBatch, state: &DrawState, shared: &mut Shared) -> Time {
        let (memory, addresses) = (&mut *shared.memory, shared.addresses);
        let (start, geometry, line_bytes) =
            (self.server.started_at(), &state.draw.geometry, memory.line_bytes());
        let (mut fetched, mut last_line) = (start, None);
        let mut read = |line: u32| {
            if last_line.replace(line) != Some(line) {
                fetched = fetched.max(memory.read(start, line, Client::Vertex, state.index));
            }
        };
        let line_of = |address: u64| (address >> line_bytes.ilog2()) as u32;
        if let Some(indices) = geometry.indices {
            let line_at = |triangle: usize| {
                let at = self.chunk.triangles[triangle].first_index as usize;
                line_of(
                    addresses.buffer(indices.range.buffer)
                        + (indices.range.offset + at * indices.bytes_each) as u64,
                )
            };
            batch.triangles.clone().map(line_at).for_each(&mut read);
        }
        for attribute in &state.plan.fetched_attributes {
            let address = addresses.buffer(attribute.range.buffer);
            (self.chunk.invocations[batch.invocations.clone()].iter())
                .filter_map(|&invocation| attribute_offset(attribute, state, invocation))
                .for_each(|offset| read(line_of(address + offset as u64)));
        }
        if batch.invocations.start == 0 {
            self.record.lines.iter().copied().for_each(read);
        }
        fetched
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.counters.report(stats);
        self.server.report(Self::NAME, end, stats);
    }
}
