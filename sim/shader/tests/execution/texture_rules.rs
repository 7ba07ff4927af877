//! Closed forms for the layout, the level of detail and the cost of a fetch.

use crate::harness::*;
use crate::sampling::line_of_each_texel;
use fragsim_shader::Texture;
use fragsim_shader::ir::*;
use fragsim_trace::{Filter, Format, Image, Layout, Numeric, Sampler};
use std::collections::HashMap;

#[test]
fn a_cache_line_is_one_near_square_block_of_texels() {
    let shapes = [
        (Format::RGBA8, [[4, 2], [4, 4], [8, 4], [8, 8]]),
        (Format::R8, [[8, 4], [8, 8], [16, 8], [16, 16]]),
        (Format::RGBA16_FLOAT, [[2, 2], [4, 2], [4, 4], [8, 4]]),
        (
            Format::new(Layout::Astc6x5, Numeric::Unorm).unwrap(),
            [[12, 5], [12, 10], [24, 10], [24, 20]],
        ),
    ];
    for (format, blocks) in shapes {
        let image = noise(&mut Random::new(9), format, [75, 41, 1], 2, 7);
        let addresses = TEXTURE_ADDRESS..TEXTURE_ADDRESS + Texture::address_bytes(&image);
        for (line_bytes, [width, height]) in [32, 64, 128, 256].into_iter().zip(blocks) {
            let (mut block_of_line, mut line_of_block) = (HashMap::new(), HashMap::new());
            for ((level, layer, [x, y, _]), line) in line_of_each_texel(&image, line_bytes) {
                let block = (level, layer, x / width, y / height);
                assert_eq!(*block_of_line.entry(line).or_insert(block), block);
                assert_eq!(*line_of_block.entry(block).or_insert(line), line);
                assert!(addresses.contains(&(u64::from(line) * u64::from(line_bytes))));
            }
        }
    }
}

/// One quad that steps over this many texels of a 256² texture from pixel to pixel.
fn quad(kind: FetchKind, sampler: Sampler, [across, down]: [f32; 2]) -> Job {
    let image = Image { levels: 9, ..Image::target(Format::RGBA8, [256, 256], 1) };
    let u = bits([0.0, across, 0.0, across].map(|texels| 0.3 + texels / 256.0));
    let v = bits([0.0, 0.0, down, down].map(|texels| 0.6 + texels / 256.0));
    Job::fetch(plain_fetch(kind, Level::Implicit), vec![u, v]).with_texture(&image, sampler, FLAT)
}

#[test]
fn the_level_of_detail_is_the_logarithm_of_texels_per_pixel() {
    for step in 0..200 {
        let texels = 0.25 * 1.045f32.powi(step);
        let warps = quad(FetchKind::QueryLod, Sampler::default(), [texels, texels / 2.0]).run();
        let (level, lod) = (floats(&warps, 0)[3], floats(&warps, 1)[3]);
        assert!((lod - texels.log2()).abs() < 0.0002, "{lod} for {texels}");
        assert!((level - lod.clamp(0.0, 8.0)).abs() <= 1.0 / 512.0);
    }
}

#[test]
fn a_derivative_that_needs_a_missing_lane_does_not_count() {
    let mut job = quad(FetchKind::QueryLod, Sampler::default(), [16.0, 4.0]);
    job.absent = vec![1];
    assert_eq!(floats(&job.run(), 0), [2.0; 3]);
}

/// Each case was timed on an H100, and took within 5% of this multiple of a bilinear fetch's time.
#[test]
fn filter_passes_match_an_h100() {
    let passes = |mip, anisotropy, minor: f32, ratio: f32| {
        let sampler = Sampler { mip, anisotropy, ..Sampler::default() };
        quad(FetchKind::Sample, sampler, [minor, minor * ratio]).run()[0].accesses[0].2
    };
    for (lod, expected) in [(-0.5, 1), (0.0, 1), (0.005, 1), (0.01, 2), (0.99, 2), (1.0, 1)] {
        assert_eq!(passes(Filter::Linear, 1, f32::exp2(lod), 1.0), expected, "level {lod}");
    }
    for (ratio, expected) in
        [(1.0, 1), (1.01, 2), (2.0, 2), (2.05, 4), (4.0, 4), (4.1, 6), (6.2, 8), (24.0, 16)]
    {
        assert_eq!(passes(Filter::Nearest, 16, 1.0, ratio), expected, "ratio {ratio}");
    }
    #[rustfmt::skip]
    let trilinear = [
        (16, 0.25, 4.0, 1), (16, 0.25, 8.0, 2), (16, 1.1, 3.0, 6), (16, 1.1, 7.0, 12),
        (16, 1.1, 11.0, 20), (16, 1.4, 1.0, 2), (16, 1.4, 1.1, 4), (16, 1.4, 2.5, 6),
        (16, 1.4, 3.0, 8), (16, 1.4, 5.0, 10), (16, 1.4, 8.0, 14), (16, 1.4, 16.0, 28),
        (16, 1.4, 24.0, 26), (16, 1.8, 5.0, 12), (16, 1.8, 11.0, 22), (2, 1.4, 8.0, 4),
        (4, 1.4, 8.0, 8),
    ];
    for (anisotropy, minor, ratio, expected) in trilinear {
        assert_eq!(
            passes(Filter::Linear, anisotropy, minor, ratio),
            expected,
            "{minor} by {ratio}"
        );
    }
}

