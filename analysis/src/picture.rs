//! Pictures as PNG files, and how far two differ.

use crate::{Error, Result};
use fragsim_trace::Format;
use image::RgbaImage;
use std::path::Path;

/// Converts rows of texels, clamping to 0..=1.
pub fn from_texels(format: Format, [width, height]: [u32; 2], texels: &[u8]) -> RgbaImage {
    let mut picture = RgbaImage::new(width, height);
    if format == Format::RGBA8 {
        picture.copy_from_slice(texels);
        return picture;
    }
    for (pixel, texel) in picture.pixels_mut().zip(texels.chunks_exact(format.bytes())) {
        Format::RGBA8.encode(format.decode(texel), &mut pixel.0);
    }
    picture
}

/// The contents of a PNG file.
pub fn to_png(picture: &RgbaImage) -> Result<Vec<u8>> {
    let mut file = std::io::Cursor::new(Vec::new());
    picture.write_to(&mut file, image::ImageFormat::Png).map_err(Error::new)?;
    Ok(file.into_inner())
}

/// Reads a picture from a file.
pub fn read(path: &Path) -> Result<RgbaImage> {
    Ok(image::open(path).map_err(|error| Error::at(path.display(), error))?.into_rgba8())
}

/// The peak signal-to-noise ratio over red, green and blue, in decibels: infinite for equal
/// pictures, and `None` if their sizes differ.
pub fn psnr(a: &RgbaImage, b: &RgbaImage) -> Option<f64> {
    let channels = a
        .pixels()
        .zip(b.pixels())
        .flat_map(|(a, b)| (0..3).map(|channel| a[channel].abs_diff(b[channel])));
    let squared_error: u64 = channels.map(|difference| u64::from(difference).pow(2)).sum();
    let peak = 255.0 * 255.0 * 3.0 * f64::from(a.width()) * f64::from(a.height());
    (a.dimensions() == b.dimensions()).then(|| 10.0 * (peak / squared_error as f64).log10())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn psnr_follows_its_definition_and_ignores_alpha() {
        let flat = |width, pixel: [u8; 4]| RgbaImage::from_pixel(width, 2, pixel.into());
        let black = flat(2, [0, 0, 0, 255]);
        assert_eq!(psnr(&black, &flat(2, [0; 4])), Some(f64::INFINITY));
        assert_eq!(psnr(&black, &flat(2, [255; 4])), Some(0.0));
        assert!((psnr(&black, &flat(2, [1; 4])).unwrap() - 48.1308).abs() < 1e-4);
        assert_eq!(psnr(&black, &flat(3, [0; 4])), None);
    }
}
