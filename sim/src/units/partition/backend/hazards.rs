//! Which earlier draws must have finished before stored depth and stencil can be trusted.

use crate::work::screen::{Side, Tests};
use fragsim_trace::Compare;

/// Follows the draws that pass a stage. A moment is a count of ended draws, to compare with the
/// count that the late stage has finished.
#[derive(Default)]
pub struct Hazards {
    ended: u32,
    /// By [`Side`]: until when writes may let more pass on that side.
    moved_until: [u32; 2],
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
        for side in Side::BOTH.into_iter().filter(|&side| tests.moves_away_from(side)) {
            self.moved_until[side as usize] = self.ended;
        }
        if tests.writes_stencil() {
            self.stencil_until = self.ended;
        }
    }

    /// The moment after which no earlier write can turn a failure of this depth test into a pass.
    pub fn depth_settled(&self, test: Compare) -> u32 {
        match Side::of(test) {
            Some(side) => self.moved_until[side as usize],
            None if matches!(test, Compare::Never | Compare::Always) => 0,
            None => self.moved_until[0].max(self.moved_until[1]),
        }
    }

    /// Likewise for both tests.
    pub fn settled(&self, tests: &Tests) -> u32 {
        let depth = tests.depth.map_or(0, |depth| self.depth_settled(depth.test));
        depth.max(tests.stencil.map_or(0, |_| self.stencil_until))
    }
}
