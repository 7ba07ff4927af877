//! An attachment of either kind, between passes.

use super::{ColorBuffer, DepthBuffer, Grid, PixelBounds};
use fragsim_trace::{Aspect, Format};

/// The top left of an image, in tiles.
pub enum Drawn {
    Color(ColorBuffer),
    Depth(DepthBuffer),
}

impl Drawn {
    /// Tiles that hold one texel everywhere.
    pub fn filled(grid: Grid, format: Format, texel: &[u8]) -> Self {
        if format.is_color() {
            Self::Color(ColorBuffer::filled(grid, format, texel))
        } else {
            Self::Depth(DepthBuffer::filled(grid, format, texel))
        }
    }

    pub fn grid(&self) -> Grid {
        match self {
            Self::Color(buffer) => buffer.grid,
            Self::Depth(buffer) => buffer.grid,
        }
    }

    /// Sets one aspect of every sample of some pixels.
    pub fn fill(&mut self, area: PixelBounds, texel: &[u8], aspect: Aspect) {
        match self {
            Self::Color(buffer) => buffer.fill(area, texel),
            Self::Depth(buffer) => buffer.fill(area, texel, aspect),
        }
    }

    /// Takes the top left of an image that is `width` pixels wide.
    pub fn read_image(&mut self, bytes: &[u8], width: u32) {
        match self {
            Self::Color(buffer) => buffer.read_image(bytes, width),
            Self::Depth(buffer) => buffer.read_image(bytes, width),
        }
    }

    /// Writes the top left of an image that is `width` pixels wide.
    pub fn write_image(&self, bytes: &mut [u8], width: u32) {
        match self {
            Self::Color(buffer) => buffer.write_image(bytes, width),
            Self::Depth(buffer) => buffer.write_image(bytes, width),
        }
    }
}
