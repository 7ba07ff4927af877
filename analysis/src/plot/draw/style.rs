//! How each series looks. Marks differ in shape as well as in colour, for print in grey.

use super::pen::{Pen, Place};
use crate::plot::page::{COLORS, Drawn};
use plotters::style::{BLACK, RGBColor, WHITE};

/// The colours come round again, lighter and then darker.
pub const SERIES_LIMIT: usize = 3 * COLORS.len();
const LINE_WIDTH: f64 = 0.16;

/// Of size 1; the first shape is a disc.
const SHAPES: [&[Place]; 4] = [
    &[[-0.88, -0.88], [0.88, -0.88], [0.88, 0.88], [-0.88, 0.88]],
    &[[0.0, -1.3], [1.2, 0.85], [-1.2, 0.85]],
    &[[0.0, -1.3], [1.15, 0.0], [0.0, 1.3], [-1.15, 0.0]],
    &[[0.0, 1.3], [1.2, -0.85], [-1.2, -0.85]],
];

pub fn mix(from: RGBColor, to: RGBColor, share: f64) -> RGBColor {
    let part =
        |from: u8, to: u8| (f64::from(from) * (1.0 - share) + f64::from(to) * share).round() as u8;
    RGBColor(part(from.0, to.0), part(from.1, to.1), part(from.2, to.2))
}

pub fn color(series: usize) -> RGBColor {
    let (towards, share) = [(WHITE, 0.0), (WHITE, 0.55), (BLACK, 0.5)][series / COLORS.len()];
    mix(COLORS[series % COLORS.len()], towards, share)
}

pub fn marker(pen: &Pen, series: usize, [x, y]: Place, radius: f64) -> Drawn {
    match (series % (SHAPES.len() + 1)).checked_sub(1) {
        None => pen.disc([x, y], radius, color(series)),
        Some(shape) => {
            let corners = SHAPES[shape].iter().map(|[dx, dy]| [x + radius * dx, y + radius * dy]);
            pen.polygon(corners, color(series))
        }
    }
}

pub fn line(pen: &Pen, series: usize, places: &[Place]) -> Drawn {
    match series / COLORS.len() {
        0 => pen.line(places, color(series), LINE_WIDTH),
        round => pen.dashes(places, color(series), LINE_WIDTH, 0.6 / round as f64),
    }
}
