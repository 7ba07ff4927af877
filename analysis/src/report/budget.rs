//! How much of a long trace the report shows in full, so that it stays small and quick to make.
//!
//! The first frame that draws stands for the rest, as frames finish in any order.

use fragsim_trace::{Frame, Pass};
use std::cmp::Reverse;

/// Heatmaps cover one pass at 1920×1080, which is about 60 MB of raw maps.
const MAPPED_PIXELS: u64 = 1 << 21;
/// A smaller pass counts as this many pixels, for its files.
const LEAST_PASS_PIXELS: u64 = MAPPED_PIXELS / 8;
pub const DETAILED_FRAMES: usize = 50;
/// The page lists this many draws, where a pass takes the room of [`DRAWS_IN_A_PASS`].
const DETAILED_DRAWS: usize = 20_000;
const DRAWS_IN_A_PASS: usize = 30;

pub struct Budget {
    /// How many frames, from the first, have their picture, passes and draws in the page.
    pub detailed_frames: usize,
    /// How many of those have heatmaps.
    pub mapped_frames: usize,
    /// The index of the first of them.
    start: usize,
    /// The passes that the user wants heatmaps of.
    wanted: Option<Vec<usize>>,
}

fn pixels(pass: &Pass) -> u64 {
    u64::from(pass.size[0]) * u64::from(pass.size[1])
}

/// The passes that draw, each with its index and what its maps count as, the busiest first.
fn candidates(frame: &Frame) -> Vec<(usize, u64)> {
    let mut passes = Vec::from_iter(frame.passes().enumerate());
    passes.retain(|(_, pass)| !pass.draws.is_empty());
    passes.sort_by_key(|(_, pass)| {
        Reverse((!pass.colors.is_empty(), pixels(pass) * pass.draws.len() as u64))
    });
    passes.iter().map(|&(index, pass)| (index, pixels(pass).max(LEAST_PASS_PIXELS))).collect()
}

impl Budget {
    /// `first` is the first of the run's `frames` that draws, and `start` its index.
    pub fn new(start: usize, first: &Frame, frames: usize, wanted: Option<Vec<usize>>) -> Self {
        let draws = first.draws().count() + DRAWS_IN_A_PASS * first.passes().count();
        let detailed_frames =
            (start + (DETAILED_DRAWS / draws.max(1)).max(1)).min(frames.min(DETAILED_FRAMES));
        let pixels: u64 = candidates(first).iter().map(|pass| pass.1).sum();
        let most = detailed_frames - start;
        let mapped_frames = match wanted {
            Some(_) => most,
            None => ((MAPPED_PIXELS / pixels.max(LEAST_PASS_PIXELS)) as usize).clamp(1, most),
        };
        Self { detailed_frames, mapped_frames, start, wanted }
    }

    /// The render passes that get heatmaps in the run's frame at `index`.
    pub fn mapped_passes(&self, index: usize, frame: &Frame) -> Vec<usize> {
        if let Some(wanted) = &self.wanted {
            return wanted.clone();
        } else if index >= self.start + self.mapped_frames {
            return Vec::new();
        }
        let (mut chosen, mut room) = (Vec::new(), MAPPED_PIXELS / self.mapped_frames as u64);
        for (pass, pixels) in candidates(frame) {
            // The first frame has maps, however large it is.
            if pixels <= room || index == self.start && chosen.is_empty() {
                room = room.saturating_sub(pixels);
                chosen.push(pass);
            }
        }
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fragsim_trace::{Command, Draw, Geometry, ShaderId};

    fn frame(passes: &[([u32; 2], usize)]) -> Frame {
        let draw = Draw::new(Geometry::default(), ShaderId(0), ShaderId(0), [1, 1]);
        let pass =
            |&(size, draws)| Pass { size, draws: vec![draw.clone(); draws], ..Pass::default() };
        Frame { commands: passes.iter().map(pass).map(Command::Pass).collect(), ..Frame::default() }
    }

    #[test]
    fn maps_go_to_the_busiest_passes_of_the_first_frames() {
        let mapped = |frame: Frame| {
            let budget = Budget::new(0, &frame, 1000, None);
            [0, 1, 8].map(|index| budget.mapped_passes(index, &frame))
        };
        assert_eq!(mapped(frame(&[([8192, 8192], 1), ([8, 8], 1)])), [vec![0], vec![], vec![]]);
        assert_eq!(mapped(frame(&[([1920, 1080], 1), ([1920, 1080], 9)]))[0], [1]);
        assert_eq!(mapped(frame(&[([8, 8], 0), ([8, 8], 1)])), [vec![1], vec![1], vec![]]);
        assert_eq!(mapped(frame(&[([8, 8], 1); 139]))[0].len(), 8);
    }
}
