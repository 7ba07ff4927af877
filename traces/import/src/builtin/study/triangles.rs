//! Triangles of one size, for studies of helper lanes, packing and merging.

use super::canvas::{SQUARE, extent, rotate};
use super::{Canvas, Composition, Study, random::Random};
use crate::{Assets, parameters::parameters};
use Shape::*;

parameters! {
    pub struct Triangles {
        /// Of each right triangle, in px². Together they have the target's area.
        area: f64 = 32.0 => 0.01..=100000000.0,
        /// `Scattered`, `Cells` or `Mesh`.
        shape: Shape = Scattered,
        /// One leg ÷ the other. At 1 a triangle is isosceles; at 64 it is a sliver.
        aspect: f64 = 1.0 => 0.001..=1000.0,
        /// Multiply-adds in the shader.
        length: u32 = 32 => 0..=4096,
        /// Chooses the places, rotations and colours.
        seed: u32 = 1,
    }
}

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
enum Shape {
    Scattered,
    Cells,
    Mesh,
}

/// The cosine and sine of about 21°, at which a mesh's edges keep no step with the pixels.
const MESH_DIRECTION: [f64; 2] = [0.934_172_358_962_715_7, 0.356_822_089_773_089_9];

impl Study for Triangles {
    const NAME: &str = "triangles";
    const DESCRIPTION: &str = "Triangles of one size and shape";

    fn compose(&self, canvas: &mut Canvas) -> Result<Composition, String> {
        let legs = [self.aspect, 1.0 / self.aspect].map(|ratio| (2.0 * self.area * ratio).sqrt());
        let random = &mut Random::new(self.seed);
        match self.shape {
            Scattered => self.scatter(canvas, legs, random)?,
            Cells | Mesh => self.tile(canvas, legs, random)?,
        }
        let draw = r#"name: "triangles", fragment: "plain.frag", defines: {"ALPHA": 1.0}"#;
        Ok(Composition { length: self.length, draws: vec![draw.into()], assets: Assets::default() })
    }
}

impl Triangles {
    fn scatter(
        &self,
        canvas: &mut Canvas,
        legs: [f64; 2],
        random: &mut Random,
    ) -> Result<(), String> {
        let [width, height] = canvas.size;
        let longest = (legs[0] * legs[0] + legs[1] * legs[1]).sqrt();
        if longest > width.min(height) {
            return Err(format!(
                "a triangle {longest:.1} px long does not fit the {width}×{height} target at every \
                 rotation; lower `area` or `aspect`, or raise `target.width` and `target.height`"
            ));
        }
        let count = (width * height / self.area).round();
        canvas.check_room(count)?;
        for _ in 0..count as usize {
            let (direction, uvs) = (random.direction(), [SQUARE[0], SQUARE[1], SQUARE[3]]);
            let corners = uvs.map(|[u, v]| rotate([u * legs[0], v * legs[1]], direction));
            let [x, y] = [0, 1].map(|axis| {
                let [low, high] = extent(&corners, axis);
                let room = canvas.size[axis] - (high - low);
                // Over a whole number of quads, every offset within a quad is as likely.
                random.unit() * if room < 2.0 { room } else { room - room % 2.0 } - low
            });
            let placed = [0, 1, 2].map(|at| ([corners[at][0] + x, corners[at][1] + y], uvs[at]));
            canvas.polygon(placed, 0.5, random.color());
        }
        Ok(())
    }

    /// Covers the target with a grid whose cells share their vertices.
    fn tile(&self, canvas: &mut Canvas, legs: [f64; 2], random: &mut Random) -> Result<(), String> {
        let size = canvas.size;
        canvas.check_room(size[0] * size[1] / self.area)?;
        let (direction, shift) = match self.shape {
            Mesh => (MESH_DIRECTION, [random.unit(), random.unit()]),
            _ => ([1.0, 0.0], [0.0; 2]),
        };
        let target =
            SQUARE.map(|[u, v]| rotate([u * size[0], v * size[1]], [direction[0], -direction[1]]));
        let [[left, columns], [top, rows]] = [0, 1].map(|axis| {
            let [low, high] = extent(&target, axis).map(|end| end / legs[axis]);
            [low - shift[axis], (high - low + shift[axis]).ceil()]
        });
        // The box around a turned target is mostly outside it, unless the target is nearly square.
        canvas.check_room(columns * rows)?;
        let place = |[column, row]: [u32; 2]| {
            rotate(
                [(left + f64::from(column)) * legs[0], (top + f64::from(row)) * legs[1]],
                direction,
            )
        };
        let corners =
            |[column, row]: [u32; 2]| SQUARE.map(|[u, v]| [column + u as u32, row + v as u32]);
        let (columns, rows) = (columns as u32, rows as u32);
        let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| [column, row]));
        let is_seen = |&cell: &[u32; 2]| {
            let spans = [0, 1].map(|axis| (extent(&corners(cell).map(place), axis), size[axis]));
            spans.iter().all(|&([low, high], side)| high > 0.0 && low < side)
        };
        let mut cells: Vec<_> = cells.filter(is_seen).collect();
        if self.shape == Mesh {
            cells.sort_by_cached_key(|&cell| {
                hilbert_rank(cell, columns.max(rows).next_power_of_two())
            });
        }
        let mut indices = vec![None; (columns as usize + 1) * (rows as usize + 1)];
        for cell in cells {
            let polygon = corners(cell).map(|corner| {
                *indices[(corner[1] * (columns + 1) + corner[0]) as usize].get_or_insert_with(
                    || {
                        let pixel = place(corner);
                        canvas.vertex(
                            pixel,
                            0.5,
                            random.color(),
                            [pixel[0] / size[0], pixel[1] / size[1]],
                        )
                    },
                )
            });
            canvas.mesh.add_polygon(&polygon);
        }
        Ok(())
    }
}

/// How far along a Hilbert curve over a square of `side` cells a cell lies.
fn hilbert_rank([mut x, mut y]: [u32; 2], side: u32) -> u64 {
    let mut rank = 0;
    for bit in (0..side.ilog2()).rev() {
        let (right, lower) = (x >> bit & 1, y >> bit & 1);
        rank = 4 * rank + u64::from((3 * right) ^ lower);
        if lower == 0 {
            (x, y) = if right == 1 { (!y, !x) } else { (y, x) };
        }
    }
    rank
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_cell_on_the_curve_shares_an_edge_with_the_last() {
        let mut cells: Vec<_> = (0..256).map(|at| [at % 16, at / 16]).collect();
        cells.sort_by_key(|&cell| super::hilbert_rank(cell, 16));
        let steps =
            |pair: &[[u32; 2]]| pair[0][0].abs_diff(pair[1][0]) + pair[0][1].abs_diff(pair[1][1]);
        assert!(cells.windows(2).all(|pair| steps(pair) == 1));
    }
}
