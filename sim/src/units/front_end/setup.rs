//! The setup stage: it times culling, clipping and the fitting of edges and planes.

use super::Triangles;
use crate::engine::{Cycle, Delay, Link, LinkConfig, Rate, Server, Waker, Within, prefetch};
use crate::gpu::Shared;
use crate::stats::{PerDraw, Stats, declare_counters};
use crate::work::geometry::{Effort, Placed, PrimitiveRef};
use crate::work::{DrawState, Message};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

/// Triangle setup.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetupConfig {
    /// Cycles to start on a batch that is not wholly outside the view. It then takes as long as the
    /// slowest of the three rates below.
    pub batch_cycles: Delay,
    /// Triangles culled or set up in one cycle.
    pub triangles_per_cycle: Rate,
    /// Vertices projected in one cycle.
    pub vertices_per_cycle: Rate,
    /// Scalars of surviving vertices passed on in one cycle: the position and the varyings.
    pub outputs_per_cycle: Rate,
    /// The most of a vertex's scalars that travel in one packet.
    pub packet_scalars: Within<1, 256>,
    /// A shorter packet takes as long as one of this many.
    pub least_packet_scalars: Within<1, 256>,
    /// Further cycles for a triangle that crosses the near or far plane, or a clip distance.
    pub clip_cycles: Delay,
    /// Further cycles for each scalar varying of such a triangle.
    pub clip_varying_cycles: Delay,
    /// The link to the rasterizer, in triangles.
    pub output: LinkConfig,
}

impl SetupConfig {
    /// The scalars that one vertex is charged for.
    fn vertex_scalars(&self, varyings: u32) -> u32 {
        let (scalars, packet) = (4 + varyings, self.packet_scalars.get());
        let charged = |scalars: u32| scalars.max(self.least_packet_scalars.get());
        let rest = scalars % packet;
        scalars / packet * charged(packet) + if rest > 0 { charged(rest) } else { 0 }
    }
}

declare_counters! {
    pub struct SetupCounters {
        "setup." {
            /// Primitives wholly outside the view volume or one clip or cull distance, or with a
            /// position that is not finite.
            triangles_outside: u64 = "triangles",
            /// Primitives cut by the near or far plane, a clip distance or the guard band. The
            /// counters below count their pieces, and each edge or vertex of an unfilled triangle.
            triangles_clipped: u64 = "triangles",
            /// Triangles dropped for the side that they show.
            triangles_facing_away: u64 = "triangles",
            /// Primitives with no area, or with no sample position in their scissored bounds.
            triangles_empty: u64 = "triangles",
            /// Primitives sent to the rasterizer.
            triangles_sent: u64 = "triangles",
        }
    }
}

impl SetupCounters {
    #[inline]
    fn add(&mut self, other: &Self) {
        self.triangles_outside += other.triangles_outside;
        self.triangles_clipped += other.triangles_clipped;
        self.triangles_facing_away += other.triangles_facing_away;
        self.triangles_empty += other.triangles_empty;
        self.triangles_sent += other.triangles_sent;
    }
}

pub struct Setup {
    config: SetupConfig,
    server: Server,
    counters: PerDraw<SetupCounters>,
}

impl Setup {
    pub const NAME: &str = "setup";

    pub fn new(config: &SetupConfig, waker: Waker, shared: &Shared) -> Self {
        let draws = shared.draws.len();
        Self {
            config: config.clone(),
            server: Server::new(waker, draws),
            counters: PerDraw::new(draws),
        }
    }

    #[simd]
    pub fn tick<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        input: &mut Link<Message<Triangles>>,
        output: &mut Link<Message<Placed>>,
        shared: &Shared,
    ) {
        while self.server.peek_into(now, input, output).is_some() {
            match self.server.take(now, input) {
                Message::Work(batch) => {
                    self.set_up_batch(&batch, &shared.draws[batch.draw], output)
                }
                Message::Token(token) => self.server.send(output, Message::Token(token)),
            }
        }
    }

    #[inline(always)]
    fn set_up_batch(
        &mut self,
        work: &Triangles,
        state: &DrawState,
        output: &mut Link<Message<Placed>>,
    ) {
        let (batch, config, varyings) = (work.batch(), &self.config, state.plan.varyings as u32);
        let each = config.triangles_per_cycle.time_for(1);
        let cutting = config.clip_cycles.time() + config.clip_varying_cycles.time() * varyings;
        let time_for = |effort: Effort| each * effort.in_view.into() + cutting * effort.cut.into();
        let start = self.server.free_at();
        // They may come from another core's cache. The next batch's follow this one's.
        let later = &work.chunk.batches.primitives[batch.primitives.end..];
        later.iter().take(batch.primitives.len()).for_each(|later| prefetch(&later.draw));
        for index in batch.primitives.clone() {
            let primitive = PrimitiveRef { chunk: work.chunk.clone(), index };
            let (end, window) = (start + time_for(primitive.effort), primitive.bounds);
            output.send(start, end, Message::Work(Placed { primitive, window }));
        }
        if batch.effort.in_view > 0 {
            let outputs = batch.passed_vertices * config.vertex_scalars(varyings);
            let slowest = (config.vertices_per_cycle.time_for(batch.invocations))
                .max(config.outputs_per_cycle.time_for(outputs));
            let beyond_triangles = slowest - each * batch.effort.in_view.into();
            self.server
                .work(time_for(batch.effort) + config.batch_cycles.time() + beyond_triangles);
        }
        self.counters[state.index].add(&batch.counters);
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.counters.report(stats);
        self.server.report(Self::NAME, end, stats);
    }
}
