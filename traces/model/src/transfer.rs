//! Commands that move or set data without drawing.

use crate::{Aspect, BufferRange, Filter, Image, Subresource};
use serde::{Deserialize, Serialize};

/// A copy, blit, resolve or clear.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Transfer {
    /// Copies bytes between buffers. An update from the host is a copy from a buffer of its own.
    CopyBuffer {
        /// The bytes to read.
        from: BufferRange,
        /// Where they go; the same length.
        to: BufferRange,
    },
    /// Copies bits between images with one sample count, and texels or blocks of one size.
    CopyImage {
        /// The texels to read.
        from: Region,
        /// Where they go; as many texels or blocks.
        to: Region,
        /// The part of each texel.
        aspect: Aspect,
    },
    /// Copies bits from a buffer into an image.
    Upload {
        /// The bytes to read.
        from: BufferTexels,
        /// Where they go.
        to: Region,
        /// The part of each texel.
        aspect: Aspect,
    },
    /// Copies bits from an image into a buffer.
    Download {
        /// The texels to read.
        from: Region,
        /// Where they go.
        to: BufferTexels,
        /// The part of each texel.
        aspect: Aspect,
    },
    /// Stretches one region over another, converting the format. From several samples to one it is
    /// a resolve, which takes their mean, or the first for integers, depth and stencil.
    Blit {
        /// The texels to read.
        from: Region,
        /// The texels to write.
        to: Region,
        /// The axes along which the copy is reversed.
        mirror: [bool; 3],
        /// How it reads between texels.
        filter: Filter,
        /// The part of each texel.
        aspect: Aspect,
    },
    /// Sets every sample of a region.
    Clear {
        /// The texels to write.
        to: Region,
        /// The colour, as [`Format::encode`](crate::Format::encode) takes it, or the depth as red.
        value: [f32; 4],
        /// The stencil value, where the format has one.
        stencil: u8,
        /// The part of each texel.
        aspect: Aspect,
    },
}

impl Transfer {
    /// A blit between regions of one size.
    pub fn resolve(from: Region, to: Region) -> Self {
        Self::Blit { from, to, mirror: [false; 3], filter: Filter::Nearest, aspect: Aspect::All }
    }

    /// What results and messages call it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::CopyBuffer { .. } => "buffer copy",
            Self::CopyImage { .. } => "image copy",
            Self::Upload { .. } => "upload",
            Self::Download { .. } => "download",
            Self::Blit { .. } => "blit",
            Self::Clear { .. } => "clear",
        }
    }
}

/// A box of texels in one layer of one mip level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    /// The layer and level.
    pub part: Subresource,
    /// The first column, row and slice.
    pub corner: [u32; 3],
    /// Width, height and depth.
    pub size: [u32; 3],
}

impl Region {
    /// All of one part of `image`.
    pub fn whole(part: Subresource, image: &Image) -> Self {
        Self { part, corner: [0; 3], size: image.level_size(part.level) }
    }
}

/// Rows of texels, or of compressed blocks, in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BufferTexels {
    /// From the first texel to at least the last.
    pub range: BufferRange,
    /// The distance between rows.
    pub row_bytes: usize,
    /// The distance between slices.
    pub slice_bytes: usize,
}
