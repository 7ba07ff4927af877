//! Cuts a draw into batches of primitives, within which a vertex is shaded once.

use fragsim_shader::BATCH_LANES;
use fragsim_trace::{Draw, Geometry, Topology};
use std::ops::Range;

/// One run of the vertex shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invocation {
    /// `gl_VertexIndex`.
    pub vertex: u32,
    /// Counted from the draw's first instance.
    pub instance: u32,
}

/// Three invocations of a chunk, the provoking one first. A line or a point repeats its last.
#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    pub corners: [u8; 3],
    /// Where its first vertex lies in the sequence of indices.
    pub first_index: u32,
    /// `gl_PrimitiveID`.
    pub id: u32,
    /// Counted from the draw's first instance.
    pub instance: u32,
}

/// What the hardware shades and hands on together, as ranges of its chunk.
#[derive(Clone, Debug)]
pub struct VertexBatch {
    pub invocations: Range<usize>,
    pub triangles: Range<usize>,
}

/// As many batches as the host shades at once.
#[derive(Default)]
pub struct Chunk {
    /// Counts the chunks of the pass, from 1.
    pub number: u64,
    pub invocations: Vec<Invocation>,
    pub triangles: Vec<Triangle>,
    pub batches: Vec<VertexBatch>,
}

/// A place among a draw's primitives.
#[derive(Clone, Copy, Default)]
struct Walk {
    instance: u32,
    id: u32,
    /// The first index of the present run, which a restart or the draw's end closes.
    run_start: u32,
    /// The first index of the next run.
    next_run: u32,
    /// The primitives of the present run that are done, and all of them.
    done: u32,
    in_run: u32,
}

impl Walk {
    /// Moves on to a run with a primitive left, and returns whether the draw has one.
    #[inline]
    fn find_primitive(&mut self, geometry: &Geometry, indices: &IndexReader) -> bool {
        while self.done == self.in_run && self.instance < geometry.instance_count {
            if self.next_run >= geometry.vertex_count {
                // If one instance makes nothing, none does.
                let instance =
                    if self.id == 0 { geometry.instance_count } else { self.instance + 1 };
                *self = Self { instance, ..Self::default() };
                continue;
            }
            let mut rest = self.next_run..geometry.vertex_count;
            let end =
                (indices.restart.and_then(|restart| rest.find(|&at| indices.read(at) == restart)))
                    .unwrap_or(geometry.vertex_count);
            (self.done, self.in_run) = (0, geometry.topology.primitives(end - self.next_run));
            (self.run_start, self.next_run) = (self.next_run, end.saturating_add(1));
        }
        self.instance < geometry.instance_count
    }
}

/// A draw's indices, before the vertex offset.
struct IndexReader<'a> {
    bytes: &'a [u8],
    /// 0 where there is no index buffer.
    bytes_each: usize,
    restart: Option<u32>,
}

impl<'a> IndexReader<'a> {
    fn new(geometry: &Geometry, bytes: &'a [u8]) -> Self {
        let bytes_each = geometry.indices.map_or(0, |indices| indices.bytes_each);
        let restarts = geometry.indices.filter(|indices| indices.restart);
        Self { bytes, bytes_each, restart: restarts.map(|_| u32::MAX >> (32 - 8 * bytes_each)) }
    }

    #[inline(always)]
    fn read(&self, at: u32) -> u32 {
        match self.bytes_each {
            0 => at,
            1 => self.bytes[at as usize].into(),
            2 => u16::from_le_bytes(self.bytes.as_chunks().0[at as usize]).into(),
            _ => u32::from_le_bytes(self.bytes.as_chunks().0[at as usize]),
        }
    }
}

/// Walks the primitives of one draw.
pub struct Assembler {
    max_vertices: usize,
    max_triangles: usize,
    reuse_window: u32,
    /// Indices read so far, which may wrap.
    position: u32,
    /// By invocation: the position of the last index that named it.
    last_named: [u32; BATCH_LANES],
    walk: Walk,
    /// By the low bits of a vertex, the invocation that last had those bits.
    hints: [u8; 1024],
}

impl Assembler {
    pub fn new(max_vertices: u32, max_triangles: u32, reuse_window: u32) -> Self {
        let (max_vertices, max_triangles) = (max_vertices as usize, max_triangles as usize);
        Self {
            max_vertices,
            max_triangles,
            reuse_window,
            position: 0,
            last_named: [0; _],
            walk: Walk::default(),
            hints: [0; _],
        }
    }

    /// Goes back to the first triangle, for another draw.
    pub fn rewind(&mut self) {
        self.walk = Walk::default();
    }

