//! Which of the program's frames are kept.

use serde::{Deserialize, Serialize};
use std::{num::NonZeroU32, ops::Range, time::Duration};

/// The frames to keep.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Selection {
    /// How long the program runs, by its own clock, before the frames are counted.
    pub after: Duration,
    /// Counted from 0.
    pub frames: Range<u64>,
    /// The distance between those of them that are kept.
    pub every: NonZeroU32,
}

impl Selection {
    pub(crate) fn contains(&self, frame: u64) -> bool {
        self.frames.contains(&frame)
            && (frame - self.frames.start).is_multiple_of(self.every.get().into())
    }

    pub(crate) fn is_last(&self, frame: u64) -> bool {
        frame + u64::from(self.every.get()) >= self.frames.end
    }

    /// How many frames it keeps.
    pub fn count(&self) -> u64 {
        self.frames.end.saturating_sub(self.frames.start).div_ceil(self.every.get().into())
    }
}
