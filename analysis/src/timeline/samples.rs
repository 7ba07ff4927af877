//! Counters over time, as a table.

use crate::run::Run;
use crate::{Result, table};
use fragsim_sim::Samples;

/// The text of `samples.csv`, with a row for each interval of each frame.
pub fn samples_csv(run: &Run) -> Result<Vec<u8>> {
    let frames =
        || run.frames.iter().filter_map(|frame| Some((frame.number, frame.samples.as_ref()?)));
    // A stage may be off in only some frames.
    let mut names: Vec<&str> = Vec::new();
    for series in frames().flat_map(|(_, samples)| &samples.series) {
        if !names.contains(&&*series.name) {
            names.push(&series.name);
        }
    }
    let mut headings =
        ["frame", "start_cycle", "cycles", "lane_utilization"].map(String::from).to_vec();
    headings.extend(names.iter().map(|&name| per_cycle_name(name).unwrap_or(name.into())));
    let rows = frames().flat_map(|(frame, samples)| rows(frame, samples, &names));
    table::to_csv(headings, rows)
}

/// For a time, the heading under which it is given as a share of its interval.
fn per_cycle_name(name: &str) -> Option<String> {
    match name {
        "resident_warp_cycles" => Some("resident_warps".into()),
        _ => name.strip_suffix(".busy_cycles").map(|stage| format!("{stage}.busy_share")),
    }
}

fn rows<'a>(
    frame: u32,
    samples: &'a Samples,
    names: &[&str],
) -> impl Iterator<Item = Vec<String>> + use<'a> {
    let find = |name: &str| {
        samples.series.iter().find(|series| series.name == name).map(|series| &series.values)
    };
    let columns: Vec<_> =
        names.iter().map(|name| (find(name), per_cycle_name(name).is_some())).collect();
    let lanes = find("lanes_live").zip(find("lane_slots"));
    let ratio = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
    samples.intervals.iter().enumerate().map(move |(at, interval)| {
        let cycles = interval.end - interval.start;
        let values = columns.iter().map(|&(values, is_time)| {
            let value = values?[at];
            if is_time { ratio(value, cycles as f64) } else { Some(value) }
        });
        let utilization = lanes.and_then(|(live, slots)| ratio(live[at], slots[at]));
        let numbers = std::iter::once(utilization).chain(values).map(table::number_cell);
        [frame.into(), interval.start, cycles].iter().map(u64::to_string).chain(numbers).collect()
    })
}
