//! Errors over groups of scenes.

use super::{SceneResult, Validation};
use std::collections::BTreeMap;

/// Shorter scenes mostly time the GPU's fixed costs, so they stay out of the figures for time.
pub const TIMED_MICROSECONDS: f64 = 20.0;

/// Some scenes of a validation.
#[derive(Clone, Debug, Default)]
pub struct Group<'a>(pub Vec<&'a SceneResult>);

/// The absolute errors of one column, as shares of the measured values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Errors<'a> {
    /// How many scenes have the column.
    pub scenes: usize,
    /// Their mean.
    pub mean: f64,
    /// The largest.
    pub worst: f64,
    /// The scene that has it.
    pub worst_scene: &'a str,
}

impl Validation {
    /// Every scene.
    pub fn all(&self) -> Group<'_> {
        Group(self.scenes.iter().collect())
    }

    /// The scenes of each family.
    pub fn families(&self) -> BTreeMap<&str, Group<'_>> {
        let mut families = BTreeMap::<_, Group>::new();
        self.scenes
            .iter()
            .for_each(|scene| families.entry(scene.family()).or_default().0.push(scene));
        families
    }
}

impl SceneResult {
    /// Whether the GPU took [`TIMED_MICROSECONDS`] or more.
    pub fn is_timed(&self) -> bool {
        self.measured.microseconds >= TIMED_MICROSECONDS
    }
}

impl<'a> Group<'a> {
    /// The errors of a count, or of `microseconds` in the timed scenes. `None` if no scene has any.
    pub fn errors(&self, column: &str) -> Option<Errors<'a>> {
        let scenes = self.0.iter().filter(|scene| column != "microseconds" || scene.is_timed());
        let errors: Vec<_> = scenes
            .filter_map(|scene| Some((scene.error(column)?.abs(), scene.name.as_str())))
            .collect();
        let &(worst, worst_scene) = errors.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let mean = errors.iter().map(|error| error.0).sum::<f64>() / errors.len() as f64;
        Some(Errors { scenes: errors.len(), mean, worst, worst_scene })
    }

    /// The PSNR of the least alike picture, if there is any.
    pub fn lowest_psnr(&self) -> Option<f64> {
        self.0.iter().filter_map(|scene| scene.psnr).min_by(f64::total_cmp)
    }

    /// Pearson's correlation of simulated with measured time, over the timed scenes.
    pub fn correlation(&self) -> Option<f64> {
        let timed = self.0.iter().filter(|scene| scene.is_timed());
        pearson(&timed.filter_map(|scene| scene.values("microseconds")).collect::<Vec<_>>())
    }
}

/// `None` unless both coordinates vary.
fn pearson(points: &[[f64; 2]]) -> Option<f64> {
    let mean = [0, 1]
        .map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64);
    let moment = |a: usize, b: usize| {
        points.iter().map(|point| (point[a] - mean[a]) * (point[b] - mean[b])).sum::<f64>()
    };
    Some(moment(0, 1) / (moment(0, 0) * moment(1, 1)).sqrt())
        .filter(|correlation| correlation.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn correlation_follows_its_definition() {
        assert_eq!(pearson(&[[1.0, 1.0], [2.0, 3.0], [3.0, 2.0]]), Some(0.5));
        assert_eq!(pearson(&[[1.0, 4.0], [2.0, 2.0]]), Some(-1.0));
        assert_eq!(pearson(&[[1.0, 4.0]]), None);
        assert_eq!(pearson(&[]), None);
    }
}
