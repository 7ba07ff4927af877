//! Formats, compressed blocks, and views of part of an image.

use crate::harness::*;
use fragsim_shader::ir::*;
use fragsim_shader::{Texels, Texture};
use fragsim_trace::Swizzle::*;
use fragsim_trace::{
    Filter, Format, Image, ImageId, Layout, Numeric, Sampler, Subresource, View, Wrap,
};
use std::collections::BTreeSet;
use std::sync::Arc;

fn format(layout: Layout, numeric: Numeric) -> Format {
    Format::new(layout, numeric).unwrap()
}

fn filled(mut image: Image, byte: impl FnMut(usize) -> u8) -> Image {
    image.bytes = Some(Arc::new((0..image.total_bytes()).map(byte).collect()));
    image
}

fn view_of(image: &Image, view: View) -> Texture {
    let texels = Texels::new(image, view.format.unwrap_or(image.format));
    Texture::view(Arc::new(texels), &view, TEXTURE_ADDRESS)
}

fn colors(warps: &[Warp]) -> Vec<[u32; 4]> {
    let channels = [0, 1, 2, 3].map(|channel| words(warps, channel));
    (0..channels[0].len()).map(|lane| channels.each_ref().map(|all| all[lane])).collect()
}

/// Fetches the first 16×16 texels of a level.
fn fetch_square(texture: Texture, level: u32) -> Vec<Warp> {
    let arguments = vec![
        (0..256).map(|at| at % 16).collect(),
        (0..256).map(|at| at / 16).collect(),
        vec![level; 256],
    ];
    let job = Job::fetch(plain_fetch(FetchKind::Texel, Level::Explicit), arguments);
    job.with_view(texture, Sampler::default(), FLAT).run_everywhere()
}

/// Samples level 0 at points.
fn sample(texture: Texture, sampler: Sampler, points: &[[f32; 2]]) -> Vec<[u32; 4]> {
    let along = |axis: usize| bits(points.iter().map(|point| point[axis]));
    let arguments = vec![along(0), along(1), vec![0; points.len()]];
    let job = Job::fetch(plain_fetch(FetchKind::Sample, Level::Explicit), arguments);
    colors(&job.with_view(texture, sampler, FLAT).run_everywhere())
}

#[test]
fn every_plain_format_reads_as_it_decodes() {
    let mut random = Random::new(20);
    let centres: Vec<_> =
        (0..256).map(|at| [at % 16, at / 16].map(|x| (x as f32 + 0.5) / 16.0)).collect();
    for format in Format::all().filter(|format| !format.is_compressed()) {
        let image = filled(Image::target(format, [16; 2], 1), |_| random.bits() as u8);
        let fetched = colors(&fetch_square(Texture::new(&image, 0), 0));
        let sampled = sample(Texture::new(&image, 0), Sampler::default(), &centres);
        let texels = image.bytes.as_ref().unwrap().chunks(format.bytes());
        for (texel, found) in texels.zip(fetched.into_iter().zip(sampled)) {
            for (channel, expected) in format.decode(texel).into_iter().enumerate() {
                for found in [found.0[channel], found.1[channel]].map(f32::from_bits) {
                    let is_same_float = found == expected || found.is_nan() && expected.is_nan();
                    let is_same = found.to_bits() == expected.to_bits();
                    assert!(
                        is_same || is_same_float && !format.is_integer(),
                        "{found} for {expected} in {format:?}"
                    );
                }
            }
        }
    }
}

/// A little-endian block from its fields, each a value and a width.
fn block_of(fields: &[(u64, u32)]) -> Vec<u8> {
    let packed = fields.iter().rfold(0u128, |all, &(value, bits)| all << bits | u128::from(value));
    packed.to_le_bytes()[..fields.iter().map(|field| field.1 as usize).sum::<usize>() / 8].to_vec()
}

