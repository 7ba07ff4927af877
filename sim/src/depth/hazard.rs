//! Which earlier draws must have finished before stored depth and stencil can be trusted.

use super::Tests;
use fragsim_trace::Compare;

/// Follows the draws that pass a stage. A moment is a count of ended draws, to compare with the
/// count that the late stage has finished.
#[derive(Default)]
pub struct Hazards {
    ended: u32,
    raised_until: u32,
    lowered_until: u32,
    stencil_until: u32,
}

impl Hazards {
    /// The moment by which the present draw has finished.
    pub fn present(&self) -> u32 {
        self.ended + 1
    }

    /// Ends the present draw. `pending` holds its tests if their writes land after this stage.
    pub fn end_draw(&mut self, pending: Option<&Tests>) {
        self.ended += 1;
        let Some(tests) = pending else { return };
        if let Some(depth) = tests.depth.filter(|depth| depth.write) {
            let (lowers, raises) = match depth.test {
                Compare::Less | Compare::LessEqual => (true, false),
                Compare::Greater | Compare::GreaterEqual => (false, true),
                Compare::NotEqual | Compare::Always => (true, true),
                Compare::Never | Compare::Equal => (false, false),
            };
            self.lowered_until = if lowers { self.ended } else { self.lowered_until };
            self.raised_until = if raises { self.ended } else { self.raised_until };
        }
        if tests.writes_stencil() {
            self.stencil_until = self.ended;
        }
    }

    /// The moment after which no earlier write can turn a failure of this depth test into a pass.
    pub fn depth_settled(&self, test: Compare) -> u32 {
        match test {
            Compare::Less | Compare::LessEqual => self.raised_until,
            Compare::Greater | Compare::GreaterEqual => self.lowered_until,
            Compare::Equal | Compare::NotEqual => self.raised_until.max(self.lowered_until),
            Compare::Never | Compare::Always => 0,
        }
    }

    /// Likewise for both tests.
    pub fn settled(&self, tests: &Tests) -> u32 {
        let depth = tests.depth.map_or(0, |depth| self.depth_settled(depth.test));
        depth.max(tests.stencil.map_or(0, |_| self.stencil_until))
    }
}
