//! Full-screen layers, for studies of overdraw.

use super::Order::{self, *};
use super::{Canvas, Composition, Study, canvas::SQUARE, random};
use crate::{Assets, parameters::parameters};

parameters! {
    pub struct Layers {
        /// Layers over each pixel.
        count: u32 = 8 => 1..=1024,
        /// `FrontToBack`, `BackToFront` or `Random`.
        order: Order = BackToFront,
        /// The side of the squares that make up a layer, in pixels. Each has a random order of its own.
        cell: u32 = 16 => 1..=16384,
        /// Multiply-adds in the shader.
        length: u32 = 32 => 0..=4096,
        /// Draw depth alone first, then shade where depth is `Equal`.
        prepass: bool = false,
        /// Blend at half opacity, and write no depth.
        blend: bool = false,
        /// Chooses the random orders.
        seed: u32 = 1,
    }
}

impl Study for Layers {
    const NAME: &str = "layers";
    const DESCRIPTION: &str = "Full-screen layers at distinct depths";

    fn compose(&self, canvas: &mut Canvas) -> Result<Composition, String> {
        let [columns, rows] = canvas.size.map(|side| (side as u32).div_ceil(self.cell));
        canvas.check_room(2.0 * f64::from(columns * rows) * f64::from(self.count))?;
        let (count, random) = (self.count as usize, &mut random::Random::new(self.seed));
        let depths: Vec<_> =
            (0..columns * rows).map(|_| self.order.depths(count, random)).collect();
        for layer in 0..count {
            for (at, depths) in (0..).zip(&depths) {
                let corner = [at % columns, at / columns].map(f64::from);
                let corners = SQUARE.map(|step| {
                    let pixel =
                        [0, 1].map(|axis| (corner[axis] + step[axis]) * f64::from(self.cell));
                    (pixel, [0, 1].map(|axis| pixel[axis] / canvas.size[axis]))
                });
                let depth = depths[layer];
                canvas.polygon(corners, depth, [1.0 - depth, 0.5, depth]);
            }
        }
        let (blend, alpha) = if self.blend { ("Over", 0.5) } else { ("None", 1.0) };
        let shader = format!(r#"fragment: "plain.frag", defines: {{"ALPHA": {alpha:?}}}"#);
        let prepass = format!(
            r#"name: "pre-pass", {shader}, depth: (test: Less, write: true), color_write: false"#
        );
        let (test, write) = if self.prepass { ("Equal", false) } else { ("Less", !self.blend) };
        let layers = format!(
            r#"name: "layers", {shader}, depth: (test: {test}, write: {write}), blend: {blend}"#
        );
        let draws = self.prepass.then_some(prepass).into_iter().chain([layers]).collect();
        Ok(Composition { length: self.length, draws, assets: Assets::default() })
    }
}