/// Each block's first texel takes one endpoint, and the others another.
#[test]
fn compressed_blocks_hold_their_endpoints() {
    use Layout::*;
    use Numeric::*;
    let red_then_blue = [(0xf800, 16), (0x001f, 16), (0x5555_5554, 32)];
    let white_then_clear = [(0, 16), (0xffff, 16), (0xffff_fffd, 32)];
    let ramp = |first, rest| [(first, 8), (rest, 8), (0o1111_1111_1111_1110, 48)];
    let indices = [(0, 3), (u64::MAX >> 4, 60)];
    // Mode 11 of BC6H and mode 6 of BC7 store two plain endpoints.
    let bc6 = [(3, 5), (495, 10), (0, 10), (0, 10), (0, 10), (495, 10), (0, 10)];
    let bc7 =
        [(64, 7), (127, 7), (0, 7), (25, 7), (0, 7), (0, 14), (127, 7), (51, 7), (1, 1), (0, 1)];
    // ETC2 is big-endian. In its differential mode, table 0 adds 2 for index 0 and takes 2 for 2.
    let etc2 = |is_opaque: u8| vec![0xf8, 0x30, 0, is_opaque << 1, 0xff, 0xfe, 0, 0];
    // Table 13 of EAC adds 9 for index 7, and takes 10 for index 3.
    let eac = |base: u8, multiplier: u8| {
        let indices = 0o7333_3333_3333_3333u64.to_be_bytes();
        [&[base, multiplier << 4 | 13], &indices[2..]].concat()
    };
    let bytes = |texel: [u8; 4]| texel.map(|byte| f32::from(byte) / 255.0);
    let cases = [
        (Etc2Rgb, Unorm, etc2(1), bytes([255, 51, 2, 255]), bytes([253, 47, 0, 255])),
        (Etc2RgbA1, Unorm, etc2(0), bytes([255, 49, 0, 255]), [0.0; 4]),
        (
            Etc2Rgba,
            Unorm,
            [eac(100, 2), etc2(1)].concat(),
            bytes([255, 51, 2, 118]),
            bytes([253, 47, 0, 80]),
        ),
        // 804 + 9 and 804 − 10 of 2047, with their top bits repeated.
        (
            EacR,
            Unorm,
            eac(100, 0),
            [26028.0 / 65535.0, 0.0, 0.0, 1.0],
            [25420.0 / 65535.0, 0.0, 0.0, 1.0],
        ),
        // Red is 0 + 72 and 0 − 80 of 1023. Green is −1016 + 72, and then clamps.
        (
            EacRg,
            Snorm,
            [eac(0, 1), eac(0x80, 1)].concat(),
            [2306.0 / 32767.0, -30237.0 / 32767.0, 0.0, 1.0],
            [-2562.0 / 32767.0, -1.0, 0.0, 1.0],
        ),
        (Bc1Rgb, Unorm, block_of(&white_then_clear), [1.0; 4], [0.0, 0.0, 0.0, 1.0]),
        (Bc1Rgba, Srgb, block_of(&white_then_clear), [1.0; 4], [0.0; 4]),
        (
            Bc2,
            Unorm,
            block_of(&[&[(3, 64)], &red_then_blue[..]].concat()),
            [1.0, 0.0, 0.0, 0.2],
            [0.0, 0.0, 1.0, 0.0],
        ),
        (
            Bc3,
            Unorm,
            block_of(&[ramp(204, 51), red_then_blue].concat()),
            [1.0, 0.0, 0.0, 0.8],
            [0.0, 0.0, 1.0, 0.2],
        ),
        (Bc4, Unorm, block_of(&ramp(204, 51)), [0.8, 0.0, 0.0, 1.0], [0.2, 0.0, 0.0, 1.0]),
        (
            Bc5,
            Snorm,
            block_of(&[ramp(127, 0x81), ramp(0, 127)].concat()),
            [1.0, 0.0, 0.0, 1.0],
            [-1.0, 1.0, 0.0, 1.0],
        ),
        (
            Bc6,
            Ufloat,
            block_of(&[&bc6[..], &indices].concat()),
            [1.0, 0.0, 0.0, 1.0],
            [0.0, 1.0, 0.0, 1.0],
        ),
        (
            Bc7,
            Unorm,
            block_of(&[&bc7[..], &indices].concat()),
            [1.0, 0.2, 1.0 / 255.0, 1.0],
            [0.0, 0.0, 0.0, 0.4],
        ),
    ];
    for (layout, numeric, block, first, rest) in cases {
        // Level 1 is 13×9, so its last blocks overhang. Level 0 is noise.
        let image = Image { levels: 2, ..Image::target(format(layout, numeric), [27, 19], 1) };
        let start = image.byte_range(1, 0).start;
        let image =
            filled(image, |at| if at < start { (at * 77) as u8 } else { block[at % block.len()] });
        for (at, found) in colors(&fetch_square(Texture::new(&image, 0), 1)).into_iter().enumerate()
        {
            let expected = match (at % 16, at / 16) {
                (13.., _) | (_, 9..) => [0.0; 4],
                (x, y) if x % 4 + y % 4 == 0 => first,
                _ => rest,
            };
            assert_eq!(found.map(f32::from_bits), expected, "texel {at} of {layout:?}");
        }
    }
}

