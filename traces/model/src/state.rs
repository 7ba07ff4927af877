//! Fixed-function state.

use crate::Rect;
use serde::{Deserialize, Serialize};

/// The map from normalised device coordinates to pixels and depth.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewport {
    /// Where (-1, -1) lands, in pixels.
    pub corner: [f32; 2],
    /// Width and height in pixels. A negative height flips the picture.
    pub size: [f32; 2],
    /// The depths that z = 0 and z = 1 map to.
    pub depth_range: [f32; 2],
}

impl Viewport {
    /// The viewport of a whole target.
    pub fn covering(size: [u32; 2]) -> Self {
        Self { corner: [0.0; 2], size: size.map(|side| side as f32), depth_range: [0.0, 1.0] }
    }
}

/// How primitives become pixels.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RasterState {
    /// The side to drop.
    pub cull: Option<Face>,
    /// Whether clockwise triangles face front. Otherwise a triangle faces front when
    /// (x₁−x₀)(y₂−y₀) − (x₂−x₀)(y₁−y₀) < 0 in pixels.
    pub front_is_clockwise: bool,
    /// Pixels outside this are not drawn.
    pub scissor: Option<Rect>,
    /// What is drawn of a triangle.
    pub fill: Fill,
    /// Moves the depth of triangles, however they are filled.
    pub depth_bias: Option<DepthBias>,
    /// Whether primitives are cut at the near and far planes.
    pub depth_clip: bool,
    /// Whether depth is clamped to the viewport's range.
    pub depth_clamp: bool,
    /// Whether z runs from −1 to 1, as in OpenGL, and not from 0.
    pub z_from_minus_one: bool,
    /// Whether a primitive's last vertex gives its flat varyings, and not its first.
    pub last_vertex_provokes: bool,
    /// In pixels.
    pub line_width: f32,
    /// Which samples a line covers.
    pub line_shape: LineShape,
}

impl Default for RasterState {
    fn default() -> Self {
        Self {
            cull: None,
            front_is_clockwise: false,
            scissor: None,
            fill: Fill::Solid,
            depth_bias: None,
            depth_clip: true,
            depth_clamp: false,
            z_from_minus_one: false,
            last_vertex_provokes: false,
            line_width: 1.0,
            line_shape: LineShape::Rectangle,
        }
    }
}

/// What is drawn of a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fill {
    /// Its inside.
    Solid,
    /// Its edges.
    Lines,
    /// Its vertices.
    Points,
}

/// The area that a line covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LineShape {
    /// A rectangle along the line: Vulkan's strict lines.
    Rectangle,
    /// The line swept along the axis that it follows least: Vulkan's non-strict lines.
    Parallelogram,
    /// Whole pixels, by the diamond-exit rule of OpenGL.
    Bresenham,
}

/// An offset to a triangle's depth.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DepthBias {
    /// In steps of the depth format.
    pub constant: f32,
    /// Times the triangle's greatest depth slope, per pixel.
    pub slope: f32,
    /// The largest offset if positive, the least if negative, and no limit if 0.
    pub clamp: f32,
}

/// A side of a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Face {
    /// The side that faces the viewer.
    Front,
    /// The other side.
    Back,
    /// Either side.
    Both,
}

/// State that acts on samples.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct MultisampleState {
    /// Bit i lets sample i be covered.
    pub sample_mask: u32,
    /// Whether the shader runs for each sample, even if it reads nothing that varies by sample.
    pub sample_shading: bool,
    /// Whether the alpha of output 0 becomes a coverage mask.
    pub alpha_to_coverage: bool,
    /// Whether that mask is dithered over each 2×2 quad.
    pub dither: bool,
}

impl Default for MultisampleState {
    fn default() -> Self {
        Self {
            sample_mask: u32::MAX,
            sample_shading: false,
            alpha_to_coverage: false,
            dither: false,
        }
    }
}

/// A test of an incoming value against a stored one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names are the meanings")]
pub enum Compare {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

impl Compare {
    /// Whether `incoming` passes against `stored`.
    pub fn passes<T: PartialOrd>(self, incoming: T, stored: T) -> bool {
        match self {
            Self::Never => false,
            Self::Less => incoming < stored,
            Self::Equal => incoming == stored,
            Self::LessEqual => incoming <= stored,
            Self::Greater => incoming > stored,
            Self::NotEqual => incoming != stored,
            Self::GreaterEqual => incoming >= stored,
            Self::Always => true,
        }
    }
}

/// The depth test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DepthState {
    /// How a fragment's depth compares with the stored one.
    pub test: Compare,
    /// Whether a fragment that passes stores its depth.
    pub write: bool,
}

