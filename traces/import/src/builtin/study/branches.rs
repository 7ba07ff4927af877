//! Branches in a pattern over the screen, for studies of divergence.

use super::{Canvas, Composition, Study};
use crate::{Assets, parameters::parameters};
use Pattern::*;

parameters! {
    pub struct Branches {
        /// `Checker`, whose squares double at each level of nesting, or `Random`.
        pattern: Pattern = Checker,
        /// The side of the squares whose pixels all go one way.
        cell: u32 = 1 => 1..=16384,
        /// Under `Random`, the chance that a square takes each branch.
        probability: f64 = 0.5 => 0.0..=1.0,
        /// Branches, each inside the taken side of the last.
        depth: u32 = 1 => 1..=16,
        /// Take a derivative inside the innermost branch.
        derivative: bool = false,
        /// Multiply-adds on each path.
        length: u32 = 64 => 0..=1024,
        /// Chooses the random pattern.
        seed: u32 = 1,
    }
}

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
enum Pattern {
    Checker,
    Random,
}

impl Study for Branches {
    const NAME: &str = "branches";
    const DESCRIPTION: &str = "Equally long paths, chosen by a pattern on the screen";

    fn compose(&self, canvas: &mut Canvas) -> Result<Composition, String> {
        let Self { cell, probability, seed, length, .. } = *self;
        canvas.cover(canvas.size[0]);
        let nest = |inner, level| format!("BRANCH({level}u, {inner})");
        let body = (0..self.depth).rev().fold("v = innermost();".into(), nest) + "\n";
        let [random, derivative] = [self.pattern == Random, self.derivative].map(u8::from);
        let draw = format!(
            r#"name: "branches", fragment: "branches.frag", defines: {{"RANDOM": {random}, "CELL": {cell},
            "PROBABILITY": {probability:?}, "DERIVATIVE": {derivative}, "SEED": "{seed}u"}}"#
        );
        let assets = Assets::default().with_file("body.glsl", body);
        Ok(Composition { length, draws: vec![draw], assets })
    }
}
