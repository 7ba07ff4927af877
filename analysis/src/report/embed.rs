//! Pictures and sets of pixels as text, small enough for the page.

use crate::run::PassResult;
use crate::{Error, Result, picture::encode_png};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use image::codecs::jpeg::JpegEncoder;
use image::{RgbImage, RgbaImage};
use serde_json::{Value, json};

const JPEG_QUALITY: u8 = 88;
/// About what a rendered picture takes as a JPEG file. It spares attempts that cannot fit.
const JPEG_BYTES_PER_PIXEL: f64 = 0.15;
/// The page shows no more pixels than this at once, and JPEG files are slow to make.
const JPEG_PIXELS: f64 = 1280.0 * 720.0;

/// Encodes with ever larger steps between the pixels kept, from `step`, until the result fits in
/// `most_bytes`.
pub fn fit(
    most_bytes: usize,
    size: [u32; 2],
    mut step: u32,
    encode: impl Fn(u32) -> Result<Vec<u8>>,
) -> Result<(u32, Vec<u8>)> {
    loop {
        let bytes = encode(step)?;
        if bytes.len() <= most_bytes || step >= size[0].max(size[1]) {
            return Ok((step, bytes));
        }
        step = step_for(f64::from(step).powi(2) * bytes.len() as f64 / most_bytes as f64);
    }
}

/// Compresses rows of bytes as a grey PNG file, which `unpack` in `page/decode.js` reads.
pub fn pack(bytes: &[u8], size: [u32; 2]) -> Result<Vec<u8>> {
    encode_png(bytes, size, png::ColorType::Grayscale)
}

pub fn base64(bytes: &[u8]) -> String {
    BASE64_STANDARD_NO_PAD.encode(bytes)
}

/// The first step to try, for something that is `excess` times too large at full size.
pub fn step_for(excess: f64) -> u32 {
    excess.sqrt().ceil().max(1.0) as u32
}

/// The colours with no alpha: exact if they fit, and else as a JPEG file. `saved_bytes` is the size
/// of the picture's own PNG file.
pub fn picture(picture: &RgbaImage, saved_bytes: usize, most_bytes: usize) -> Result<Value> {
    let size: [u32; 2] = picture.dimensions().into();
    let colors = |step: u32| {
        let mut colors = RgbImage::new(size[0].div_ceil(step), size[1].div_ceil(step));
        let rows = picture.as_chunks::<4>().0.chunks(size[0] as usize).step_by(step as usize);
        let width = colors.width() as usize;
        for (kept, row) in colors.as_chunks_mut::<3>().0.chunks_mut(width).zip(rows) {
            for (x, pixel) in kept.iter_mut().enumerate() {
                let [red, green, blue, _] = row[x * step as usize];
                *pixel = [red, green, blue];
            }
        }
        colors
    };
    let png =
        (saved_bytes <= most_bytes).then(|| encode_png(&colors(1), size, png::ColorType::Rgb));
    let png = png.transpose()?.filter(|png| png.len() <= most_bytes);
    let (format, (step, bytes)) = if let Some(png) = png {
        ("png", (1, png))
    } else {
        let jpeg = |step| {
            let mut file = Vec::new();
            let encoded =
                JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY).encode_image(&colors(step));
            encoded.map(|()| file).map_err(Error::new)
        };
        let most_pixels = (most_bytes as f64 / JPEG_BYTES_PER_PIXEL).min(JPEG_PIXELS);
        let step = step_for(f64::from(size[0]) * f64::from(size[1]) / most_pixels);
        ("jpeg", fit(most_bytes, size, step, jpeg)?)
    };
    let url = format!("data:image/{format};base64,{}", base64(&bytes));
    Ok(json!({ "size": size, "step": step, "exact": format == "png", "url": url }))
}

/// The cells of `step`×`step` pixels that each draw touches. A draw is its number of runs, then
/// for each the gap before it and its length, all in LEB128.
pub fn footprints(pass: &PassResult, most_bytes: usize) -> Result<Value> {
    let encode = |step| {
        let mut bytes = Vec::new();
        for draw in &pass.draws {
            let (runs, mut end) = (cell_runs(&draw.pixels, pass.size[0], step), 0);
            push_leb128(&mut bytes, runs.len() as u32);
            for run in runs {
                push_leb128(&mut bytes, run[0] - end);
                push_leb128(&mut bytes, run[1] - run[0]);
                end = run[1];
            }
        }
        Ok(bytes)
    };
    // However coarse, a draw takes a few bytes.
    let (step, bytes) = fit(most_bytes.max(32 * pass.draws.len()), pass.size, 1, encode)?;
    Ok(json!({ "step": step, "runs": base64(&bytes) }))
}

/// From runs of pixels, as start and length, to ordered runs of cells, as start and end.
fn cell_runs(pixels: &[[u32; 2]], width: u32, step: u32) -> Vec<[u32; 2]> {
    let mut runs = Vec::new();
    for &[start, length] in pixels {
        let (mut at, end) = (start, start + length);
        while at < end {
            let (x, row) = (at % width, at / width / step * width.div_ceil(step));
            let in_row = (end - at).min(width - x);
            runs.push([row + x / step, row + (x + in_row).div_ceil(step)]);
            at += in_row;
        }
    }
    runs.sort();
    runs.dedup_by(|next, kept| {
        let joins = next[0] <= kept[1];
        if joins {
            kept[1] = kept[1].max(next[1]);
        }
        joins
    });
    runs
}

fn push_leb128(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::collections::BTreeSet;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_cell_is_kept_if_any_of_its_pixels_is(
            pixels in prop::collection::vec([0..200u32, 1..30u32], 0..8),
            width in 1..20u32,
            step in 1..5u32,
        ) {
            let expected: BTreeSet<_> = (pixels.iter())
                .flat_map(|&[start, length]| start..start + length)
                .map(|pixel| pixel / width / step * width.div_ceil(step) + pixel % width / step)
                .collect();
            let cells = cell_runs(&pixels, width, step).into_iter().flat_map(|run| run[0]..run[1]);
            prop_assert_eq!(Vec::from_iter(cells), Vec::from_iter(expected));
        }
    }
}