/// An ASTC block of one colour.
fn void_extent(color: [u8; 4]) -> Vec<u8> {
    let channels = color.map(|channel| (u64::from(channel) * 0x101, 16));
    block_of(&[&[(0xffff_ffff_ffff_fdfc, 64)], &channels[..]].concat())
}

/// Vulkan numbers them in this order, each linear and then sRGB.
fn astc_formats() -> impl Iterator<Item = (Format, [usize; 2])> {
    let widths = [4, 5, 5, 6, 6, 8, 8, 8, 10, 10, 10, 10, 12, 12];
    let heights = [4, 4, 5, 5, 6, 5, 6, 8, 5, 6, 8, 10, 10, 12];
    (0..14)
        .map(move |at| (Format::try_from(157 + 2 * at as u32).unwrap(), [widths[at], heights[at]]))
}

#[test]
fn astc_blocks_of_every_size_cover_their_own_texels() {
    for (format, [width, height]) in astc_formats() {
        // Level 1 is 15×13, so its last blocks overhang.
        let image = Image { levels: 2, ..Image::target(format, [31, 27], 1) };
        let start = 16 * 31usize.div_ceil(width) * 27usize.div_ceil(height);
        let color = |block: usize| [block as u8, 51, 0, 204];
        let image = filled(image, |at| void_extent(color(at.saturating_sub(start) / 16))[at % 16]);
        for (at, found) in colors(&fetch_square(Texture::new(&image, 0), 1)).into_iter().enumerate()
        {
            let expected = match (at % 16, at / 16) {
                (15.., _) | (_, 13..) => [0; 4],
                (x, y) => color(y / height * 15usize.div_ceil(width) + x / width),
            };
            let expected = expected.map(|byte| f32::from(byte) / 255.0);
            assert_eq!(found.map(f32::from_bits), expected, "texel {at} of {format:?}");
        }
    }
}

#[test]
fn astc_weights_stretch_over_the_block_and_a_reserved_block_is_magenta() {
    // A 4×4 grid of 2-bit weights between two RGB endpoints. The weights run from the last bit
    // down, and only that of the top right corner is set.
    let endpoints = [51, 255, 0, 102, 204, 0].map(|value| (value, 8));
    let block = block_of(
        &[&[(0x42, 11), (0, 2), (8, 4)], &endpoints[..], &[(0, 31), (3 << 24, 32)]].concat(),
    );
    for (format, [width, height]) in astc_formats() {
        let image = filled(Image::target(format, [16; 2], 1), |at| *block.get(at).unwrap_or(&0));
        let found = colors(&fetch_square(Texture::new(&image, 0), 0));
        let texel = |x: usize, y: usize| found[16 * y + x].map(f32::from_bits);
        assert_eq!(texel(width - 1, 0), [1.0, 0.4, 0.0, 1.0], "{format:?}");
        assert_eq!([texel(0, 0), texel(width - 1, height - 1)], [[0.2, 0.0, 0.8, 1.0]; 2]);
        assert_eq!(texel(width, 0), [1.0, 0.0, 1.0, 1.0]);
    }
}

