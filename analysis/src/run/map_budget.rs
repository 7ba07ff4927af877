//! Which passes get maps, so that a long trace fills neither memory nor the disk.

use fragsim_sim::PassResult;
use fragsim_trace::Frame;

/// Eight passes at 1920×1080, which are about 460 MB of raw maps.
const MOST_PIXELS: u64 = 1 << 24;

fn pixels([width, height]: [u32; 2]) -> u64 {
    u64::from(width) * u64::from(height)
}

/// How many of the leading sizes fit the budget. The first always does.
fn fitting(sizes: impl Iterator<Item = u64>) -> usize {
    let sums = sizes.scan(0, |sum, pixels| {
        *sum += pixels;
        Some(*sum)
    });
    sums.take_while(|&sum| sum <= MOST_PIXELS).count().max(1)
}

/// How many frames, from the first, are probed for maps.
pub fn mapped_frames(frames: &[Frame]) -> usize {
    fitting(frames.iter().map(|frame| frame.passes().map(|pass| pixels(pass.size)).sum()))
}

/// Drops the maps of a frame's shortest passes until the rest fit.
pub fn keep_longest(passes: &mut [PassResult]) {
    let mut mapped: Vec<_> = passes.iter_mut().filter(|pass| !pass.maps.is_empty()).collect();
    let cycles = |pass: &PassResult| pass.stats.get("cycles").unwrap_or(0.0);
    mapped.sort_by(|a, b| cycles(b).total_cmp(&cycles(a)));
    let kept = fitting(mapped.iter().map(|pass| pixels(pass.size)));
    for pass in mapped.into_iter().skip(kept) {
        pass.maps = Vec::new();
        pass.draws.iter_mut().for_each(|draw| draw.pixels = Vec::new());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eight_full_hd_passes_fit_and_so_does_any_first_one() {
        assert_eq!(fitting([pixels([1920, 1080]); 20].into_iter()), 8);
        assert_eq!(fitting([pixels([8192, 8192]), 1].into_iter()), 1);
    }
}
