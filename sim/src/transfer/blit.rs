//! Resolves, format conversion and scaling.

use fragsim_trace::{Filter, Format, Numeric, Region};

/// Each run of `samples` texels as one, in another format: their mean, or the first if they are
/// integers, depth or stencil.
pub fn convert(from: Vec<u8>, from_format: Format, samples: u32, to_format: Format) -> Vec<u8> {
    if (from_format, samples) == (to_format, 1) {
        return from;
    }
    let pixels = from.chunks_exact(from_format.bytes() * samples as usize);
    let mut to = vec![0; pixels.len() * to_format.bytes()];
    let takes_first = samples == 1 || !averages(from_format);
    let is_bytes = from_format.numeric() == Numeric::Unorm
        && from_format.bytes() == from_format.channel_count();
    for (pixel, out) in pixels.zip(to.chunks_exact_mut(to_format.bytes())) {
        let texels = pixel.chunks_exact(from_format.bytes());
        if takes_first {
            convert_texel(&pixel[..from_format.bytes()], from_format, out, to_format);
        } else if from_format == to_format && is_bytes {
            // In whole numbers, so that a tie always rounds the same way.
            for (channel, out) in out.iter_mut().enumerate() {
                let sum: u32 = texels.clone().map(|texel| u32::from(texel[channel])).sum();
                *out = ((sum + samples / 2) / samples) as u8;
            }
        } else {
            let colors = texels.map(|texel| (from_format.decode(texel), 1.0));
            to_format.encode(weighted_sum(colors).map(|channel| channel / samples as f32), out);
        }
    }
    to
}

fn averages(format: Format) -> bool {
    format.is_color() && !format.is_integer()
}

fn convert_texel(from: &[u8], from_format: Format, to: &mut [u8], to_format: Format) {
    if from_format == to_format {
        to.copy_from_slice(from);
    } else {
        to_format.encode(from_format.decode(from), to);
    }
}

fn weighted_sum(colors: impl Iterator<Item = ([f32; 4], f32)>) -> [f32; 4] {
    colors.fold([0.0; 4], |sum, (color, weight)| {
        std::array::from_fn(|channel| sum[channel] + color[channel] * weight)
    })
}

/// A box of texels of one sample, by slice and row.
pub struct Texels<'a> {
    pub bytes: &'a [u8],
    pub format: Format,
    pub size: [u32; 3],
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
    let mut stride = source.format.bytes();
    // For each place along each axis, the byte offsets that it reads and their weights.
    let [columns, rows, slices] = [0, 1, 2].map(|axis| {
        let (side, scale) = (source.size[axis], f64::from(from.size[axis]) / f64::from(size[axis]));
        let offset = |at: f64| (at as usize).min(side as usize - 1) * stride;
        let taps = (0..size[axis]).map(|at| {
            let at = if mirror[axis] { size[axis] - 1 - at } else { at };
            let centre = f64::from(from.corner[axis]) + (f64::from(at) + 0.5) * scale;
            let before = (centre - 0.5).floor();
            match (centre - 0.5 - before) as f32 {
                share if is_linear && share > 0.0 => {
                    vec![(offset(before), 1.0 - share), (offset(before + 1.0), share)]
                }
                _ => vec![(offset(centre), 1.0)],
            }
        });
        let taps: Vec<Vec<(usize, f32)>> = taps.collect();
        stride *= side as usize;
        taps
    });
    let texel = |offset: usize| &source.bytes[offset..][..source.format.bytes()];
    let mut bytes = vec![0; columns.len() * rows.len() * slices.len() * format.bytes()];
    for (index, row) in bytes.chunks_exact_mut(columns.len() * format.bytes()).enumerate() {
        let row_taps: Vec<_> =
            combined(&slices[index / rows.len()], &rows[index % rows.len()]).collect();
        for (out, column_taps) in row.chunks_exact_mut(format.bytes()).zip(&columns) {
            if let ([(row, _)], [(column, _)]) = (&row_taps[..], &column_taps[..]) {
                convert_texel(texel(row + column), source.format, out, format);
            } else {
                let taps = combined(&row_taps, column_taps);
                let colors = taps.map(|(at, weight)| (source.format.decode(texel(at)), weight));
                format.encode(weighted_sum(colors), out);
            }
        }
    }
    bytes
}

/// The taps of two axes together.
fn combined<'a>(
    outer: &'a [(usize, f32)],
    inner: &'a [(usize, f32)],
) -> impl Iterator<Item = (usize, f32)> + 'a {
    outer.iter().flat_map(move |a| inner.iter().map(move |b| (a.0 + b.0, a.1 * b.1)))
}