#[test]
fn any_compressed_bits_decode_and_take_only_their_own_room() {
    let mut random = Random::new(21);
    for format in Format::all().filter(|format| format.is_compressed()) {
        let size = format.block_size().map(|side| 64 * side);
        let image = filled(Image::target(format, size, 1), |_| random.bits() as u8);
        assert_eq!(Texture::address_bytes(&image), 64 * 64 * format.bytes() as u64);
        let warps = fetch_square(Texture::new(&image, 0), 0);
        let lines: BTreeSet<_> = warps.iter().flat_map(|warp| warp.accesses[0].0.clone()).collect();
        // A line of 128 bytes is 4 blocks wide, which is at least the 16 texels that are read.
        let line_height = format.block_size()[1] as usize * 128 / (4 * format.bytes());
        assert_eq!(lines.len(), 16usize.div_ceil(line_height), "{format:?}");
    }
}

#[test]
fn a_view_reads_its_own_levels_and_layers_at_their_own_addresses() {
    let image = noise(&mut Random::new(22), Format::RGBA8, [70, 40, 1], 3, 4);
    let first = Subresource { image: ImageId(0), level: 1, layer: 2 };
    let view = View { first, levels: Some(2), ..ImageId(0).into() };
    let mut whole = Job::fetch(
        plain_fetch(FetchKind::Texel, Level::Explicit),
        vec![
            (0..256).map(|at| at % 16).collect(),
            (0..256).map(|at| at / 16).collect(),
            vec![2; 256],
            vec![2; 256],
        ],
    )
    .with_texture(&image, Sampler::default(), (Dimension::Two, true));
    assert_eq!(fetch_square(view_of(&image, view), 1), whole.run());
    assert_eq!(colors(&fetch_square(view_of(&image, view), 2)), [[0; 4]; 256]);
}

#[test]
fn a_view_reinterprets_and_swizzles() {
    let whole = View::from(ImageId(0));
    let image =
        filled(Image::target(Format::RGBA8, [2, 1], 1), |at| [0, 51, 0, 0, 255, 51, 0, 255][at]);
    let view = View { format: Some(Format::RGBA8_SRGB), swizzle: [One, Red, Alpha, Zero], ..whole };
    // Halfway between black and white is 0.5 only if the curve is undone before the filter.
    for wrap in [Wrap::Clamp, Wrap::Border] {
        let sampler = Sampler { wrap: [wrap; 3], ..Sampler::default() };
        let found = sample(view_of(&image, view), sampler, &[[0.5; 2]; 4]);
        assert_eq!(found[0].map(f32::from_bits), [1.0, 0.5, 0.5, 0.0]);
    }

    let depth =
        filled(Image::target(format(Layout::Depth24Stencil8, Numeric::Unorm), [2, 1], 1), |at| {
            at as u8
        });
    let stencil = view_of(&depth, View { stencil: true, ..whole });
    let border = [u32::MAX, 8, 8, 8].map(f32::from_bits);
    let sampler = Sampler { wrap: [Wrap::Border; 3], border, ..Sampler::default() };
    let found = sample(stencil, sampler, &[0.4, 0.6, 1.1, -0.1].map(|u| [u, 0.5]));
    assert_eq!(found, [3, 7, u32::MAX, u32::MAX].map(|value| [value, 0, 0, 1]));
}

#[test]
fn unnormalised_coordinates_count_texels() {
    let image = filled(Image::target(Format::R8, [49, 1], 1), |at| at as u8);
    for (filter, expected) in
        [(Filter::Nearest, [0.0, 1.0, 27.0, 48.0]), (Filter::Linear, [0.0, 0.5, 27.25, 48.0])]
    {
        let sampler = Sampler { magnify: filter, unnormalized: true, ..Sampler::default() };
        let found =
            sample(Texture::new(&image, 0), sampler, &[-3.0, 1.0, 27.75, 60.0].map(|x| [x, 0.5]));
        assert!(found.iter().map(|color| f32::from_bits(color[0])).eq(expected.map(|x| x / 255.0)));
    }
}
