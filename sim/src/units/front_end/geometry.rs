//! The geometry stage: vertex batches, their memory traffic and their share of the cores.

use super::{ChunkSource, StartDraw};
use crate::engine::{
    Count, Cycle, Link, LinkConfig, Payload, Rate, Server, SimError, Throttle, Time, Waker, Within,
};
use crate::gpu::Shared;
use crate::memory::{Client, Memory};
use crate::stats::{PerDraw, Stats, declare_counters};
use crate::work::geometry::{Chunk, ShadedBatch};
use crate::work::{DrawState, Message, Token};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::ir::Input;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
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
#[derive(Clone)]
pub struct Triangles {
    pub draw: usize,
    pub chunk: Rc<Chunk>,
    /// Which of the chunk's batches it is.
    index: usize,
}

impl Triangles {
    #[inline]
    pub fn batch(&self) -> &ShadedBatch {
        &self.chunk.batches.batches[self.index]
    }
}

impl Payload for Triangles {
    fn size(&self) -> u32 {
        self.batch().triangles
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

impl Payload for VertexWork {
    fn size(&self) -> u32 {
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
    /// Its next batch, or `None` once it has no more.
    next: Option<Triangles>,
    /// What it sends once it has no more batches.
    ending: Token,
}

pub struct Geometry<'a> {
    config: GeometryConfig,
    server: Server,
    counters: PerDraw<GeometryCounters>,
    source: ChunkSource<'a>,
    /// Oldest first. The memory of one that no stage holds any more is used again.
    sent: VecDeque<Rc<Chunk>>,
    current: Option<Current>,
    /// The vertex work that each scheduler has, and the one that took the last.
    schedulers: Vec<Throttle>,
    turn: usize,
}

impl<'a> Geometry<'a> {
    pub const NAME: &'static str = "geometry";

    pub fn new(
        config: &GeometryConfig,
        waker: Waker,
        shared: &Shared,
        source: ChunkSource<'a>,
    ) -> Self {
        let draws = shared.draws.len();
        Self {
            config: config.clone(),
            server: Server::new(waker, draws),
            counters: PerDraw::new(draws),
            source,
            sent: VecDeque::new(),
            current: None,
            schedulers: vec![Throttle::default(); shared.config.core.all_schedulers() as usize],
            turn: 0,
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
                self.take_chunk(simd, draw, arrival, shared)?;
                continue;
            };
            let (draw, arrival) = (current.draw, current.arrival);
            let Some(next) = &mut current.next else {
                if !self.server.can_send(now, output, 1) {
                    return Ok(());
                }
                self.server.pass_on(now, arrival, output, current.ending.clone());
                if matches!(current.ending, Token::EndDraw(_)) && draw + 1 == shared.draws.len() {
                    current.ending = Token::EndPass(draw);
                } else {
                    self.current = None;
                }
                continue;
            };
            if next.index == next.chunk.batches.batches.len() {
                self.take_chunk(simd, draw, arrival, shared)?;
                continue;
            }
            if !(self.server.can_send(now, output, next.size()) && cores.has_room(now, 1)) {
                return Ok(());
            }
            let triangles = next.clone();
            next.index += 1;
            self.server.begin(now, arrival, draw);
            let shaded = self.time_batch(&triangles, &shared.draws[draw], shared.memory, cores);
            output.send(self.server.started_at(), shaded, Message::Work(triangles));
        }
    }

    fn take_chunk<S: Simd>(
        &mut self,
        simd: S,
        draw: usize,
        arrival: Cycle,
        shared: &mut Shared,
    ) -> Result<(), SimError> {
        /// Enough for deep queues. A binner holds far more, and none of them comes back soon.
        const MOST_WATCHED: usize = 128;
        let unused = self.sent.iter().position(|chunk| Rc::strong_count(chunk) == 1);
        let spare = unused.or((self.sent.len() == MOST_WATCHED).then_some(0));
        let spare = spare.and_then(|at| Rc::into_inner(self.sent.remove(at)?));
        let state = &shared.draws[draw];
        let chunk = (self.source.next(simd, draw, spare.map(|chunk| chunk.batches), shared))
            .map_err(|runaway| state.runaway(&state.vertex, &runaway))?;
        let next = chunk.map(|chunk| Triangles { draw, chunk: Rc::new(chunk), index: 0 });
        self.sent.extend(next.as_ref().map(|next| next.chunk.clone()));
        self.current = Some(Current { draw, arrival, next, ending: Token::EndDraw(draw) });
        Ok(())
    }

    /// Accounts for one batch, and returns when its vertices are shaded.
    #[inline(always)]
    fn time_batch(
        &mut self,
        work: &Triangles,
        state: &DrawState,
        memory: &mut Memory,
        cores: &mut Link<VertexWork>,
    ) -> Time {
        let (batch, batches) = (work.batch(), &work.chunk.batches);
        let counters = &mut self.counters[state.index];
        counters.triangles += u64::from(batch.triangles);
        counters.vertex_invocations += u64::from(batch.invocations);
        counters.batches += 1;

        let start = self.server.started_at();
        // The host fetches a batch ahead, and at a chunk's start its first batch too.
        let next = batches.batches.get(work.index + 1).unwrap_or(batch);
        let fetched_lines = if work.index == 0 { 0 } else { batch.lines.end };
        batches.lines[fetched_lines..next.lines.end].iter().for_each(|&line| memory.prefetch(line));
        let mut fetched = start;
        for &line in &batches.lines[batch.lines.clone()] {
            fetched = fetched.max(memory.read(start, line, Client::Vertex, state.index));
        }
        let inputs = &state.vertex.code.program().inputs;
        let attributes = batch.invocations
            * inputs.iter().filter(|input| matches!(input, Input::Attribute(_))).count() as u32;
        let busy = (self.config.triangles_per_cycle.time_for(batch.triangles))
            .max(self.config.attributes_per_cycle.time_for(attributes));
        let assembled = self.server.work(busy);
        self.server.send(cores, VertexWork { draw: state.index, issue: batch.issue });
        // Batches go to the schedulers in turn, and ahead of any fragments.
        self.turn = if self.turn + 1 == self.schedulers.len() { 0 } else { self.turn + 1 };
        let issued = self.schedulers[self.turn].reserve(assembled, batch.issue);
        issued.max(assembled.max(fetched) + batch.latency)
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.counters.report(stats);
        self.server.report(Self::NAME, end, stats);
    }
}
