//! A comparison for a person.

use super::{Change, Comparison, PictureError};
use crate::run::{HEADLINES, stage_name};
use crate::table::{self, NO_VALUE, counted, grouped, percent, printable};
use crate::trace::LeftOut;

const COUNTERS_SHOWN: usize = 10;
const DRAWS_SHOWN: usize = 5;
const CAUSES_SHOWN: usize = 3;
const NAME_CHARACTERS: usize = 28;

impl Comparison {
    /// The text that `fragsim compare` prints.
    pub fn summary(&self) -> String {
        let fields = self.config.iter().map(|Change { name, a, b }| {
            let [a, b] = [a, b].map(|value| value.as_deref().unwrap_or(NO_VALUE).into());
            vec![name.clone(), a, b]
        });
        // Waiting only mirrors the change in cycles, once for every stage.
        let counters = self.counters.iter().filter(|counter| {
            !["starved_cycles", "blocked_cycles"].iter().any(|end| counter.name.ends_with(end))
        });
        let counters = counters.take(COUNTERS_SHOWN).map(|change| row(&change.name, change));
        let rows = [
            self.headline_rows(),
            section("Config", "the same", fields),
            section("Counters that moved most", "none", counters),
            section("Draws that moved most (cycles)", "none", self.draw_rows()),
        ];
        let table = table::aligned("<>>>", &rows.concat());
        [self.titles(), table, vec![String::new(), self.picture_line()]].concat().join("\n") + "\n"
    }

    fn titles(&self) -> Vec<String> {
        let [a, b] = &self.runs;
        let titles = [("A", a), ("B", b)]
            .map(|(letter, run)| printable(&format!("{letter}: {} ({})", run.folder, run.trace)));
        let cautions = [
            (a.frames != b.frames, "! The runs hold different frames, and the totals cover all."),
            (a.version != b.version, "! The runs come from different versions of fragsim."),
        ];
        let cautions =
            cautions.into_iter().filter(|caution| caution.0).map(|(_, text)| text.into());
        let lacks = [("A", a), ("B", b)].into_iter().flat_map(|(letter, run)| {
            let lines = LeftOut::cautions(&run.left_out, run.cut_short, CAUSES_SHOWN);
            lines.into_iter().map(move |line| format!("! {letter}: {line}"))
        });
        titles.into_iter().chain(cautions).chain(lacks).chain([String::new()]).collect()
    }

    fn headline_rows(&self) -> Vec<Vec<String>> {
        let headline = |change: &Change<f64>| {
            let Some([label, ..]) = HEADLINES.iter().find(|row| row[1] == change.name) else {
                return row(&table::capitalized(&change.name), change);
            };
            let points = change.a.and(change.b).map(|_| 100.0 * change.amount());
            let points = points.map_or(NO_VALUE.into(), |points| format!("{points:+.1} points"));
            vec![label.to_string(), percent(change.a), percent(change.b), points]
        };
        let [a, b] = (self.runs.each_ref())
            .map(|run| printable(&run.limiter.as_deref().map_or(NO_VALUE.into(), stage_name)));
        let mut rows = vec![["", "A", "B", "change"].map(String::from).to_vec()];
        rows.extend(self.headlines.iter().map(headline));
        rows.push(vec!["Limited by".into(), a, b]);
        rows
    }

    fn draw_rows(&self) -> impl Iterator<Item = Vec<String>> {
        let one_frame = self.runs.iter().all(|run| run.frames.len() == 1);
        self.draws.iter().take(DRAWS_SHOWN).map(move |draw| {
            let name: String = printable(&draw.cycles.name).chars().take(NAME_CHARACTERS).collect();
            let frame = if one_frame { String::new() } else { format!("{}/", draw.frame) };
            row(&format!("{frame}{} {name}", draw.draw), &draw.cycles)
        })
    }

    /// The worst frame stands for all.
    fn picture_line(&self) -> String {
        let psnr = |error: &PictureError| error.difference.map_or(-1.0, |it| it.psnr());
        let Some(worst) = self.pictures.iter().min_by(|a, b| psnr(a).total_cmp(&psnr(b))) else {
            return "Picture: no frame has one in both runs".into();
        };
        let title = match self.pictures.len() {
            1 => "Picture".into(),
            count if psnr(worst).is_infinite() => format!("Pictures of {count} frames"),
            count => format!("Worst of {count} pictures, frame {}", worst.frame),
        };
        let [[width, height], [other_width, other_height]] = worst.sizes;
        match worst.difference {
            None => {
                format!(
                    "{title}: the sizes differ, {width}×{height} and {other_width}×{other_height}"
                )
            }
            Some(difference) if difference.changed_pixels == 0 => format!("{title}: identical"),
            Some(difference) => format!(
                "{title}: PSNR {:.1} dB; {} ({}) changed, by up to {} of 255",
                difference.psnr(),
                counted(difference.changed_pixels as f64, "pixel"),
                percent(Some(difference.changed_share())),
                difference.largest_levels,
            ),
        }
    }
}

fn section(
    title: &str,
    if_empty: &str,
    rows: impl Iterator<Item = Vec<String>>,
) -> Vec<Vec<String>> {
    let mut rows: Vec<_> = rows.collect();
    rows.iter_mut().for_each(|row| row[0].insert_str(0, "  "));
    if rows.is_empty() {
        rows.push(vec![format!("  {if_empty}")]);
    }
    [vec![Vec::new(), vec![title.into()]], rows].concat()
}

fn row(label: &str, change: &Change<f64>) -> Vec<String> {
    let number = |value: Option<f64>| match value {
        None => NO_VALUE.into(),
        Some(value) if value < 1000.0 && value.fract() != 0.0 => format!("{value:.2}"),
        Some(value) => grouped(value),
    };
    let relative = match (change.a, change.b) {
        (a, b) if a == b => "same".into(),
        (Some(a), Some(b)) if a > 0.0 => format!("{:+.1}%", 100.0 * (b - a) / a),
        _ => NO_VALUE.into(),
    };
    vec![label.into(), number(change.a), number(change.b), relative]
}
