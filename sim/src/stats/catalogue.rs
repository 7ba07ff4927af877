//! The list of all counters, and the ratios among them.

use super::{Counter, Kind, Stats};
use crate::gpu::stage_counters;
use foldhash::HashMap;
use std::borrow::Cow;
use std::sync::LazyLock;

/// Every counter: the headline ones, the pipeline's in its order, then each stage's own.
pub fn counters() -> &'static [Counter] {
    static COUNTERS: LazyLock<Vec<Counter>> = LazyLock::new(|| {
        let mut all: Vec<_> = HEADLINES.iter().cloned().chain(stage_counters()).collect();
        all.sort_by_key(|counter| counter.name.contains('.'));
        all
    });
    &COUNTERS
}

/// Each stage or unit that counts its busy time, with that counter's index in [`counters`].
pub(super) fn busy_counters() -> &'static [(&'static str, usize)] {
    static BUSY: LazyLock<Vec<(&str, usize)>> = LazyLock::new(|| {
        let all = counters().iter().zip(0..);
        all.filter_map(|(counter, at)| Some((counter.name.strip_suffix(".busy_cycles")?, at)))
            .collect()
    });
    &BUSY
}

/// A counter's index in [`counters`].
pub(super) fn find(name: &str) -> Option<usize> {
    static POSITIONS: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
        counters().iter().enumerate().map(|(index, counter)| (&*counter.name, index)).collect()
    });
    POSITIONS.get(name).copied()
}

/// The index of a counter that the simulator itself names.
pub(super) fn position(name: &str) -> usize {
    find(name).unwrap_or_else(|| panic!("`{name}` is missing from `pipeline::counters`"))
}

const fn counter(
    name: &'static str,
    unit: &'static str,
    meaning: &'static str,
    kind: Kind,
) -> Counter {
    Counter { name: Cow::Borrowed(name), unit, meaning, kind }
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

const HEADLINES: &[Counter] = &[
    counter(
        "cycles",
        "cycles",
        "Simulated time at the core clock. A draw's runs from the previous draw's retirement to its \
         own, so draws add up to their pass.",
        Kind::Count,
    ),
    counter("microseconds", "µs", "The cycles as time.", Kind::Derived(Stats::microseconds)),
    counter(
        "lane_utilization",
        "ratio",
        "lanes_live ÷ lane_slots: the share of issued lanes that worked for a real fragment.",
        Kind::Derived(|stats| ratio(stats.sum("lanes_live"), stats.sum("lane_slots"))),
    ),
    counter(
        "helper_overhead",
        "ratio",
        "(4 × quads_shaded − fragments_shaded) ÷ fragments_shaded: extra lanes for each live one.",
        Kind::Derived(|stats| {
            let shaded = stats.sum("fragments_shaded");
            ratio(4.0 * stats.sum("quads_shaded") - shaded, shaded)
        }),
    ),
    counter(
        "overdraw_savings",
        "ratio",
        "Fragments culled before shading ÷ fragments_to_shade.",
        Kind::Derived(|stats| {
            let culled =
                ["fragments_culled_hiz", "fragments_culled_early", "fragments_culled_hidden"];
            ratio(culled.map(|name| stats.sum(name)).iter().sum(), stats.sum("fragments_to_shade"))
        }),
    ),
    counter(
        "depth_complexity",
        "ratio",
        "fragments_rasterized ÷ pixels_touched: the mean number of layers where there is any. It is \
         null for a single draw, as draws share pixels.",
        Kind::Derived(|stats| {
            ratio(stats.sum("fragments_rasterized"), stats.sum("pixels_touched"))
                .filter(|_| !stats.is_draw())
        }),
    ),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_counter_is_declared_once_with_a_unit_and_a_meaning() {
        for (index, counter) in counters().iter().enumerate() {
            assert_eq!(position(&counter.name), index, "{} is declared twice", counter.name);
            assert!(!counter.unit.is_empty() && counter.meaning.ends_with('.'), "{counter:?}");
        }
    }
}