#[test]
fn turning_a_footprint_on_the_screen_changes_no_probe() {
    for angle in [0.3f32, 0.785] {
        let sampler = Sampler { anisotropy: 16, ..Sampler::default() };
        let mut job = quad(FetchKind::Sample, sampler, [0.0; 2]);
        let (sin, cos) = angle.sin_cos();
        job.inputs[0] = bits([0.0, cos, -sin, cos - sin].map(|u| u * 1.4 / 256.0));
        job.inputs[1] = bits([0.0, sin, cos, cos + sin].map(|v| v * 1.4 * 7.0 / 256.0));
        assert_eq!(job.run()[0].accesses[0].2, 14);
    }
}

/// As above, with the time that an H100 took in units of a bilinear fetch.
#[test]
fn turning_a_footprint_in_the_texture_costs_what_it_does_on_an_h100() {
    #[rustfmt::skip]
    let cases = [
        (0.3f32, 1.0, 4.0), (0.785, 1.0, 2.0), (0.3, 1.5, 3.9), (0.3, 3.0, 8.3), (0.3, 5.0, 10.4),
        (0.3, 7.0, 14.1), (0.3, 11.0, 25.1), (0.6, 1.5, 3.9), (0.6, 2.0, 8.6), (0.6, 3.0, 11.2),
        (0.6, 4.0, 13.1), (0.6, 5.0, 13.2), (0.6, 7.0, 19.5), (0.6, 8.0, 21.6), (0.6, 11.0, 28.8),
    ];
    for (angle, ratio, measured) in cases {
        let sampler = Sampler { anisotropy: 16, ..Sampler::default() };
        let mut job = quad(FetchKind::Sample, sampler, [0.0; 2]);
        let (sin, cos) = angle.sin_cos();
        for (input, [x, y]) in job.inputs.iter_mut().zip([[cos, -sin * ratio], [sin, cos * ratio]])
        {
            *input = bits([0.0, x, y, x + y].map(|texels| texels * 1.4 / 256.0));
        }
        let passes = f32::from(job.run()[0].accesses[0].2);
        assert!((passes / measured - 1.0).abs() < 0.08, "{passes} for {ratio} at {angle}");
    }
}

#[test]
fn a_texel_outside_the_texture_is_zero_and_touches_nothing() {
    let image = noise(&mut Random::new(10), Format::RG8, [8, 4, 1], 2, 2);
    let fetch = Fetch { offset: [1, 0, 0], ..plain_fetch(FetchKind::Texel, Level::Explicit) };
    let arguments =
        vec![vec![3, 0, 0, 0], vec![0, u32::MAX, 0, 0], vec![0, 0, 2, 0], vec![1, 0, 0, 2]];
    let job = Job::fetch(fetch, arguments).with_texture(
        &image,
        Sampler::default(),
        (Dimension::Two, true),
    );
    let warps = job.run_everywhere();
    assert_eq!(warps[0].outputs, vec![vec![Some(0); 4]; 4]);
    assert_eq!(warps[0].accesses, [(vec![], 1, 1)]);
}

#[test]
fn a_size_query_gives_sides_then_layers_then_levels() {
    let cases = [
        ((Dimension::One, true), [20, 1, 1], 5, [5, 5, 0, 4]),
        ((Dimension::Two, true), [20, 3, 1], 5, [5, 1, 5, 4]),
        ((Dimension::Three, false), [20, 8, 12], 1, [5, 2, 3, 4]),
        ((Dimension::Cube, true), [16, 16, 1], 12, [4, 4, 2, 4]),
    ];
    for (shape, size, layers, expected) in cases {
        let image = Image { format: Format::R8, size, layers, levels: 4, samples: 1, bytes: None };
        let job = Job::fetch(plain_fetch(FetchKind::QuerySize, Level::Explicit), vec![vec![2; 4]]);
        let warps = job.with_texture(&image, Sampler::default(), shape).run();
        assert_eq!([0, 1, 2, 3].map(|channel| words(&warps, channel)[0]), expected);
    }
}
