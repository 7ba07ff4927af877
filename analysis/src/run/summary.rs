//! A run's results on one screen.

use super::Run;
use crate::table::{self, NO_VALUE, counted, grouped};
use fragsim_sim::{DerivativeWarning, Stats};
use std::{cmp::Reverse, collections::HashMap};

/// Each a label, a counter and what its value says.
pub const HEADLINES: [[&str; 3]; 3] = [
    ["Lane utilization", "lane_utilization", "of issued lanes worked for a real fragment"],
    ["Helper overhead", "helper_overhead", "extra lanes were launched to complete 2×2 quads"],
    ["Overdraw savings", "overdraw_savings", "of fragments were rejected before shading"],
];

/// Each total, less the losses below it, gives the next total.
pub const FUNNEL: [[&str; 2]; 10] = [
    ["to shade", "fragments_to_shade"],
    ["− Hi-Z", "fragments_culled_hiz"],
    ["− early depth", "fragments_culled_early"],
    ["− hidden", "fragments_culled_hidden"],
    ["− merged", "fragments_merged"],
    ["shaded", "fragments_shaded"],
    ["− discarded", "fragments_discarded"],
    ["− late depth", "fragments_culled_late"],
    ["− overwritten", "fragments_overwritten"],
    ["visible", "fragments_visible"],
];

const LANES: [&str; 5] = ["live", "helper", "diverged", "retired", "empty"];
const BAR_CELLS: f64 = 20.0;
const SCREEN_LINES: usize = 24;
const DRAWS_SHOWN: usize = 5;
const WARNING_LINES: usize = 3;
const NAME_CHARACTERS: usize = 18;

impl Run {
    /// The summary for a person. `config_name` says what the trace ran on.
    pub fn summary(&self, config_name: &str) -> String {
        let totals = &self.totals;
        let headline = |[label, counter, meaning]: [&str; 3]| {
            vec![label.into(), percent(totals.get(counter)), meaning.into()]
        };
        let mut sections = vec![
            [vec![self.title(config_name), time(totals)], self.warnings()].concat(),
            table::aligned("<><", &HEADLINES.map(headline)),
            side_by_side(funnel(totals), lanes(totals)),
        ];
        let used: usize = sections.iter().map(|lines| lines.len() + 1).sum();
        sections.push(self.longest_draws((SCREEN_LINES - used - 1).min(DRAWS_SHOWN)));
        let sections: Vec<_> = sections
            .iter()
            .filter(|lines| !lines.is_empty())
            .map(|lines| lines.join("\n") + "\n")
            .collect();
        sections.join("\n")
    }

    fn title(&self, config_name: &str) -> String {
        let triangles = self.totals.get("triangles").unwrap_or(0.0);
        let mut parts =
            vec![counted(self.draws().count() as f64, "draw"), counted(triangles, "triangle")];
        match &self.frames[..] {
            [frame] => {
                let size = frame
                    .picture
                    .as_ref()
                    .map(|picture| format!("{}×{}", picture.width(), picture.height()));
                parts.splice(..0, size).for_each(drop);
            }
            frames => parts.insert(0, counted(frames.len() as f64, "frame")),
        }
        format!("{} on {config_name}: {}", printable(&self.trace), parts.join(", "))
    }

    /// One line for each warned place, the worst first, however many draws share it.
    fn warnings(&self) -> Vec<String> {
        let mut places: HashMap<_, (usize, &str, DerivativeWarning)> = HashMap::new();
        for (index, draw) in self.draws().enumerate() {
            for warning in &draw.derivative_warnings {
                places
                    .entry((&warning.file, warning.line, warning.operation, warning.scope))
                    .and_modify(|place| place.2.quads += warning.quads)
                    .or_insert_with(|| (index, &draw.name, warning.clone()));
            }
        }
        let mut places: Vec<_> = places.into_iter().collect();
        places.sort_by_key(|&(key, (index, _, ref sum))| (Reverse(sum.quads), index, key));
        let shown = if places.len() > WARNING_LINES { WARNING_LINES - 1 } else { places.len() };
        let lines = places[..shown].iter().map(|(_, (index, name, warning))| {
            let file = printable(warning.file.rsplit(['/', '\\']).next().unwrap_or_default());
            let line = if warning.line > 0 { format!(":{}", warning.line) } else { String::new() };
            let fault = match warning.quads {
                0 => format!("diverges within a {}", warning.scope),
                quads => format!("lacks lanes in {}", counted(quads as f64, "quad")),
            };
            format!("! {}, {file}{line}: {} {fault}", draw_name(*index, name), warning.operation)
        });
        let rest = (shown < places.len()).then(|| {
            format!("! and {} more derivative warnings; --json lists all", places.len() - shown)
        });
        lines.chain(rest).collect()
    }

