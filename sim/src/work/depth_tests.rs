//! The depth and stencil tests of a draw.

use crate::work::screen::Side;
use fragsim_trace::{Compare, DepthState, Draw, Format, StencilFace, StencilOp, StencilState};

/// The tests of a draw that its pass has a buffer for.
#[derive(Clone, Copy, Debug)]
pub struct Tests {
    pub depth: Option<DepthState>,
    pub stencil: Option<StencilState>,
}

impl Tests {
    /// `format` is that of the pass's depth attachment.
    pub fn new(draw: &Draw, format: Option<Format>) -> Self {
        Self {
            depth: draw.depth.filter(|_| format.is_some_and(Format::has_depth)),
            stencil: draw.stencil.filter(|_| format.is_some_and(Format::has_stencil)),
        }
    }

    pub fn any(&self) -> bool {
        self.depth.is_some() || self.stencil.is_some()
    }

    pub fn writes_depth(&self) -> bool {
        self.depth.is_some_and(|depth| depth.write)
    }

    /// Whether a test must read the buffer, given whether Hi-Z knows that depth passes.
    #[inline]
    pub fn needs_read(&self, is_sure_to_pass: bool) -> bool {
        let is_open = |depth: DepthState| {
            !is_sure_to_pass && !matches!(depth.test, Compare::Always | Compare::Never)
        };
        self.stencil.is_some() || self.depth.is_some_and(is_open)
    }

    fn writes_stencil_by(&self, ops: impl Fn(&StencilFace) -> [StencilOp; 2]) -> bool {
        let writes = |face: &StencilFace| face.write_mask != 0 && ops(face) != [StencilOp::Keep; 2];
        self.stencil.is_some_and(|stencil| writes(&stencil.front) || writes(&stencil.back))
    }

    pub fn writes_stencil_on_failure(&self) -> bool {
        self.writes_stencil_by(|face| [face.fail, face.depth_fail])
    }

    pub fn writes_stencil(&self) -> bool {
        self.writes_stencil_on_failure() || self.writes_stencil_by(|face| [face.pass; 2])
    }

    /// Whether its writes can move stored depth so that more passes on this side.
    #[inline]
    pub fn moves_away_from(&self, side: Side) -> bool {
        self.depth.is_some_and(|depth| {
            depth.write
                && Side::of(depth.test) != Some(side)
                && !matches!(depth.test, Compare::Never | Compare::Equal)
        })
    }

    pub fn writes(&self) -> bool {
        self.writes_depth() || self.writes_stencil()
    }

    /// Whether a sample that fails still fails after any write of this same draw.
    pub fn failures_are_final(&self) -> bool {
        let test = |face: StencilFace| (face.test, face.reference, face.compare_mask);
        // A stencil value that fails both faces stays as it is, since only a pass writes.
        let faces_agree =
            self.stencil.is_none_or(|stencil| test(stencil.front) == test(stencil.back));
        (faces_agree || !self.writes_stencil())
            && self.depth != Some(DepthState { test: Compare::NotEqual, write: true })
    }
}
