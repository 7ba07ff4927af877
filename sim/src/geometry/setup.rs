//! Triangle setup: culls, clips, and fits edges and planes.

use super::clip::{Corner, OWN_WEIGHTS, Vertex, clip};
use super::primitive::Planes;
use super::vertices::Vertices;
use super::{Edge, PixelBounds, Placed, Primitive, SUBPIXEL_BITS, Triangles};
use crate::draw_state::DrawState;
use crate::engine::{Alarm, Cycle, Delay, Link, LinkConfig, Rate, Server, Within};
use crate::message::Message;
use crate::pass::Shared;
use crate::screen::sample_positions;
use crate::stats::{PerDraw, Stats, declare_counters};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::LaneMask;
use fragsim_trace::Face;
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
    /// Further cycles for a triangle that crosses the near or far plane.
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
            /// Triangles wholly outside the view volume, or with a position that is not finite.
            triangles_outside: u64 = "triangles",
            /// Triangles cut by the near or far plane or the guard band. The counters below count
            /// their pieces.
            triangles_clipped: u64 = "triangles",
            /// Triangles dropped for the side that they show.
            triangles_facing_away: u64 = "triangles",
            /// Triangles with no area, or with no sample position in their scissored bounds.
            triangles_empty: u64 = "triangles",
            /// Triangles sent to the rasterizer.
            triangles_sent: u64 = "triangles",
        }
    }
}

pub struct Setup {
    config: SetupConfig,
    server: Server,
    counters: PerDraw<SetupCounters>,
    sequence: u64,
    /// The least and greatest x and y of a sample in its pixel, in subpixels.
    sample_reach: [[i32; 2]; 2],
}

impl Setup {
    pub const NAME: &str = "setup";

    pub fn new(config: &SetupConfig, alarm: Alarm, shared: &Shared) -> Self {
        let draws = shared.draws.len();
        let along = |axis: usize| {
            sample_positions(shared.grid.samples)
                .iter()
                .map(move |at| i32::from(at[axis]) << (SUBPIXEL_BITS - 4))
        };
        let least = [0, 1].map(|axis| along(axis).fold(i32::MAX, i32::min));
        let greatest = [0, 1].map(|axis| along(axis).fold(0, i32::max));
        Self {
            config: config.clone(),
            server: Server::new(alarm, draws),
            counters: PerDraw::new(draws),
            sequence: 0,
            sample_reach: [least, greatest],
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
            let corners = vertices.triangles[index].corners.map(usize::from);
            let [a, b, c] = corners.map(|corner| &vertices.positions[corner]);
            let outside_any = a.outside | b.outside | c.outside;
            if a.outside & b.outside & c.outside != 0 || outside_any & Vertex::INVALID != 0 {
                self.counters[state.index].triangles_outside += 1;
                continue;
            }
            in_view += 1;
            self.server.work(each);
            let sequence = self.sequence;
            if outside_any & Vertex::CUT == 0 {
                let corner = |&vertex, at: usize| Corner { vertex, weights: OWN_WEIGHTS[at] };
                self.set_up(
                    [corner(a, 0), corner(b, 1), corner(c, 2)],
                    vertices,
                    index,
                    state,
                    output,
                );
            } else {
                self.set_up_clipped([*a, *b, *c], vertices, index, state, output);
            }
            if self.sequence != sequence {
                for corner in corners {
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

    #[cold]
    fn set_up_clipped(
        &mut self,
        triangle: [Vertex; 3],
        vertices: &Rc<Vertices>,
        index: usize,
        state: &DrawState,
        output: &mut Link<Message<Placed>>,
    ) {
        self.counters[state.index].triangles_clipped += 1;
        // Hardware's guard band is far wider than ours, so only depth takes it time.
        if triangle.iter().any(|vertex| vertex.outside & Vertex::BEYOND_DEPTH != 0) {
            self.server.work(
                self.config.clip_cycles.time()
                    + self.config.clip_varying_cycles.time() * state.plan.varyings as u32,
            );
        }
        let polygon = clip(triangle, &state.projection);
        for last in 2..polygon.len() {
            self.set_up(
                [polygon[0], polygon[last - 1], polygon[last]],
                vertices,
                index,
                state,
                output,
            );
        }
    }

    #[inline(always)]
    fn set_up(
        &mut self,
        corners: [Corner; 3],
        vertices: &Rc<Vertices>,
        index: usize,
        state: &DrawState,
        output: &mut Link<Message<Placed>>,
    ) {
        let counters = &mut self.counters[state.index];
        let [a, b, c] = corners.each_ref().map(|corner| corner.vertex.screen);
        let area = i64::from(b[0] - a[0]) * i64::from(c[1] - a[1])
            - i64::from(c[0] - a[0]) * i64::from(b[1] - a[1]);
        let faces_front = (area < 0) != state.draw.raster.front_is_clockwise;
        if area != 0
            && state.draw.raster.cull == Some(if faces_front { Face::Front } else { Face::Back })
        {
            counters.triangles_facing_away += 1;
            return;
        }
        let [least, greatest] = self.sample_reach;
        let bounds = state.scissor.intersect(PixelBounds {
            first: [0, 1].map(|axis| {
                -((greatest[axis] - a[axis].min(b[axis]).min(c[axis])) >> SUBPIXEL_BITS)
            }),
            last: [0, 1]
                .map(|axis| (a[axis].max(b[axis]).max(c[axis]) - least[axis]) >> SUBPIXEL_BITS),
        });
        if area == 0 || bounds.is_empty() {
            counters.triangles_empty += 1;
            return;
        }
        counters.triangles_sent += 1;
        self.sequence += 1;
        let (b, c) = if area > 0 { (b, c) } else { (c, b) };
        let triangle = vertices.triangles[index];
        let primitive = Rc::new(Primitive {
            draw: state.index,
            sequence: self.sequence,
            submitted: u64::from(triangle.instance)
                * u64::from(state.draw.geometry.primitives_per_instance())
                + u64::from(triangle.id),
            triangle,
            faces_front,
            bounds,
            edges: [Edge::new(a, b), Edge::new(b, c), Edge::new(c, a)],
            planes: Planes::new(&corners, area),
            vertices: vertices.clone(),
        });
        self.server.send(output, Message::Work(Placed { primitive, window: bounds }));
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.counters.report(stats);
        self.server.report(Self::NAME, end, stats);
    }
}
