//! PNG and JPEG files as RGBA8 textures with mip levels.

use fragsim_trace::{Format, Image, limits};
use image::{ImageDecoder, ImageReader, RgbaImage};
use std::{io::Cursor, sync::Arc};

/// Decodes an image, whatever its extension says.
pub fn decode(bytes: &[u8]) -> Result<RgbaImage, String> {
    let mut reader = ImageReader::new(Cursor::new(bytes));
    reader = reader.with_guessed_format().map_err(|error| error.to_string())?;
    if !reader.format().is_some_and(|format| format.reading_enabled()) {
        return Err("this is not a PNG or JPEG image".into());
    }
    let damaged = |error| format!("the image is damaged: {error}");
    let decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    // The header alone settles this, before any memory is spent.
    Image::target(Format::RGBA8, [width, height], 1).check()?;
    Ok(image::DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgba8())
}

/// Adds every mip level, each texel the rounded mean of the 2×2 above it.
pub fn with_mip_levels(base: RgbaImage) -> Image {
    let size = [base.width(), base.height()];
    let levels = size[0].max(size[1]).clamp(1, limits::IMAGE_SIDE).ilog2() + 1;
    let mut image = Image { levels, ..Image::target(Format::RGBA8, size, 1) };
    let mut bytes = base.into_raw();
    bytes.resize(image.total_bytes(), 0);
    for level in 1..levels {
        let (above, below) = bytes.split_at_mut(image.byte_range(level, 0).start);
        let above = &above[image.byte_range(level - 1, 0)];
        let below = &mut below[..image.layer_bytes(level)];
        halve(
            above.as_chunks().0,
            image.level_size(level - 1)[0] as usize,
            below.as_chunks_mut().0,
        );
    }
    image.bytes = Some(Arc::new(bytes));
    image
}

/// An odd last row or column is left out, and a lone one counts twice.
fn halve(above: &[[u8; 4]], width: usize, below: &mut [[u8; 4]]) {
    for (rows, out) in above.chunks(2 * width).zip(below.chunks_mut((width / 2).max(1))) {
        let (top, bottom) = (&rows[..width], &rows[rows.len() - width..]);
        for (x, texel) in out.iter_mut().enumerate() {
            let (left, right) = (2 * x, (2 * x + 1).min(width - 1));
            let block = [top[left], top[right], bottom[left], bottom[right]];
            *texel = std::array::from_fn(|channel| {
                let sum: u16 = block.iter().map(|texel| u16::from(texel[channel])).sum();
                ((sum + 2) / 4) as u8
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reds(width: u32, height: u32, values: &[u8]) -> Vec<u8> {
        let base =
            RgbaImage::from_fn(width, height, |x, y| [values[(y * width + x) as usize]; 4].into());
        let image = with_mip_levels(base);
        image.check().unwrap();
        image.bytes.unwrap().iter().step_by(4).skip(values.len()).copied().collect()
    }

    #[test]
    fn levels_are_rounded_means() {
        assert_eq!(reds(4, 2, &[0, 1, 10, 10, 1, 0, 10, 11]), [1, 10, 6]);
    }

    #[test]
    fn odd_and_thin_images_have_full_chains() {
        assert_eq!(reds(3, 3, &[4, 4, 99, 8, 8, 99, 99, 99, 99]), [6]);
        assert_eq!(reds(1, 5, &[2, 4, 10, 20, 99]), [3, 15, 9]);
        assert_eq!(reds(1, 1, &[7]), []);
    }
}
