//! Resolves, format conversion and scaling.

use fragsim_trace::{Filter, Format, Layout, Region};
use std::borrow::Cow;

/// How many pixels are held as floats at a time.
const RUN_PIXELS: usize = 256;

/// Each run of `samples` texels as one, in another format: their mean, or the first if they are
/// integers, depth or stencil.
pub fn convert(from: Cow<[u8]>, from_format: Format, samples: usize, to_format: Format) -> Vec<u8> {
    let size = from_format.bytes();
    let swaps_red_and_blue = from_format.numeric() == to_format.numeric()
        && matches!(
            (from_format.layout(), to_format.layout()),
            (Layout::Rgba8, Layout::Bgra8) | (Layout::Bgra8, Layout::Rgba8)
        );
    let keeps_values = from_format == to_format || swaps_red_and_blue;
    if samples > 1 && !averages(from_format) {
        let firsts = from.chunks_exact(size * samples).flat_map(|pixel| &pixel[..size]);
        return convert(firsts.copied().collect(), from_format, 1, to_format);
    }
    let mut to = match samples {
        1 if keeps_values => from.into_owned(),
        _ if keeps_values && from_format.is_linear_bytes() => mean_of_bytes(&from, size, samples),
        _ => return mean_of_floats(&from, from_format, samples, to_format),
    };
    if swaps_red_and_blue {
        for texel in to.as_chunks_mut().0 {
            *texel = u32::from_be_bytes(*texel).rotate_right(8).to_le_bytes();
        }
    }
    to
}

fn averages(format: Format) -> bool {
    format.is_color() && !format.is_integer()
}

/// In whole numbers, so that a tie always rounds the same way.
fn mean_of_bytes(from: &[u8], size: usize, samples: usize) -> Vec<u8> {
    let (mut to, shift) = (vec![0; from.len() / samples], samples.ilog2());
    if size == 4 {
        // Each byte gets 16 bits of a word to itself.
        const LOW_BYTES: u64 = 0x00ff_00ff_00ff_00ff;
        for (pixel, out) in from.as_chunks().0.chunks_exact(samples).zip(to.as_chunks_mut().0) {
            let words = pixel.iter().map(|&texel| u64::from(u32::from_le_bytes(texel)));
            let sum: u64 = words.map(|word| (word | (word >> 8) << 32) & LOW_BYTES).sum();
            let mean = (sum + LOW_BYTES / 0xff * (samples as u64 / 2)) >> shift & LOW_BYTES;
            *out = ((mean | mean >> 24) as u32).to_le_bytes();
        }
        return to;
    }
    for (pixel, out) in from.chunks_exact(size * samples).zip(to.chunks_exact_mut(size)) {
        for (channel, out) in out.iter_mut().enumerate() {
            let sum: usize =
                pixel.chunks_exact(size).map(|texel| usize::from(texel[channel])).sum();
            *out = ((sum + samples / 2) >> shift) as u8;
        }
    }
    to
}

fn mean_of_floats(from: &[u8], from_format: Format, samples: usize, to_format: Format) -> Vec<u8> {
    let pixel_bytes = from_format.bytes() * samples;
    let mut to = vec![0; from.len() / pixel_bytes * to_format.bytes()];
    let mut colors = Vec::new();
    let runs = from.chunks(RUN_PIXELS * pixel_bytes);
    for (run, out) in runs.zip(to.chunks_mut(RUN_PIXELS * to_format.bytes())) {
        from_format.decode_all(run, &mut colors);
        for pixel in (0..colors.len() / samples).filter(|_| samples > 1) {
            let sum = colors[pixel * samples..][..samples].iter().fold([0.0; 4], add);
            colors[pixel] = sum.map(|channel| channel / samples as f32);
        }
        to_format.encode_all(&colors, out);
    }
    to
}

#[inline]
fn add(sum: [f32; 4], color: &[f32; 4]) -> [f32; 4] {
    std::array::from_fn(|channel| sum[channel] + color[channel])
}

/// `from`, moved by a share of the way to `to`. A share of 0 keeps its bits.
#[inline]
fn mix(from: [f32; 4], to: [f32; 4], share: f32) -> [f32; 4] {
    if share == 0.0 {
        return from;
    }
    std::array::from_fn(|channel| from[channel] * (1.0 - share) + to[channel] * share)
}

/// A box of texels of one sample, by slice and row.
pub struct Texels<'a> {
    pub bytes: &'a [u8],
    pub format: Format,
    pub size: [u32; 3],
}

/// What one place along an axis reads: two neighbours, and the share of the second.
#[derive(Clone, Copy)]
struct Tap {
    places: [usize; 2],
    share: f32,
}

/// Stretches the region `from` of `source` to `size`.
pub fn stretch(
    source: &Texels,
    from: Region,
    size: [u32; 3],
    mirror: [bool; 3],
    filter: Filter,
    format: Format,
) -> Vec<u8> {
    let is_linear = filter == Filter::Linear && averages(source.format);
    let [columns, rows, slices] = [0, 1, 2].map(|axis| {
        let scale = f64::from(from.size[axis]) / f64::from(size[axis]);
        let place = |at: f64| (at as usize).min(source.size[axis] as usize - 1);
        let taps = (0..size[axis]).map(|at| {
            let at = if mirror[axis] { size[axis] - 1 - at } else { at };
            let centre = f64::from(from.corner[axis]) + (f64::from(at) + 0.5) * scale;
            let before = (centre - 0.5).floor();
            match (centre - 0.5 - before) as f32 {
                share if is_linear && share > 0.0 => {
                    Tap { places: [before, before + 1.0].map(place), share }
                }
                _ => Tap { places: [place(centre); 2], share: 0.0 },
            }
        });
        taps.collect::<Vec<_>>()
    });
    let ([width, height, _], texel_bytes) =
        (source.size.map(|side| side as usize), source.format.bytes());
    let row_at = |y: usize, z: usize| {
        &source.bytes[(z * height + y) * width * texel_bytes..][..width * texel_bytes]
    };
    let copies = source.format == format
        && [&columns, &rows, &slices].into_iter().flatten().all(|tap| tap.share == 0.0);
    let mut bytes = vec![0; columns.len() * rows.len() * slices.len() * format.bytes()];
    let mut decoded = Vec::new();
    let mut stretched_row = |y: usize, z: usize| -> Vec<[f32; 4]> {
        source.format.decode_all(row_at(y, z), &mut decoded);
        let mixed = |tap: &Tap| mix(decoded[tap.places[0]], decoded[tap.places[1]], tap.share);
        columns.iter().map(mixed).collect()
    };
    for (index, out) in bytes.chunks_exact_mut(columns.len() * format.bytes()).enumerate() {
        let (y, z) = (rows[index % rows.len()], slices[index / rows.len()]);
        if copies {
            let row = row_at(y.places[0], z.places[0]);
            for (out, x) in out.chunks_exact_mut(texel_bytes).zip(&columns) {
                out.copy_from_slice(&row[x.places[0] * texel_bytes..][..texel_bytes]);
            }
        } else {
            format.encode_all(&z.mix_rows(|z| y.mix_rows(|y| stretched_row(y, z))), out);
        }
    }
    bytes
}

impl Tap {
    fn mix_rows(self, mut row_at: impl FnMut(usize) -> Vec<[f32; 4]>) -> Vec<[f32; 4]> {
        let mut row = row_at(self.places[0]);
        if self.share > 0.0 {
            let pairs = row.iter_mut().zip(row_at(self.places[1]));
            pairs.for_each(|(first, second)| *first = mix(*first, second, self.share));
        }
        row
    }
}
