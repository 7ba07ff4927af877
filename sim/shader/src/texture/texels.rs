//! The host's copy of an image. Simulated addresses follow the image's own format, not this.

use super::compressed;
use fragsim_trace::{Format, Image, Layout, Numeric};
use std::sync::{Arc, OnceLock};

/// An image's texels in a form that is quick to read, which all its views of one format can share.
/// Compressed and narrow formats are expanded when a shader first reads them.
#[derive(Debug)]
pub struct Texels {
    pub(super) image: Image,
    /// Of the host's copy.
    pub(super) format: Format,
    bytes: OnceLock<Arc<Vec<u8>>>,
}

impl Texels {
    /// Reads an image as `format`, whose texels or blocks have the size of its own.
    pub fn new(image: &Image, format: Format) -> Self {
        use Layout::*;
        let host = match (format.layout(), format.numeric()) {
            (R8 | Rg8 | Rgb8 | Bgr8, Numeric::Unorm | Numeric::Srgb) => {
                Format::new(Rgba8, format.numeric())
            }
            _ if format.is_compressed() => compressed::decoded_format(format),
            _ => None,
        };
        let image = Image { format, ..image.clone() };
        Self { image, format: host.unwrap_or(format), bytes: OnceLock::new() }
    }

    /// The size of the host's copy.
    pub fn host_bytes(&self) -> usize {
        Image { format: self.format, bytes: None, ..self.image }.total_bytes()
    }

    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        self.bytes.get_or_init(|| match &self.image.bytes {
            Some(stored) if self.format == self.image.format => stored.clone(),
            Some(stored) if self.image.format.is_compressed() => Arc::new(self.decompress(stored)),
            Some(stored) => Arc::new(self.widen(stored)),
            None if self.image.format.is_compressed() => {
                Arc::new(self.decompress(&vec![0; self.image.total_bytes()]))
            }
            None => Arc::new(vec![0; self.host_bytes()]),
        })
    }

    /// Gives each texel four bytes, in the order of the channels.
    fn widen(&self, stored: &[u8]) -> Vec<u8> {
        let (format, mut wide) = (self.image.format, vec![0; self.host_bytes()]);
        for (channel, field) in format.layout().fields().iter().enumerate() {
            let values = stored[field.shift as usize / 8..].iter().step_by(format.bytes());
            wide[channel..].iter_mut().step_by(4).zip(values).for_each(|(to, &from)| *to = from);
        }
        wide
    }

    fn decompress(&self, stored: &[u8]) -> Vec<u8> {
        let (image, texel_bytes) = (&self.image, self.format.bytes());
        let [block_width, block_height] = image.format.block_size().map(|side| side as usize);
        let mut texels = Vec::with_capacity(self.host_bytes());
        for level in 0..image.levels {
            let [width, height, _] = image.level_size(level).map(|side| side as usize);
            let [columns, rows, _] = image.format.blocks(image.level_size(level));
            let bytes = image.byte_range(level, 0).start..image.byte_range(level + 1, 0).start;
            // One row of whole blocks, which may overhang the level.
            let pitch = columns * block_width * texel_bytes;
            let mut strip = vec![0; block_height * pitch];
            for (row, blocks) in stored[bytes].chunks(columns * image.format.bytes()).enumerate() {
                for (column, block) in blocks.chunks(image.format.bytes()).enumerate() {
                    let corner = column * block_width * texel_bytes;
                    compressed::decode_block(image.format, block, &mut strip[corner..], pitch);
                }
                for line in strip.chunks(pitch).take(height - row % rows * block_height) {
                    texels.extend_from_slice(&line[..width * texel_bytes]);
                }
            }
        }
        texels
    }
}
