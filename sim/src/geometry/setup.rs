//! The setup stage: it times culling, clipping and the fitting of edges and planes.

use super::assembly::Triangle;
use super::clip::Vertex;
use super::fit::{InView, Pieces};
use super::shapes::{SampleReach, Shape, Shaper};
use super::vertices::Vertices;
use super::{Placed, Primitive, Triangles};
use crate::draw_state::DrawState;
use crate::engine::{Alarm, Cycle, Delay, Link, LinkConfig, Rate, Server, Within};
use crate::message::Message;
use crate::pass::Shared;
use crate::stats::{PerDraw, Stats, declare_counters};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::LaneMask;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// Vertices that lie side by side in a batch are passed on together, if any of them survives.
const GROUP_VERTICES: usize = 4;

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

pub struct Setup {
    config: SetupConfig,
    server: Server,
    counters: PerDraw<SetupCounters>,
    sequence: u64,
    reach: SampleReach,
}

impl Setup {
    pub const NAME: &str = "setup";

    pub fn new(config: &SetupConfig, alarm: Alarm, shared: &Shared) -> Self {
        let draws = shared.draws.len();
        Self {
            config: config.clone(),
            server: Server::new(alarm, draws),
            counters: PerDraw::new(draws),
            sequence: 0,
            reach: SampleReach::new(shared.grid.samples),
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
                Message::Mark(mark) => self.server.send(output, Message::Mark(mark)),
            }
        }
    }

    #[inline(always)]
    fn set_up_batch(
        &mut self,
        batch: &Triangles,
        state: &DrawState,
        output: &mut Link<Message<Placed>>,
    ) {
        let (vertices, each) = (&batch.vertices, self.config.triangles_per_cycle.time_for(1));
        let (mut in_view, mut surviving_groups) = (0, LaneMask::NONE);
        for index in batch.range.clone() {
            let (triangle, counters) = (vertices.triangles[index], &mut self.counters[state.index]);
            let Some(primitive) = InView::new(vertices, triangle) else {
                counters.triangles_outside += 1;
                continue;
            };
            in_view += 1;
            self.server.work(each);
            counters.triangles_clipped += u64::from(primitive.outside_any & Vertex::CUT != 0);
            // Hardware's guard band is far wider than ours, so that takes it no time.
            if primitive.outside_any & (Vertex::BEYOND_DEPTH | Vertex::CLIP_DISTANCES) != 0 {
                self.server.work(
                    self.config.clip_cycles.time()
                        + self.config.clip_varying_cycles.time() * state.plan.varyings as u32,
                );
            }
            let (sequence, shaper) = (self.sequence, Shaper { state, reach: self.reach });
            primitive.fit(shaper, &mut Sender { setup: self, state, vertices, triangle, output });
            if self.sequence != sequence {
                for corner in triangle.corners.map(usize::from) {
                    let group = (corner - batch.invocations.start) / GROUP_VERTICES;
                    surviving_groups.add_group(group, 1, 1);
                }
            }
        }
        if in_view > 0 {
            let outputs = surviving_groups.count()
                * GROUP_VERTICES as u32
                * self.config.vertex_scalars(state.plan.varyings as u32);
            let slowest = self
                .config
                .vertices_per_cycle
                .time_for(batch.invocations.len() as u32)
                .max(self.config.outputs_per_cycle.time_for(outputs));
            self.server.work(self.config.batch_cycles.time() + (slowest - each * in_view));
        }
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.counters.report(stats);
        self.server.report(Self::NAME, end, stats);
    }
}

/// Counts the pieces of one primitive, and sends on those that may cover a sample.
struct Sender<'a> {
    setup: &'a mut Setup,
    state: &'a DrawState<'a>,
    vertices: &'a Rc<Vertices>,
    triangle: Triangle,
    output: &'a mut Link<Message<Placed>>,
}

impl Pieces for Sender<'_> {
    #[inline(always)]
    fn facing_away(&mut self) {
        self.setup.counters[self.state.index].triangles_facing_away += 1;
    }

    #[inline(always)]
    fn shaped(&mut self, shape: Option<Shape>, faces_front: bool) {
        let Self { setup, state, triangle, .. } = self;
        let counters = &mut setup.counters[state.index];
        let Some(Shape { bounds, edges, fourth_edge, covers_whole_pixels, planes }) = shape else {
            counters.triangles_empty += 1;
            return;
        };
        counters.triangles_sent += 1;
        setup.sequence += 1;
        let primitive = Rc::new(Primitive {
            draw: state.index,
            sequence: setup.sequence,
            submitted: u64::from(triangle.instance)
                * u64::from(state.draw.geometry.primitives_per_instance())
                + u64::from(triangle.id),
            triangle: *triangle,
            faces_front,
            bounds,
            edges,
            fourth_edge,
            covers_whole_pixels,
            planes,
            vertices: self.vertices.clone(),
        });
        setup.server.send(self.output, Message::Work(Placed { primitive, window: bounds }));
    }
}