/// The stencil test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StencilState {
    /// For triangles that face front.
    pub front: StencilFace,
    /// For triangles that face back.
    pub back: StencilFace,
}

/// The stencil test of one side of a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StencilFace {
    /// How the reference compares with the stored value.
    pub test: Compare,
    /// The value to test and, by [`StencilOp::Replace`], to store.
    pub reference: u8,
    /// The bits that are tested.
    pub compare_mask: u8,
    /// The bits that may change.
    pub write_mask: u8,
    /// What happens when the stencil test fails.
    pub fail: StencilOp,
    /// What happens when it passes and the depth test fails.
    pub depth_fail: StencilOp,
    /// What happens when both pass.
    pub pass: StencilOp,
}

impl Default for StencilFace {
    fn default() -> Self {
        Self {
            test: Compare::Always,
            reference: 0,
            compare_mask: u8::MAX,
            write_mask: u8::MAX,
            fail: StencilOp::Keep,
            depth_fail: StencilOp::Keep,
            pass: StencilOp::Keep,
        }
    }
}

/// A change to a stored stencil value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names are Vulkan's")]
pub enum StencilOp {
    Keep,
    Zero,
    Replace,
    IncrementClamp,
    DecrementClamp,
    Invert,
    IncrementWrap,
    DecrementWrap,
}

/// How a draw writes one colour attachment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColorState {
    /// The blend, or `None` to replace.
    pub blend: Option<Blend>,
    /// Whether red, green, blue and alpha are written.
    pub write: [bool; 4],
}

impl Default for ColorState {
    fn default() -> Self {
        Self { blend: None, write: [true; 4] }
    }
}

/// How a fragment's colour combines with the stored one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blend {
    /// For red, green and blue.
    pub color: BlendEquation,
    /// For alpha.
    pub alpha: BlendEquation,
    /// The colour that the constant factors read.
    pub constant: [f32; 4],
}

impl Blend {
    /// Lays a colour that is not premultiplied over the stored one.
    pub const OVER: Self = Self {
        color: BlendEquation::sum(BlendFactor::SourceAlpha, BlendFactor::OneMinusSourceAlpha),
        alpha: BlendEquation::sum(BlendFactor::One, BlendFactor::OneMinusSourceAlpha),
        constant: [0.0; 4],
    };

    /// Adds a colour to the stored one.
    pub const ADD: Self = Self {
        color: BlendEquation::sum(BlendFactor::One, BlendFactor::One),
        alpha: BlendEquation::sum(BlendFactor::One, BlendFactor::One),
        constant: [0.0; 4],
    };

    /// Whether any factor reads the shader's second colour.
    pub fn reads_second_source(&self) -> bool {
        use BlendFactor::*;
        [self.color, self.alpha].iter().flat_map(|part| [part.source, part.destination]).any(
            |factor| {
                matches!(
                    factor,
                    Source1Color | OneMinusSource1Color | Source1Alpha | OneMinusSource1Alpha
                )
            },
        )
    }
}

/// `source × its factor OP destination × its factor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlendEquation {
    /// Scales the fragment's colour.
    pub source: BlendFactor,
    /// Scales the stored colour.
    pub destination: BlendFactor,
    /// Joins the two.
    pub op: BlendOp,
}

impl BlendEquation {
    /// The weighted sum.
    pub const fn sum(source: BlendFactor, destination: BlendFactor) -> Self {
        Self { source, destination, op: BlendOp::Add }
    }
}

/// A weight in a blend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names are Vulkan's")]
pub enum BlendFactor {
    Zero,
    One,
    SourceColor,
    OneMinusSourceColor,
    DestinationColor,
    OneMinusDestinationColor,
    SourceAlpha,
    OneMinusSourceAlpha,
    DestinationAlpha,
    OneMinusDestinationAlpha,
    ConstantColor,
    OneMinusConstantColor,
    ConstantAlpha,
    OneMinusConstantAlpha,
    SourceAlphaSaturate,
    Source1Color,
    OneMinusSource1Color,
    Source1Alpha,
    OneMinusSource1Alpha,
}

/// How a blend joins its terms. `Min` and `Max` ignore the factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names are Vulkan's")]
pub enum BlendOp {
    Add,
    Subtract,
    ReverseSubtract,
    Min,
    Max,
}

#[cfg(test)]
mod tests {
    use super::Compare::*;

    /// Vulkan numbers them so that bits 0, 1 and 2 pass what is less, equal and greater.
    #[test]
    fn comparisons_are_vulkans() {
        let all = [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always];
        for (number, test) in all.into_iter().enumerate() {
            assert_eq!(
                [0, 1, 2].map(|it| test.passes(it, 1)),
                [0, 1, 2].map(|it| number >> it & 1 == 1)
            );
        }
    }
}
