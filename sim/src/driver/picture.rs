//! What a frame shows.

use crate::driver::transfer::convert;
use crate::work::screen::{Drawn, Grid};
use fragsim_trace::Format;
use std::borrow::Cow;

enum Contents {
    Tiles(Drawn),
    Texels(Vec<u8>),
}

/// What a frame shows.
pub struct Picture {
    /// Width and height in pixels.
    pub size: [u32; 2],
    format: Format,
    samples: usize,
    contents: Contents,
}

impl Picture {
    pub(crate) fn of_tiles(drawn: Drawn, format: Format) -> Self {
        let Grid { size, samples } = drawn.grid();
        Self { size, format, samples, contents: Contents::Tiles(drawn) }
    }

    /// The first slice of `texels`.
    pub(crate) fn of_texels(texels: &[u8], grid: Grid, format: Format) -> Self {
        let contents = Contents::Texels(texels[..grid.samples_on_screen() * format.bytes()].into());
        Self { size: grid.size, format, samples: grid.samples, contents }
    }

    /// The pixels by row, each the mean of its samples, in any format. Those of an sRGB image stay on
    /// its curve, as a display shows them.
    pub fn to_format(&self, format: Format) -> Vec<u8> {
        let texels = match &self.contents {
            Contents::Texels(texels) => Cow::from(texels),
            Contents::Tiles(drawn) => {
                let mut texels = vec![0; drawn.grid().samples_on_screen() * self.format.bytes()];
                drawn.write_image(&mut texels, self.size[0]);
                texels.into()
            }
        };
        convert(texels, self.format.without_srgb(), self.samples, format)
    }

    /// The pixels by row, as red, green, blue and alpha bytes.
    pub fn to_rgba8(&self) -> Vec<u8> {
        self.to_format(Format::RGBA8)
    }
}
