//! An explanation on one screen.

use super::{Explanation, Gain, Refusal, cycles};
use crate::run::{stage_name, time};
use crate::table::{self, counted, grouped, printable};
use crate::trace::LeftOut;

/// Resources that gain less share one line.
const LEAST_SPEEDUP_SHOWN: f64 = 1.01;
const LEFT_OUT_LINES: usize = 3;

impl Explanation {
    /// The summary for a person. `config_name` says what the trace ran on.
    pub fn summary(&self, config_name: &str) -> String {
        let frames = counted(self.frames as f64, "frame");
        let mut lines = vec![
            format!("{} on {config_name}: {frames}", printable(&self.trace)),
            time(&self.baseline, self.frames),
        ];
        lines.extend(self.cautions());
        lines.push(String::new());
        lines.extend(self.ranking());
        lines.join("\n") + "\n"
    }

    /// Lines about the work that was left out, and the resources that could not be doubled.
    pub fn cautions(&self) -> Vec<String> {
        let refusals = self.refusals.iter().map(|Refusal { resource, cause }| {
            let is_ranked = self.gains.iter().any(|gain| gain.resource == *resource);
            let outcome = if is_ranked { "Changed only in part" } else { "Not ranked" };
            format!("{outcome}: {}: {}", stage_name(resource), printable(cause))
        });
        let left_out = LeftOut::cautions(&self.left_out, self.cut_short, LEFT_OUT_LINES);
        left_out.into_iter().chain(refusals).map(|line| format!("! {line}")).collect()
    }

    fn ranking(&self) -> Vec<String> {
        let limiter = self.limiter_gain().map(|gain| gain.resource);
        let is_limiter = |gain: &Gain| Some(gain.resource) == limiter;
        let (shown, rest): (Vec<_>, Vec<_>) = (self.gains.iter())
            .partition(|gain| gain.speedup >= LEAST_SPEEDUP_SHOWN || is_limiter(gain));
        let row = |label: &str, speedup: f64, remark: &str| {
            let cycles = grouped(cycles(&self.baseline) / speedup);
            vec![format!("  {label}"), cycles, format!("{speedup:.3}×"), remark.into()]
        };
        let headings = ["Doubled, or latency halved", "cycles", "speedup"].map(String::from);
        let mut rows = vec![headings.to_vec()];
        rows.extend(shown.into_iter().map(|gain| {
            let remark = if is_limiter(gain) { "the limiter" } else { "" };
            row(&stage_name(gain.resource), gain.speedup, remark)
        }));
        rows.push(row("nothing", 1.0, "the baseline"));
        let mut lines = table::aligned("<>><", &rows);
        if let (Some(best), Some(worst)) = (rest.first(), rest.last()) {
            lines.push(format!(
                "\nFrom {:.3}× to {:.3}×: {}. --json lists all, with their settings.",
                worst.speedup,
                best.speedup,
                counted(rest.len() as f64, "other resource"),
            ));
        }
        lines
    }
}
