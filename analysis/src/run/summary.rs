//! A run's results on one screen.

use super::Run;
use crate::table::{self, NO_VALUE, counted, grouped};
use fragsim_sim::{Limiter, Stats};

const HEADLINES: [[&str; 3]; 3] = [
    ["Lane utilization", "lane_utilization", "of issued lanes worked for a real fragment"],
    ["Helper overhead", "helper_overhead", "extra lanes were launched to complete 2×2 quads"],
    ["Overdraw savings", "overdraw_savings", "of fragments were rejected before shading"],
];

/// Each total, less the losses below it, gives the next total.
const FUNNEL: [[&str; 2]; 10] = [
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
const DRAWS_SHOWN: usize = 5;
const NAME_CHARACTERS: usize = 18;

impl Run {
    /// The summary for a person. `config_name` says what the trace ran on.
    pub fn summary(&self, config_name: &str) -> String {
        let totals = &self.totals;
        let headline = |[label, counter, meaning]: [&str; 3]| {
            vec![label.into(), percent(totals.get(counter)), meaning.into()]
        };
        let sections = [
            vec![self.title(config_name), time(totals)],
            table::aligned("<><", &HEADLINES.map(headline)),
            side_by_side(funnel(totals), lanes(totals)),
            self.longest_draws(),
        ];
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

    fn longest_draws(&self) -> Vec<String> {
        let mut draws: Vec<_> = self.draws().enumerate().collect();
        if draws.len() < 2 {
            return Vec::new();
        }
        let cycles = |stats: &Stats| stats.get("cycles").unwrap_or(0.0);
        draws.sort_by(|a, b| cycles(&b.1.totals).total_cmp(&cycles(&a.1.totals)));
        let title = if draws.len() > DRAWS_SHOWN { "Longest draws" } else { "Draws" };
        let headings = [title, "time", "lanes", "helpers", "saved", "limited by"].map(String::from);
        let rows = draws.iter().take(DRAWS_SHOWN).map(|&(index, draw)| {
            let name = match draw.name.as_str() {
                "" => format!("draw {index}"),
                name => printable(name).chars().take(NAME_CHARACTERS).collect(),
            };
            let mut row = vec![
                format!("  {name}"),
                percent(share(draw.totals.get("cycles"), self.totals.get("cycles"))),
            ];
            row.extend(HEADLINES.map(|[_, counter, _]| percent(draw.totals.get(counter))));
            row.push(draw.limiter.map_or(NO_VALUE.into(), stage_name));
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
            stage_name(limiter),
            100.0 * limiter.busy_share
        )
    });
    format!("{cycles} = {time}{}", limit.unwrap_or_default())
}

fn stage_name(limiter: Limiter) -> String {
    match limiter.stage {
        "core" => "shader issue".into(),
        "hiz" => "Hi-Z".into(),
        "rop" | "l2" | "dram" => limiter.stage.to_uppercase(),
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

fn percent(ratio: Option<f64>) -> String {
    ratio.map_or(NO_VALUE.into(), |ratio| format!("{:.1}%", 100.0 * ratio))
}

/// A name from a trace must not steer the terminal.
fn printable(name: &str) -> String {
    name.replace(char::is_control, " ")
}
