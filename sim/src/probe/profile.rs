//! What each line of a fragment shader cost.

use fragsim_trace::ShaderId;

/// One fragment shader's cost in one pass. It adds up to its draws' counters.
#[derive(Clone, Debug, PartialEq)]
pub struct ShaderProfile {
    /// The shader. It has a profile for each set of outputs that it was compiled for.
    pub shader: ShaderId,
    /// The draws that use it, by their index in the pass.
    pub draws: Vec<usize>,
    /// The names that [`LineProfile::file`] indexes. Empty if the shader has no source lines.
    pub files: Vec<String>,
    /// The IR, as text.
    pub listing: String,
    /// Each line that has machine instructions, in order.
    pub lines: Vec<LineProfile>,
}

/// One line's cost.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LineProfile {
    /// An index into [`ShaderProfile::files`].
    pub file: u32,
    /// From 1, or 0 if unknown. Where there are no files, it is a line of the listing.
    pub line: u32,
    /// Its part of `warp_instructions`.
    pub instructions: u64,
    /// Its part of `core.busy_cycles` less `core.vertex_cycles`, so a mean over the schedulers.
    pub issue_cycles: f64,
    /// Its part of `lane_slots`.
    pub lane_slots: u64,
    /// Its part of `lanes_live` and `lanes_helper` together.
    pub lanes_active: u64,
    /// Its part of `lanes_live`.
    pub lanes_live: u64,
}
