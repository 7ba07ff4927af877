//! A progress bar on standard error, if that is a terminal and the work proves long.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::sync::Once;
use std::time::Duration;

const QUIET_START: Duration = Duration::from_millis(500);
const STEPS: u64 = 1 << 40;

pub struct Progress {
    bar: ProgressBar,
    shown: Once,
}

impl Progress {
    pub fn new(activity: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left");
        let bar = ProgressBar::with_draw_target(Some(STEPS), ProgressDrawTarget::hidden());
        Self {
            bar: bar.with_style(style.expect("a valid template")).with_message(activity),
            shown: Once::new(),
        }
    }

    /// Notes that a further share of the whole is done.
    pub fn advance(&self, share: f64) {
        if self.bar.elapsed() > QUIET_START {
            self.shown.call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        self.bar.inc((share * STEPS as f64) as u64);
    }

    /// Starts again from nothing, with other work.
    pub fn restart(&self, activity: &'static str) {
        self.bar.reset();
        self.bar.set_message(activity);
    }

    /// Writes a line above the bar.
    pub fn note(&self, line: &str) {
        self.bar.suspend(|| super::note(line));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
