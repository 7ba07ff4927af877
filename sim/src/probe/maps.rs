//! What each pixel of a pass cost.

/// One number for each pixel of a pass.
#[derive(Clone, Debug, PartialEq)]
pub struct PixelMap {
    /// `overdraw`, `helper_lanes`, `divergence`, `discards`, `triangle_size`, `mip_level` or `cost`.
    pub name: &'static str,
    /// What it counts.
    pub unit: &'static str,
    /// What it means, in a sentence or two.
    pub meaning: &'static str,
    /// By row; NaN where undefined.
    pub values: Vec<f32>,
}