    fn longest_draws(&self, shown: usize) -> Vec<String> {
        let mut draws: Vec<_> = self.draws().enumerate().collect();
        if draws.len() < 2 {
            return Vec::new();
        }
        let cycles = |stats: &Stats| stats.get("cycles").unwrap_or(0.0);
        draws.sort_by(|a, b| cycles(&b.1.totals).total_cmp(&cycles(&a.1.totals)));
        let title = if draws.len() > shown { "Longest draws" } else { "Draws" };
        let headings = [title, "time", "lanes", "helpers", "saved", "limited by"].map(String::from);
        let rows = draws.iter().take(shown).map(|&(index, draw)| {
            let mut row = vec![
                format!("  {}", draw_name(index, &draw.name)),
                percent(share(draw.totals.get("cycles"), self.totals.get("cycles"))),
            ];
            row.extend(HEADLINES.map(|[_, counter, _]| percent(draw.totals.get(counter))));
            row.push(draw.limiter.map_or(NO_VALUE.into(), |limiter| stage_name(limiter.stage)));
            row
        });
        table::aligned("<>>>><", &[headings.to_vec()].into_iter().chain(rows).collect::<Vec<_>>())
    }
}

fn time(totals: &Stats) -> String {
    let cycles = counted(totals.get("cycles").unwrap_or(0.0), "cycle");
    let time = match totals.get("microseconds").unwrap_or(0.0) {
        microseconds @ ..1000.0 => format!("{microseconds:.1} µs"),
        microseconds => format!("{:.2} ms", microseconds / 1000.0),
    };
    let limit = totals.limiter().map(|limiter| {
        format!(
            ", limited by {} ({:.0}% of the time)",
            stage_name(limiter.stage),
            100.0 * limiter.busy_share
        )
    });
    format!("{cycles} = {time}{}", limit.unwrap_or_default())
}

fn draw_name(index: usize, name: &str) -> String {
    match name {
        "" => format!("draw {index}"),
        name => printable(name).chars().take(NAME_CHARACTERS).collect(),
    }
}

/// What people call the stage whose counters have this prefix.
pub fn stage_name(stage: &str) -> String {
    match stage {
        "core" => "shader issue".into(),
        "hiz" => "Hi-Z".into(),
        "rop" | "l2" | "dram" => stage.to_uppercase(),
        other => other.replace('_', " "),
    }
}

/// Leaves out the losses that did not occur.
fn funnel(totals: &Stats) -> Vec<String> {
    let rows = FUNNEL.iter().filter_map(|&[label, counter]| {
        let (count, is_loss) = (totals.get(counter).unwrap_or(0.0), label.starts_with('−'));
        let share = percent(share(Some(count), totals.get("fragments_to_shade")));
        (count > 0.0 || !is_loss).then(|| vec![format!("  {label}"), grouped(count), share])
    });
    table::aligned("<>>", &[vec!["Fragments".into()]].into_iter().chain(rows).collect::<Vec<_>>())
}

fn lanes(totals: &Stats) -> Vec<String> {
    let rows = LANES.map(|kind| {
        let share = share(totals.get(&format!("lanes_{kind}")), totals.get("lane_slots"));
        vec![format!("  {kind}"), percent(share), bar(share.unwrap_or(0.0))]
    });
    ["Issued lanes".into()].into_iter().chain(table::aligned("<><", &rows)).collect()
}

fn side_by_side(left: Vec<String>, right: Vec<String>) -> Vec<String> {
    let line = |lines: &[String], index: usize| lines.get(index).cloned().unwrap_or_default();
    let rows = (0..left.len().max(right.len()))
        .map(|index| vec![line(&left, index), " ".into(), line(&right, index)]);
    table::aligned("<<<", &rows.collect::<Vec<_>>())
}

fn bar(share: f64) -> String {
    let eighths = (share * BAR_CELLS * 8.0).round() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

fn share(part: Option<f64>, whole: Option<f64>) -> Option<f64> {
    whole.filter(|&whole| whole > 0.0).map(|whole| part.unwrap_or(0.0) / whole)
}

/// A ratio as a percentage.
pub fn percent(ratio: Option<f64>) -> String {
    ratio.map_or(NO_VALUE.into(), |ratio| format!("{:.1}%", 100.0 * ratio))
}

/// A name from a trace must not steer the terminal.
pub fn printable(name: &str) -> String {
    name.replace(char::is_control, " ")
}