    /// Refills `chunk` with the next batches. It is left empty at the end of the draw.
    pub fn assemble(&mut self, draw: &Draw, index_bytes: &[u8], chunk: &mut Chunk) {
        chunk.number += 1;
        chunk.invocations.clear();
        chunk.triangles.clear();
        chunk.batches.clear();
        let (geometry, indices) = (&draw.geometry, IndexReader::new(&draw.geometry, index_bytes));
        let (topology, last_provokes) = (geometry.topology, draw.raster.last_vertex_provokes);
        while self.walk.find_primitive(geometry, &indices)
            && chunk.invocations.len() + self.max_vertices <= BATCH_LANES
        {
            let (first, first_triangle) = (chunk.invocations.len(), chunk.triangles.len());
            while self.walk.find_primitive(geometry, &indices)
                && chunk.triangles.len() - first_triangle < self.max_triangles
            {
                let Walk { instance, id, run_start, done, .. } = self.walk;
                let places = places(topology, done, last_provokes).map(|at| run_start + at);
                let vertices =
                    places.map(|at| indices.read(at).wrapping_add_signed(geometry.vertex_offset));
                let Some(corners) = self.add_vertices(vertices, topology.corners(), first, chunk)
                else {
                    break;
                };
                chunk.triangles.push(Triangle { corners, first_index: places[0], id, instance });
                (self.walk.done, self.walk.id) = (done + 1, id + 1);
            }
            let (invocations, triangles) =
                (first..chunk.invocations.len(), first_triangle..chunk.triangles.len());
            chunk.batches.push(VertexBatch { invocations, triangles });
        }
    }

    /// Adds the first `count` of some vertices to the batch that starts at invocation `first`, and
    /// returns their invocations, unless they overflow it.
    #[inline(always)]
    fn add_vertices(
        &mut self,
        vertices: [u32; 3],
        count: usize,
        first: usize,
        chunk: &mut Chunk,
    ) -> Option<[u8; 3]> {
        let before = chunk.invocations.len();
        let mut corners = [0; 3];
        for (at, vertex) in vertices.into_iter().enumerate() {
            if at >= count {
                corners[at] = corners[at - 1];
                continue;
            }
            let corner = &mut corners[at];
            self.position = self.position.wrapping_add(1);
            let is_recent = |&known: &usize| {
                self.position.wrapping_sub(self.last_named[known]) <= self.reuse_window
            };
            if let Some(known) = self.find(vertex, first, &chunk.invocations).filter(is_recent) {
                *corner = known as u8;
            } else if chunk.invocations.len() - first < self.max_vertices {
                *corner = chunk.invocations.len() as u8;
                self.hints[vertex as usize % self.hints.len()] = *corner;
                chunk.invocations.push(Invocation { vertex, instance: self.walk.instance });
            } else {
                chunk.invocations.truncate(before);
                return None;
            }
            self.last_named[usize::from(*corner)] = self.position;
        }
        Some(corners)
    }

    #[inline]
    fn find(&self, vertex: u32, first: usize, invocations: &[Invocation]) -> Option<usize> {
        let hint = usize::from(self.hints[vertex as usize % self.hints.len()]);
        let (wanted, hinted) = (
            Invocation { vertex, instance: self.walk.instance },
            *invocations.get(hint).filter(|_| hint >= first)?,
        );
        if hinted == wanted {
            return Some(hint);
        }
        // Only a later vertex with the same low bits can have taken the hint over.
        let collides = ((hinted.vertex ^ vertex) as usize).is_multiple_of(self.hints.len());
        collides.then(|| (first..hint).rfind(|&at| invocations[at] == wanted)).flatten()
    }
}

/// Where a primitive's corners lie in its run of indices, from the provoking one. A triangle keeps
/// its winding.
#[inline(always)]
fn places(topology: Topology, at: u32, last_provokes: bool) -> [u32; 3] {
    let odd = at % 2;
    match (topology, last_provokes) {
        (Topology::TriangleList, false) => [3 * at, 3 * at + 1, 3 * at + 2],
        (Topology::TriangleList, true) => [3 * at + 2, 3 * at, 3 * at + 1],
        (Topology::TriangleStrip, false) => [at, at + 1 + odd, at + 2 - odd],
        (Topology::TriangleStrip, true) => [at + 2, at + odd, at + 1 - odd],
        (Topology::TriangleFan, false) => [at + 1, at + 2, 0],
        (Topology::TriangleFan, true) => [at + 2, 0, at + 1],
        (Topology::LineList, false) => [2 * at, 2 * at + 1, 2 * at + 1],
        (Topology::LineList, true) => [2 * at + 1, 2 * at, 2 * at],
        (Topology::LineStrip, false) => [at, at + 1, at + 1],
        (Topology::LineStrip, true) => [at + 1, at, at],
        (Topology::PointList, _) => [at; 3],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fragsim_trace::{BufferId, BufferRange, Indices, ShaderId};

    #[test]
    fn a_batch_shades_each_vertex_once_even_when_low_bits_collide() {
        let indices: [u32; 9] = [0, 1024, 2048, 2048, 0, 1024, 0, 5, 6];
        let range = BufferRange { buffer: BufferId(0), offset: 0, length: 36 };
        let geometry = Geometry {
            indices: Some(Indices { range, bytes_each: 4, restart: false }),
            vertex_count: 9,
            instance_count: 1,
            ..Geometry::default()
        };
        let draw = Draw::new(geometry, ShaderId(0), ShaderId(1), [1; 2]);
        let mut chunk = Chunk::default();
        Assembler::new(4, 32, 99).assemble(&draw, bytemuck::cast_slice(&indices), &mut chunk);
        let vertices: Vec<_> =
            chunk.invocations.iter().map(|invocation| invocation.vertex).collect();
        assert_eq!(vertices, [0, 1024, 2048, 0, 5, 6]);
        let corners: Vec<_> = chunk.triangles.iter().map(|triangle| triangle.corners).collect();
        assert_eq!(corners, [[0, 1, 2], [2, 0, 1], [3, 4, 5]]);
    }
}
