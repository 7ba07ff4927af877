//! An OBJ file's separate positions, coordinates and normals, joined into vertices.

use super::statements::Statement;
use crate::Vertex;
use crate::model::{Part, VertexSet, normals};
use std::collections::HashMap;

/// Marks an index into [`Vertices::further`], as the number of positions is not yet known.
const FURTHER: u32 = 1 << 31;

/// The coordinate and normal that a corner names, counting from 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Use {
    uv: Option<u32>,
    normal: Option<u32>,
}

/// Vertex i is the file's position i, with the coordinate and normal of its first use. Other
/// combinations follow the last position.
#[derive(Default)]
pub struct Vertices {
    set: VertexSet,
    uvs: Vec<[f32; 2]>,
    normals: Vec<[f32; 3]>,
    first_uses: Vec<Option<Use>>,
    further: Vec<(u32, Use)>,
    known_further: HashMap<(u32, Use), u32>,
}

impl Vertices {
    pub fn is_empty(&self) -> bool {
        self.set.vertices.is_empty()
    }

    /// Reads a `v`, `vt` or `vn` statement.
    pub fn read(&mut self, statement: &Statement) -> Result<(), String> {
        match statement.keyword {
            "vt" => self.uvs.push(statement.numbers(1)?.0),
            "vn" => self.normals.push(statement.numbers(3)?.0),
            _ => {
                let ([x, y, z, red, green, blue], count) = statement.numbers(3)?;
                if count == 6 {
                    self.set.colors.resize(self.set.vertices.len(), [1.0; 4]);
                    self.set.colors.push([red, green, blue, 1.0]);
                }
                self.set.vertices.push(Vertex { position: [x, y, z], ..Vertex::default() });
                self.first_uses.push(None);
            }
        }
        Ok(())
    }

    /// The handle of the vertex that a word such as `1/2/3` names.
    pub fn corner(&mut self, word: &str) -> Result<u32, String> {
        let mut parts = word.splitn(3, '/');
        let mut next = |kind, count| {
            let part = parts.next().filter(|part| !part.is_empty());
            part.map(|part| index(part, kind, count)).transpose()
        };
        let position = next("vertex", self.first_uses.len())?;
        let position = position.ok_or_else(|| format!("`{word}` names no vertex"))?;
        let uv = next("texture coordinate", self.uvs.len())?;
        let used = Use { uv, normal: next("normal", self.normals.len())? };
        if *self.first_uses[position as usize].get_or_insert(used) == used {
            return Ok(position);
        }
        Ok(*self.known_further.entry((position, used)).or_insert_with(|| {
            self.further.push((position, used));
            FURTHER | (self.further.len() as u32 - 1)
        }))
    }

    fn position_index(&self, handle: u32) -> u32 {
        handle.checked_sub(FURTHER).map_or(handle, |at| self.further[at as usize].0)
    }

    pub fn position(&self, handle: u32) -> [f32; 3] {
        self.set.vertices[self.position_index(handle) as usize].position
    }

    /// The vertices, with averaged normals where the file gives none. The handles in `parts` become
    /// their indices.
    pub fn finish(mut self, parts: &mut [Part]) -> VertexSet {
        let mut set = VertexSet { colors_are_srgb: true, ..std::mem::take(&mut self.set) };
        let positions = set.vertices.len();
        let surfaces = parts.iter().filter(|part| part.is_surface()).flat_map(|part| &part.indices);
        let triangles = surfaces.flat_map(|handles| handles.as_chunks().0);
        let by_position = triangles.map(|corners| corners.map(|at| self.position_index(at)));
        normals::average(&mut set.vertices, by_position);
        if !set.colors.is_empty() {
            set.colors.resize(positions, [1.0; 4]);
            super::super::scale_bytes(&mut set.colors);
        }
        for &(position, _) in &self.further {
            set.duplicate(position);
        }
        // A cloud of points lists a normal beside each position.
        let is_cloud =
            self.normals.len() == positions && self.first_uses.iter().all(Option::is_none);
        let first_uses = (0..)
            .zip(&self.first_uses)
            .map(|(at, used)| used.unwrap_or(Use { uv: None, normal: is_cloud.then_some(at) }));
        let uses = first_uses.chain(self.further.iter().map(|&(_, used)| used));
        for (vertex, used) in set.vertices.iter_mut().zip(uses) {
            vertex.uv = used.uv.map_or([0.0; 2], |at| self.uvs[at as usize]);
            vertex.normal = used.normal.map_or(vertex.normal, |at| self.normals[at as usize]);
            set.has_normals |= used.normal.is_some();
        }
        for handle in parts.iter_mut().flat_map(|part| &mut part.indices).flatten() {
            *handle = handle.checked_sub(FURTHER).map_or(*handle, |at| positions as u32 + at);
        }
        set
    }
}

/// Indices count from 1, or back from the latest if negative.
fn index(word: &str, kind: &str, count: usize) -> Result<u32, String> {
    let number: i64 = word.parse().map_err(|_| format!("`{word}` is not a {kind} number"))?;
    let index = if number < 0 { count as i64 + number } else { number - 1 };
    if !(0..count as i64).contains(&index) {
        return Err(format!(
            "there is no {kind} {number}: {count} come before this line, counted from 1"
        ));
    }
    Ok(index as u32)
}
