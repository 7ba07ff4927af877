//! What a reader must know beside the counters: the bins that were used, and how right the picture is.

use super::{FrameResult, Run};
use crate::picture::Difference;
use std::collections::BTreeSet;

const REFERENCE: &str = "Against the driver's picture";
const UNEDITED: &str = "Against the unedited picture";

/// Differences in filtering and rounding between drivers seldom take a picture under this PSNR.
const FAR_DECIBELS: f64 = 33.0;

impl Run {
    /// On a tiler, the sizes of bin that its passes used, which tile memory may have cut down.
    pub(crate) fn bin_sizes(&self) -> Option<String> {
        let passes = self.frames.iter().flat_map(|frame| &frame.passes);
        let sizes = passes.filter_map(|pass| {
            let side = |counter| pass.totals.get(counter).map(|pixels| pixels as u32);
            side("binner.bin_width_pixels").zip(side("binner.bin_height_pixels"))
        });
        let sizes = BTreeSet::from_iter(sizes).into_iter().rev();
        let sizes: Vec<_> = sizes.map(|(width, height)| format!("{width}×{height}")).collect();
        (!sizes.is_empty()).then(|| format!("Drawn in bins of {} pixels", sizes.join(", ")))
    }

    /// How far the pictures are from the driver's, and from those before the edits.
    pub(crate) fn picture_notes(&self) -> Vec<String> {
        let reference = self.picture_note(REFERENCE, |frame| frame.against_reference);
        let unedited = self.picture_note(UNEDITED, |frame| frame.against_unedited);
        let unknown = || format!("{UNEDITED}: unknown, as there is none or it cannot be simulated");
        let unedited = unedited.or_else(|| self.edited.then(unknown));
        [reference, self.far_picture_warning(), unedited].into_iter().flatten().collect()
    }

    /// Names the worst frame, if it is far from the driver's picture and no edit explains that.
    pub fn far_picture_warning(&self) -> Option<String> {
        let known =
            self.frames.iter().filter_map(|it| Some((it.number, it.against_reference?.psnr())));
        let (number, psnr) = known.min_by(|a, b| a.1.total_cmp(&b.1))?;
        (psnr < FAR_DECIBELS && !self.edited).then(|| {
            format!(
                "! Frame {number} is far from the driver's picture; `fragsim verify` finds the pass"
            )
        })
    }

    fn picture_note(
        &self,
        title: &str,
        of: fn(&FrameResult) -> Option<Difference>,
    ) -> Option<String> {
        let all = Difference::sum(self.frames.iter().map(of))?;
        let known = self.frames.iter().filter_map(|frame| Some((frame.number, of(frame)?.psnr())));
        let scope = match (known.clone().count(), self.frames.len()) {
            (known, all) if known < all => format!(", in {known} of {all} frames"),
            _ => String::new(),
        };
        let (number, psnr) = known.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let worst = match self.frames.len() > 1 && psnr.is_finite() {
            true => format!(" (worst: frame {number}, {psnr:.1} dB)"),
            false => String::new(),
        };
        Some(format!("{title}{scope}: {all}{worst}"))
    }
}

impl FrameResult {
    /// As [`Run::picture_notes`].
    pub(crate) fn picture_notes(&self) -> Vec<String> {
        let notes = [(REFERENCE, self.against_reference), (UNEDITED, self.against_unedited)];
        notes.iter().filter_map(|&(title, found)| Some(format!("{title}: {}", found?))).collect()
    }
}
