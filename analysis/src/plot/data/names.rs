//! Columns as a paper's reader should see them.

use fragsim_sim::counters;

/// Settings whose names do not end in their unit.
const SETTING_UNITS: [(&str, &str); 7] = [
    ("core.warp_width", "lanes"),
    ("trace.area", "px²"),
    ("trace.card", "px"),
    ("trace.cell", "px"),
    ("trace.length", "multiply-adds"),
    ("trace.target.height", "px"),
    ("trace.target.width", "px"),
];

/// Words that are not spelt in lower case.
const SPELLINGS: [&str; 8] = ["ALU", "DRAM", "Hi-Z", "L2", "LOD", "MHz", "ROP", "SFU"];

pub fn is_counter(column: &str) -> bool {
    counters().iter().any(|counter| counter.name == column)
}

pub fn unit(column: &str) -> Option<&'static str> {
    let of_counters = counters().iter().map(|counter| (&*counter.name, counter.unit));
    of_counters.chain(SETTING_UNITS).find(|known| known.0 == column).map(|known| known.1)
}

pub fn share_a_unit(columns: &[String]) -> bool {
    columns.windows(2).all(|pair| unit(&pair[0]) == unit(&pair[1]))
}

/// A counter or a path as words. Any other name is somebody's own text, and stays as it is.
pub fn in_words(column: &str) -> String {
    let short = match column {
        _ if !is_path(column) => return column.into(),
        "microseconds" => "time",
        "core.warp_width" => "warp_width",
        _ => column.strip_prefix("trace.").unwrap_or(column),
    };
    let spell = |word| {
        let known =
            SPELLINGS.into_iter().find(|known| known.replace('-', "").eq_ignore_ascii_case(word));
        known.unwrap_or(word)
    };
    short.split(['.', '_']).map(spell).collect::<Vec<_>>().join(" ")
}

/// The words as a label starts with them.
pub fn heading(column: &str) -> String {
    if is_path(column) { crate::table::capitalized(&in_words(column)) } else { column.into() }
}

fn is_path(column: &str) -> bool {
    column.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'.'))
}

/// The words, and the unit unless they already say it.
pub fn with_unit(column: &str) -> String {
    let words = heading(column);
    match unit(column) {
        Some(unit) if !words.to_lowercase().contains(unit) => format!("{words} ({unit})"),
        _ => words,
    }
}
