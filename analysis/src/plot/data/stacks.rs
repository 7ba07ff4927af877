//! Numbers that come from several points: shares of a stack, and geometric means.

use super::{Figure, Point};
use crate::plot::Kind;
use std::collections::{BTreeMap, BTreeSet};

impl Figure<'_> {
    /// The sum of the values at each panel and x.
    pub fn totals(&self) -> BTreeMap<(usize, usize), f64> {
        let mut totals = BTreeMap::new();
        for point in &self.points {
            *totals.entry((point.panel, point.x)).or_default() += point.value.unwrap_or(0.0);
        }
        totals
    }

    pub(super) fn scale_to_percent(&mut self) {
        let totals = self.totals();
        for point in &mut self.points {
            let total = totals[&(point.panel, point.x)];
            point.value =
                point.value.map(|value| if total > 0.0 { 100.0 * value / total } else { 0.0 });
        }
    }

    /// Adds a last group of bars. To compare like with like, it covers only the places where every
    /// bar of the panel is above zero. A stack gets the mean of the totals, cut by the mean shares.
    pub(super) fn add_means(&mut self, notes: &mut Vec<String>) {
        let (totals, is_stacked) = (self.totals(), self.kind == Kind::Stacked);
        let mut means = Vec::new();
        for panel in 0..self.panels.len() {
            let points: Vec<_> = self.points.iter().filter(|point| point.panel == panel).collect();
            let series: BTreeMap<_, _> =
                points.iter().map(|point| (point.series, **point)).collect();
            let values: BTreeMap<_, _> = points
                .iter()
                .filter_map(|point| Some(((point.series, point.x), point.value?)))
                .collect();
            let value = |series, x| values.get(&(series, x)).copied().unwrap_or(0.0);
            let height =
                |series, x| if is_stacked { totals[&(panel, x)] } else { value(series, x) };
            let places: BTreeSet<_> = points.iter().map(|point| point.x).collect();
            let (whole, partial): (Vec<usize>, Vec<usize>) =
                places.iter().partition(|&&x| series.keys().all(|&series| height(series, x) > 0.0));
            if !partial.is_empty() {
                let names: Vec<_> = partial.iter().map(|&x| &*self.xs[x]).collect();
                let title = &self.panels[panel].title;
                let whose = if title.is_empty() { String::new() } else { format!(" for {title}") };
                notes.push(format!(
                    "the geometric mean{whose} leaves out `{}`, where a bar is missing or zero",
                    names.join("`, `")
                ));
            }
            let mean = |term: &dyn Fn(usize) -> f64| {
                whole.iter().map(|&x| term(x)).sum::<f64>() / whole.len() as f64
            };
            for (&series, &point) in &series {
                let share = mean(&|x| value(series, x) / height(series, x));
                let value =
                    (!whole.is_empty()).then(|| share * mean(&|x| height(series, x).ln()).exp());
                means.push(Point { x: self.xs.len(), value, ..point });
            }
        }
        self.points.extend(means);
        self.xs.push("geomean".into());
        self.has_means = true;
    }
}
