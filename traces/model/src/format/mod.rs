//! How texels and vertex attributes are stored.

mod codec;
mod layout;
pub mod srgb;
mod vulkan;

pub use layout::{Field, Layout};

use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The encoding of one texel or attribute value, little-endian. It is stored as its Vulkan number.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Format {
    layout: Layout,
    numeric: Numeric,
}

/// What the bits of a channel mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeric {
    /// From 0 to 1.
    Unorm,
    /// From −1 to 1.
    Snorm,
    /// An unsigned integer that shaders read as a float.
    Uscaled,
    /// A signed integer that shaders read as a float.
    Sscaled,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// A float with a sign.
    Float,
    /// A float with no sign.
    Ufloat,
    /// From 0 to 1, with red, green and blue on the sRGB curve.
    Srgb,
}

/// The part of a texel that a transfer moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aspect {
    /// All of it.
    #[default]
    All,
    /// The depth, and not the stencil value.
    Depth,
    /// The stencil value alone.
    Stencil,
}

#[expect(missing_docs, reason = "the names spell out the channels")]
impl Format {
    pub const R8: Self = Self { layout: Layout::R8, numeric: Numeric::Unorm };
    pub const RG8: Self = Self { layout: Layout::Rg8, numeric: Numeric::Unorm };
    pub const RGBA8: Self = Self { layout: Layout::Rgba8, numeric: Numeric::Unorm };
    pub const RGBA8_SRGB: Self = Self { layout: Layout::Rgba8, numeric: Numeric::Srgb };
    pub const BGRA8: Self = Self { layout: Layout::Bgra8, numeric: Numeric::Unorm };
    pub const BGRA8_SRGB: Self = Self { layout: Layout::Bgra8, numeric: Numeric::Srgb };
    pub const RGBA16_FLOAT: Self = Self { layout: Layout::Rgba16, numeric: Numeric::Float };
    pub const R32_FLOAT: Self = Self { layout: Layout::R32, numeric: Numeric::Float };
    pub const RG32_FLOAT: Self = Self { layout: Layout::Rg32, numeric: Numeric::Float };
    pub const RGB32_FLOAT: Self = Self { layout: Layout::Rgb32, numeric: Numeric::Float };
    pub const RGBA32_FLOAT: Self = Self { layout: Layout::Rgba32, numeric: Numeric::Float };
    pub const DEPTH32_FLOAT: Self = Self { layout: Layout::Depth32, numeric: Numeric::Float };
    pub const DEPTH32_FLOAT_STENCIL8: Self =
        Self { layout: Layout::Depth32Stencil8, numeric: Numeric::Float };
}

impl Format {
    /// The format with these parts, if Vulkan has one.
    pub fn new(layout: Layout, numeric: Numeric) -> Option<Self> {
        let format = Self { layout, numeric };
        Self::all().any(|known| known == format).then_some(format)
    }

    /// Where the channels lie.
    #[inline]
    pub fn layout(self) -> Layout {
        self.layout
    }

    /// What their bits mean.
    #[inline]
    pub fn numeric(self) -> Numeric {
        self.numeric
    }

    /// How many of red, green, blue and alpha there are, up to the last that it stores. Depth counts
    /// as red.
    #[inline]
    pub fn channel_count(self) -> usize {
        self.layout.channel_count()
    }

    /// Whether it stores a channel, from 0 for red to 3 for alpha.
    #[inline]
    pub fn has_channel(self, channel: usize) -> bool {
        channel < self.channel_count()
            && self.layout.fields().get(channel).is_none_or(|field| field.bits > 0)
    }

    /// The size of one value, or of one block of a compressed format.
    #[inline]
    pub fn bytes(self) -> usize {
        self.layout.bytes()
    }

    /// The width and height of a compressed block, in texels. Other formats have 1×1.
    #[inline]
    pub fn block_size(self) -> [u32; 2] {
        self.layout.block_size()
    }

    /// The columns, rows and slices of blocks that hold a box of texels.
    pub fn blocks(self, [width, height, depth]: [u32; 3]) -> [usize; 3] {
        let [across, down] = self.block_size();
        [width.div_ceil(across), height.div_ceil(down), depth].map(|count| count as usize)
    }

    /// Whether it is a BC, ETC2, EAC or ASTC format.
    #[inline]
    pub fn is_compressed(self) -> bool {
        self.layout.fields().is_empty()
    }

    /// Whether it holds depth.
    #[inline]
    pub fn has_depth(self) -> bool {
        use Layout::*;
        matches!(
            self.layout,
            Depth16 | Depth24 | Depth32 | Depth16Stencil8 | Depth24Stencil8 | Depth32Stencil8
        )
    }

    /// Whether the last byte is a stencil value.
    #[inline]
    pub fn has_stencil(self) -> bool {
        use Layout::*;
        matches!(self.layout, Stencil8 | Depth16Stencil8 | Depth24Stencil8 | Depth32Stencil8)
    }

    /// Whether it holds neither depth nor stencil.
    pub fn is_color(self) -> bool {
        !self.has_depth() && !self.has_stencil()
    }

    /// Whether a pass can draw into it.
    pub fn is_drawable(self) -> bool {
        !self.is_compressed()
            && self.layout != Layout::E5B9G9R9
            && !matches!(self.numeric, Numeric::Uscaled | Numeric::Sscaled)
    }

    /// Whether values lie in 0..=1, so that blending clamps.
    #[inline]
    pub fn is_normalized(self) -> bool {
        matches!(self.numeric, Numeric::Unorm | Numeric::Srgb)
    }

    /// Whether each channel is one byte, linear from 0 to 1.
    #[inline]
    pub fn is_linear_bytes(self) -> bool {
        use Layout::*;
        self.numeric == Numeric::Unorm
            && matches!(self.layout, R8 | Rg8 | Rgb8 | Bgr8 | Rgba8 | Bgra8)
    }

    /// Whether shaders read and write it as integers.
    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self.numeric, Numeric::Uint | Numeric::Sint)
    }

    /// The format that reads the same bits without the sRGB curve, as a display does.
    pub fn without_srgb(self) -> Self {
        match self.numeric {
            Numeric::Srgb => Self { numeric: Numeric::Unorm, ..self },
            _ => self,
        }
    }

    /// The bytes of a texel that hold an aspect.
    pub fn aspect_bytes(self, aspect: Aspect) -> Range<usize> {
        let before_stencil = self.bytes() - usize::from(self.has_stencil());
        match aspect {
            Aspect::All => 0..self.bytes(),
            Aspect::Depth => 0..before_stencil,
            Aspect::Stencil => before_stencil..self.bytes(),
        }
    }

    /// Whether an aspect is all that a texel holds.
    pub fn is_all(self, aspect: Aspect) -> bool {
        self.aspect_bytes(aspect).len() == self.bytes()
    }

    /// What an aspect of one texel takes in a buffer, where 24 bits of depth fill a word.
    pub fn buffer_bytes(self, aspect: Aspect) -> usize {
        match aspect {
            Aspect::Depth => self.aspect_bytes(aspect).len().next_multiple_of(2),
            _ => self.aspect_bytes(aspect).len(),
        }
    }
}

impl std::fmt::Debug for Format {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{:?}{:?}", self.layout, self.numeric)
    }
}
