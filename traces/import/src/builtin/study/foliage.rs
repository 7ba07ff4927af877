//! Overlapping cut-out cards, for studies of where the depth test can run.

use super::Order::{self, *};
use super::canvas::{SQUARE, rotate};
use super::{Canvas, Composition, Study, random};
use crate::{Assets, parameters::parameters};
use Cutout::*;
use std::f64::consts::{PI, SQRT_2};

parameters! {
    pub struct Foliage {
        /// The mean number of cards over a pixel.
        layers: f64 = 8.0 => 0.01..=1024.0,
        /// The side of a card, in pixels.
        card: f64 = 32.0 => 1.0..=4096.0,
        /// The share of a card that its round leaf covers.
        solid: f64 = 0.5 => 0.01..=0.7,
        /// `FrontToBack`, `BackToFront` or `Random`.
        order: Order = Random,
        /// What removes the rest of the card: `Discard`, `Blend` or `AlphaToCoverage`.
        cutout: Cutout = Discard,
        /// Draw the leaves' depth alone first.
        prepass: bool = false,
        /// Whether the draw that shades writes depth. By default it does, unless it blends or follows a pre-pass.
        depth_write: Option<bool> = None,
        /// Force early tests on the draw that shades, so that whole cards write depth.
        early_tests: bool = false,
        /// Multiply-adds in the shader.
        length: u32 = 32 => 0..=4096,
        /// Chooses the places, rotations and order.
        seed: u32 = 1,
    }
}

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
enum Cutout {
    Discard,
    Blend,
    AlphaToCoverage,
}

const LEAF_TEXELS: u32 = 64;
/// The width of the band in which a leaf's edge fades out.
const EDGE_TEXELS: f64 = 3.0;

impl Study for Foliage {
    const NAME: &str = "foliage";
    const DESCRIPTION: &str = "Overlapping cards with cut-out leaves";

    fn compose(&self, canvas: &mut Canvas) -> Result<Composition, String> {
        // Cards reach in from beyond the edges, so that those are as dense as the middle.
        let reach = self.card / SQRT_2;
        let field = canvas.size.map(|side| side + 2.0 * reach);
        let count = (self.layers * field[0] * field[1] / (self.card * self.card)).round();
        canvas.check_room(2.0 * count)?;
        let random = &mut random::Random::new(self.seed);
        let mut card =
            || (field.map(|side| side * random.unit() - reach), random.direction(), random.color());
        let cards: Vec<_> = (0..count as usize).map(|_| card()).collect();
        // A card keeps its place at its depth, so that the order changes no opaque picture.
        for depth in self.order.depths(cards.len(), random) {
            let (center, direction, color) =
                cards[(f64::from(depth) * (count + 1.0)).round() as usize - 1];
            let corners = SQUARE.map(|uv| {
                let [x, y] = rotate(uv.map(|part| (part - 0.5) * self.card), direction);
                ([center[0] + x, center[1] + y], uv)
            });
            canvas.polygon(corners, depth, color);
        }
        let assets = Assets::default().with_image("leaf", [LEAF_TEXELS; 2], |x, y| self.leaf(x, y));
        Ok(Composition { length: self.length, draws: self.draws(), assets })
    }
}

impl Foliage {
    fn leaf(&self, x: u32, y: u32) -> [u8; 4] {
        let side = f64::from(LEAF_TEXELS);
        let [x, y] = [x, y].map(|at| f64::from(at) + 0.5 - side / 2.0);
        let inside = side * (self.solid / PI).sqrt() - (x * x + y * y).sqrt();
        [110, 230, 90, (255.0 * (0.5 + inside / EDGE_TEXELS)).round() as u8]
    }

    fn draws(&self) -> Vec<String> {
        let draw = |name, cutoff: f32, early_tests, state: String| {
            let early_tests = u8::from(early_tests);
            format!(
                r#"name: "{name}", fragment: "foliage.frag", resources: [Texture(image: "leaf")],
                defines: {{"CUTOFF": {cutoff:?}, "EARLY_TESTS": {early_tests}}}, {state}"#
            )
        };
        let (blends, covers) = (self.cutout == Blend, self.cutout == AlphaToCoverage);
        let write = self.depth_write.unwrap_or(!blends && !self.prepass);
        let blend = if blends { "Over" } else { "None" };
        let shade = |cutoff, test, covers| {
            let state = format!(
                "depth: (test: {test}, write: {write}), blend: {blend}, alpha_to_coverage: {covers}"
            );
            draw("foliage", cutoff, self.early_tests, state)
        };
        if !self.prepass {
            return vec![shade(if self.cutout == Discard { 0.5 } else { 0.0 }, "Less", covers)];
        }
        // Only the opaque part of a blended leaf may hide what is behind it.
        let (cutoff, test) = match self.cutout {
            Discard => (0.5, "Equal"),
            Blend => (0.999, "LessEqual"),
            AlphaToCoverage => (0.0, "Equal"),
        };
        let state = format!(
            "depth: (test: Less, write: true), color_write: false, alpha_to_coverage: {covers}"
        );
        vec![draw("pre-pass", cutoff, false, state), shade(0.0, test, false)]
    }
}
