//! Cuts a draw into batches of triangles, within which a vertex is shaded once.

use fragsim_shader::BATCH_LANES;
use fragsim_trace::{Geometry, Topology};
use std::ops::Range;

/// One run of the vertex shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invocation {
    /// `gl_VertexIndex`.
    pub vertex: u32,
    /// Counted from the draw's first instance.
    pub instance: u32,
}

/// Three invocations of a chunk, the provoking one first.
#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    pub corners: [u8; 3],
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

/// Walks the triangles of one draw.
pub struct Assembler {
    max_vertices: usize,
    max_triangles: usize,
    reuse_window: u32,
    /// Indices read so far, which may wrap.
    position: u32,
    /// By invocation: the position of the last index that named it.
    last_named: [u32; BATCH_LANES],
    instance: u32,
    triangle: u32,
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
            instance: 0,
            triangle: 0,
            hints: [0; _],
        }
    }

    /// Goes back to the first triangle, for another draw.
    pub fn rewind(&mut self) {
        (self.instance, self.triangle) = (0, 0);
    }

    /// Refills `chunk` with the next batches. It is left empty at the end of the draw.
    pub fn assemble(&mut self, geometry: &Geometry, index_bytes: &[u8], chunk: &mut Chunk) {
        chunk.number += 1;
        chunk.invocations.clear();
        chunk.triangles.clear();
        chunk.batches.clear();
        let per_instance = geometry.primitives_per_instance();
        let instances = if per_instance == 0 { 0 } else { geometry.instance_count };
        while self.instance < instances
            && chunk.invocations.len() + self.max_vertices <= BATCH_LANES
        {
            let (first, first_triangle) = (chunk.invocations.len(), chunk.triangles.len());
            while self.instance < instances
                && chunk.triangles.len() - first_triangle < self.max_triangles
            {
                let vertices = corners(geometry.topology, self.triangle)
                    .map(|at| vertex_at(geometry, index_bytes, at));
                if !self.add_triangle(vertices, first, chunk) {
                    break;
                }
                self.triangle += 1;
                if self.triangle == per_instance {
                    (self.instance, self.triangle) = (self.instance + 1, 0);
                }
            }
            let (invocations, triangles) =
                (first..chunk.invocations.len(), first_triangle..chunk.triangles.len());
            chunk.batches.push(VertexBatch { invocations, triangles });
        }
    }

    /// Adds a triangle to the batch that starts at invocation `first`, unless its vertices overflow it.
    #[inline]
    fn add_triangle(&mut self, vertices: [u32; 3], first: usize, chunk: &mut Chunk) -> bool {
        let before = chunk.invocations.len();
        let mut corners = [0; 3];
        for (corner, vertex) in corners.iter_mut().zip(vertices) {
            self.position = self.position.wrapping_add(1);
            let is_recent = |&known: &usize| {
                self.position.wrapping_sub(self.last_named[known]) <= self.reuse_window
            };
            if let Some(known) = self.find(vertex, first, &chunk.invocations).filter(is_recent) {
                *corner = known as u8;
            } else if chunk.invocations.len() - first < self.max_vertices {
                *corner = chunk.invocations.len() as u8;
                self.hints[vertex as usize % self.hints.len()] = *corner;
                chunk.invocations.push(Invocation { vertex, instance: self.instance });
            } else {
                chunk.invocations.truncate(before);
                return false;
            }
            self.last_named[usize::from(*corner)] = self.position;
        }
        chunk.triangles.push(Triangle { corners, id: self.triangle, instance: self.instance });
        true
    }

    #[inline]
    fn find(&self, vertex: u32, first: usize, invocations: &[Invocation]) -> Option<usize> {
        let hint = usize::from(self.hints[vertex as usize % self.hints.len()]);
        let (wanted, hinted) = (
            Invocation { vertex, instance: self.instance },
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

/// Where a triangle's corners lie in the sequence of indices.
#[inline]
pub fn corners(topology: Topology, triangle: u32) -> [u32; 3] {
    let odd = triangle % 2;
    match topology {
        Topology::TriangleList => [3 * triangle, 3 * triangle + 1, 3 * triangle + 2],
        Topology::TriangleStrip => [triangle, triangle + 1 + odd, triangle + 2 - odd],
        Topology::TriangleFan => [triangle + 1, triangle + 2, 0],
        Topology::LineList => [2 * triangle, 2 * triangle + 1, 2 * triangle + 1],
        Topology::LineStrip => [triangle, triangle + 1, triangle + 1],
        Topology::PointList => [triangle; 3],
    }
}

#[inline]
fn vertex_at(geometry: &Geometry, index_bytes: &[u8], at: u32) -> u32 {
    let index = match geometry.indices.map(|indices| indices.bytes_each) {
        None => at,
        Some(2) => u16::from_le_bytes(index_bytes.as_chunks().0[at as usize]).into(),
        Some(_) => u32::from_le_bytes(index_bytes.as_chunks().0[at as usize]),
    };
    index.wrapping_add_signed(geometry.vertex_offset)
}

#[cfg(test)]
mod tests {
    use super::*;
    use fragsim_trace::{BufferId, BufferRange, Indices};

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
        let mut chunk = Chunk::default();
        Assembler::new(4, 32, 99).assemble(&geometry, bytemuck::cast_slice(&indices), &mut chunk);
        let vertices: Vec<_> =
            chunk.invocations.iter().map(|invocation| invocation.vertex).collect();
        assert_eq!(vertices, [0, 1024, 2048, 0, 5, 6]);
        let corners: Vec<_> = chunk.triangles.iter().map(|triangle| triangle.corners).collect();
        assert_eq!(corners, [[0, 1, 2], [2, 0, 1], [3, 4, 5]]);
    }
}
