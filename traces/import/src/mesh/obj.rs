//! Wavefront OBJ files. Groups and materials are ignored: all faces form one mesh.

use super::{Fault, Mesh, Vertex, smooth_normals};
use std::collections::HashMap;

/// What a face's corner names, counting from 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Corner {
    position: u32,
    uv: Option<u32>,
    normal: Option<u32>,
}

#[derive(Default)]
struct Contents {
    positions: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
    normals: Vec<[f32; 3]>,
    corners: Vec<Corner>,
    /// Its indices count into `corners`.
    faces: Mesh,
}

pub(super) fn parse(text: &str) -> Result<Mesh, Fault> {
    let mut contents = Contents::default();
    let mut statement = String::new();
    for (index, line) in text.lines().enumerate() {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        statement.push_str(line.trim_end_matches('\\'));
        statement.push(' ');
        if !line.ends_with('\\') {
            contents.read(&statement).map_err(|cause| Fault { line: Some(index + 1), cause })?;
            statement.clear();
        }
    }
    if contents.corners.is_empty() {
        return Err("it has no faces (`f` lines); only triangles can be drawn".to_string().into());
    }
    Ok(contents.into_mesh())
}

impl Contents {
    fn read(&mut self, statement: &str) -> Result<(), String> {
        let mut words = statement.split_whitespace();
        match words.next() {
            Some("v") => self.positions.push(numbers(words, 3)?),
            Some("vt") => self.uvs.push(numbers(words, 1)?),
            Some("vn") => self.normals.push(numbers(words, 3)?),
            Some("f") => {
                let mut polygon = Vec::new();
                for word in words {
                    polygon.push(self.corners.len() as u32);
                    self.corners.push(self.corner(word)?);
                }
                if polygon.len() < 3 {
                    return Err(format!("a face needs 3 corners, and this has {}", polygon.len()));
                }
                self.faces.add_polygon(&polygon);
            }
            Some("surf") => return Err("free-form surfaces are not supported".into()),
            _ => {}
        }
        Ok(())
    }

    fn corner(&self, word: &str) -> Result<Corner, String> {
        let mut parts = word.splitn(3, '/');
        let mut next = |kind: &str, count: usize| {
            parts
                .next()
                .filter(|part| !part.is_empty())
                .map(|part| index(part, kind, count))
                .transpose()
        };
        Ok(Corner {
            position: next("vertex", self.positions.len())?
                .ok_or_else(|| format!("`{word}` names no vertex"))?,
            uv: next("texture coordinate", self.uvs.len())?,
            normal: next("normal", self.normals.len())?,
        })
    }

    /// Vertex i is the file's position i, with the coordinate and normal of its first use. Other
    /// combinations follow the last position.
    fn into_mesh(self) -> Mesh {
        let corners = self.faces.indices.iter().map(|&corner| self.corners[corner as usize]);
        let by_position: Vec<_> = corners.clone().map(|corner| corner.position).collect();
        let smooth = smooth_normals(&self.positions, &by_position);
        let vertex = |Corner { position, uv, normal }| Vertex {
            position: self.positions[position as usize],
            normal: normal.map_or(smooth[position as usize], |index| self.normals[index as usize]),
            uv: uv.map_or([0.0; 2], |index| self.uvs[index as usize]),
        };
        let bare = |position| vertex(Corner { position, uv: None, normal: None });
        let mut vertices: Vec<_> = (0..self.positions.len() as u32).map(bare).collect();
        let mut used = vec![false; vertices.len()];
        let mut known = HashMap::new();
        let indices = corners.map(|corner| {
            *known.entry(corner).or_insert_with(|| {
                if std::mem::replace(&mut used[corner.position as usize], true) {
                    vertices.push(vertex(corner));
                    vertices.len() as u32 - 1
                } else {
                    vertices[corner.position as usize] = vertex(corner);
                    corner.position
                }
            })
        });
        Mesh { indices: indices.collect(), vertices }
    }
}

/// The first `N` numbers, of which all past `required` default to 0.
fn numbers<'a, const N: usize>(
    mut words: impl Iterator<Item = &'a str>,
    required: usize,
) -> Result<[f32; N], String> {
    let mut values = [0.0; N];
    for (index, value) in values.iter_mut().enumerate() {
        match words.next() {
            Some(word) => *value = word.parse().map_err(|_| format!("`{word}` is not a number"))?,
            None if index < required => {
                return Err(format!("expected {required} numbers, found {index}"));
            }
            None => break,
        }
    }
    Ok(values)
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
