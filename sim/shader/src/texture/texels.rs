//! The host's copy of an image. Simulated addresses follow the image's own format, not this.

use fragsim_trace::{Format, Image, Layout, Numeric};
use std::sync::{Arc, OnceLock};

const BLOCK_SIDE: usize = 4;
const BLOCK_TEXELS: usize = BLOCK_SIDE * BLOCK_SIDE;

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
            (Bc6, _) => Some(Format::RGBA16_FLOAT),
            (R8 | Rg8 | Rgb8 | Bgr8, Numeric::Unorm | Numeric::Srgb) => {
                Format::new(Rgba8, format.numeric())
            }
            (_, numeric) if format.is_compressed() => Format::new(Rgba8, numeric),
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
        let mut texels = Vec::with_capacity(self.host_bytes());
        for level in 0..image.levels {
            let [width, height, _] = image.level_size(level).map(|side| side as usize);
            let [columns, rows, _] = image.format.blocks(image.level_size(level));
            let bytes = image.byte_range(level, 0).start..image.byte_range(level + 1, 0).start;
            // One row of whole blocks, which may overhang the level.
            let pitch = columns * BLOCK_SIDE * texel_bytes;
            let mut strip = vec![0; BLOCK_SIDE * pitch];
            for (row, blocks) in stored[bytes].chunks(columns * image.format.bytes()).enumerate() {
                for (column, block) in blocks.chunks(image.format.bytes()).enumerate() {
                    let corner = column * BLOCK_SIDE * texel_bytes;
                    decode_block(image.format, block, &mut strip[corner..], pitch);
                }
                for line in strip.chunks(pitch).take(height - row % rows * BLOCK_SIDE) {
                    texels.extend_from_slice(&line[..width * texel_bytes]);
                }
            }
        }
        texels
    }
}

/// Writes four rows of four texels, `pitch` bytes apart.
fn decode_block(format: Format, block: &[u8], texels: &mut [u8], pitch: usize) {
    let is_signed = matches!(format.numeric(), Numeric::Snorm | Numeric::Float);
    let mut spread = |decoded: &[u8], host_bytes: usize| {
        for (at, texel) in decoded.chunks(decoded.len() / BLOCK_TEXELS).enumerate() {
            let start = at / BLOCK_SIDE * pitch + at % BLOCK_SIDE * host_bytes;
            texels[start..][..texel.len()].copy_from_slice(texel);
        }
    };
    match format.layout() {
        Layout::Bc4 => {
            let mut decoded = [0; BLOCK_TEXELS];
            bcdec_rs::bc4(block, &mut decoded, BLOCK_SIDE, is_signed);
            spread(&decoded, 4);
        }
        Layout::Bc5 => {
            let mut decoded = [0; 2 * BLOCK_TEXELS];
            bcdec_rs::bc5(block, &mut decoded, 2 * BLOCK_SIDE, is_signed);
            spread(&decoded, 4);
        }
        Layout::Bc6 => {
            let mut decoded = [0; 3 * BLOCK_TEXELS];
            bcdec_rs::bc6h_half(block, &mut decoded, 3 * BLOCK_SIDE, is_signed);
            spread(decoded.map(u16::to_le_bytes).as_flattened(), 8);
        }
        Layout::Bc2 => bcdec_rs::bc2(block, texels, pitch),
        Layout::Bc3 => bcdec_rs::bc3(block, texels, pitch),
        Layout::Bc7 => bcdec_rs::bc7(block, texels, pitch),
        _ => bcdec_rs::bc1(block, texels, pitch),
    }
}
