//! All the work on a run of primitives that does not depend on time. The stages then only time it.

use super::{
    Assembled, Assembler, InView, LineFinder, Pieces, Primitive, SampleReach, SetupCounters, Shape,
    Shaper, Triangle, Vertex, VertexBatch, VertexWarps, Vertices, shade,
};
use crate::work::screen::Grid;
use crate::work::{DrawState, PassContext};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::{Executor, LaneMask, Record, Runaway};
use std::ops::Range;
use std::sync::Arc;

/// Vertices that lie side by side in a batch are passed on together, if any of them survives.
const GROUP_VERTICES: u32 = 4;

/// What setup has had to look at, from the start of a batch.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    /// Primitives that are not wholly outside the view.
    pub in_view: u16,
    /// Those that hardware would have to cut.
    pub cut: u16,
}

/// What became of one batch.
#[derive(Default)]
pub struct ShadedBatch {
    pub triangles: u32,
    pub invocations: u32,
    /// In [`ShadedBatches::lines`].
    pub lines: Range<usize>,
    /// In [`ShadedBatches::primitives`].
    pub primitives: Range<usize>,
    pub effort: Effort,
    /// The vertices of the groups that are passed on.
    pub passed_vertices: u32,
    pub counters: SetupCounters,
    /// In [`VertexWarps::paths`].
    pub warps: Range<usize>,
}

/// The batches that the host shaded together.
#[derive(Default)]
pub struct ShadedBatches {
    pub batches: Vec<ShadedBatch>,
    /// The cache lines that they read.
    pub lines: Vec<u32>,
    pub primitives: Vec<Primitive>,
    pub warps: VertexWarps,
}

pub struct Chunk {
    pub vertices: Vertices,
    pub batches: ShadedBatches,
}

/// The next chunk of a draw, or `None` at its end.
pub type NextChunk = Result<Option<Chunk>, Runaway>;

/// Makes the chunks of a pass, one draw after another.
pub struct Chunker {
    assembler: Assembler,
    assembled: Assembled,
    record: Record,
    finder: LineFinder,
    reach: SampleReach,
    grid: Grid,
    /// The primitives of earlier chunks.
    made: u64,
}

impl Chunker {
    pub fn new(assembler: Assembler, pass: &PassContext, line_bytes: u32) -> Self {
        Self {
            assembler,
            assembled: Assembled::default(),
            record: Record::default(),
            finder: LineFinder::new(pass.addresses.clone(), line_bytes),
            reach: SampleReach::new(pass.grid.samples),
            grid: pass.grid,
            made: 0,
        }
    }

    /// `batches` is memory to use again.
    #[simd]
    pub fn next<S: Simd>(
        &mut self,
        simd: S,
        state: &DrawState,
        executor: &mut Executor,
        buffers: &mut [Arc<Vec<u8>>],
        mut batches: ShadedBatches,
    ) -> NextChunk {
        let indices = state.draw.geometry.indices.map(|indices| indices.range);
        let index_bytes = indices.map_or(&[][..], |range| &buffers[range.buffer.0][range.bytes()]);
        self.assembler.assemble(&state.draw, index_bytes, &mut self.assembled);
        if self.assembled.batches.is_empty() {
            self.assembler.rewind();
            return Ok(None);
        }
        let vertices = shade(simd, &self.assembled, state, executor, buffers, &mut self.record)?;
        batches.warps.reset(&self.record);
        batches.batches.clear();
        batches.lines.clear();
        batches.primitives.clear();

        for assembled in &self.assembled.batches {
            let first_line = batches.lines.len();

            self.finder.add_lines(state, &self.assembled, assembled, &mut batches.lines);
            let (shaper, triangles) =
                (Shaper { state, reach: self.reach, grid: self.grid }, &self.assembled.triangles);
            let batch = set_up(
                simd,
                assembled,
                triangles,
                &vertices,
                shaper,
                self.made,
                &mut batches.primitives,
            );
            let warps = batches.warps.add(
                assembled.invocations.clone(),
                vertices.positions.len(),
                &state.plan.vertex,
                &self.record,
            );
            batches.batches.push(ShadedBatch {
                lines: first_line..batches.lines.len(),
                warps,
                ..batch
            });
        }
        self.made += batches.primitives.len() as u64;
        Ok(Some(Chunk { vertices, batches }))
    }
}

#[inline(always)]
fn set_up<S: Simd>(
    simd: S,
    assembled: &VertexBatch,
    triangles: &[Triangle],
    vertices: &Vertices,
    shaper: Shaper,
    made_before: u64,
    primitives: &mut Vec<Primitive>,
) -> ShadedBatch {
    let (first, mut batch) = (primitives.len(), ShadedBatch::default());
    for &triangle in &triangles[assembled.triangles.clone()] {
        let Some(primitive) = InView::new(vertices, triangle) else {
            batch.counters.triangles_outside += 1;
            continue;
        };
        let crosses = |planes: u32| primitive.outside_any & planes != 0;
        batch.counters.triangles_clipped += u64::from(crosses(Vertex::CUT));
        batch.effort.in_view += 1;
        // Hardware's guard band is far wider than ours, so that takes it no time.
        batch.effort.cut += u16::from(crosses(Vertex::BEYOND_DEPTH | Vertex::CLIP_DISTANCES));
        primitive.fit(
            simd,
            shaper,
            &mut Collector {
                batch: &mut batch,
                primitives,
                triangle,
                state: shaper.state,
                made_before,
            },
        );
    }
    let corners = primitives[first..].iter().flat_map(|primitive| primitive.triangle.corners);
    let group =
        |corner: u8| (u32::from(corner) - assembled.invocations.start as u32) / GROUP_VERTICES;
    let groups = corners.fold(0u64, |groups, corner| groups | 1 << group(corner));
    batch.counters.triangles_sent = (primitives.len() - first) as u64;
    ShadedBatch {
        triangles: assembled.triangles.len() as u32,
        invocations: assembled.invocations.len() as u32,
        primitives: first..primitives.len(),
        passed_vertices: groups.count_ones() * GROUP_VERTICES,
        ..batch
    }
}

/// Counts the pieces of one primitive, and keeps those that may cover a sample.
struct Collector<'a> {
    batch: &'a mut ShadedBatch,
    primitives: &'a mut Vec<Primitive>,
    triangle: Triangle,
    state: &'a DrawState,
    /// The primitives of earlier chunks.
    made_before: u64,
}

impl Pieces for Collector<'_> {
    #[inline(always)]
    fn facing_away(&mut self) {
        self.batch.counters.triangles_facing_away += 1;
    }

    #[inline(always)]
    fn empty(&mut self) {
        self.batch.counters.triangles_empty += 1;
    }

    #[inline(always)]
    fn shaped(&mut self, shape: Shape, faces_front: bool) {
        let Shape { bounds, edges, fourth_edge, covers_whole_pixels, planes, lanes } = shape;
        let (triangle, per_instance) =
            (self.triangle, self.state.draw.geometry.primitives_per_instance());
        self.primitives.push(Primitive {
            lanes: lanes.unwrap_or(LaneMask::NONE),
            is_small: lanes.is_some(),
            draw: self.state.number,
            sequence: self.made_before + self.primitives.len() as u64 + 1,
            submitted: u64::from(triangle.instance) * u64::from(per_instance)
                + u64::from(triangle.id),
            triangle,
            faces_front,
            bounds,
            edges,
            fourth_edge,
            covers_whole_pixels,
            planes,
            effort: self.batch.effort,
        });
    }
}
