//! Closed forms for the layout, the level of detail and the cost of a fetch.

use crate::harness::*;
use crate::sampling::line_of_each_texel;
use fragsim_shader::Texture;
use fragsim_shader::ir::*;
use fragsim_trace::{Filter, Format, Image, Sampler};
use std::collections::HashMap;

const FLAT: (Dimension, bool) = (Dimension::Two, false);

#[test]
fn a_cache_line_is_one_near_square_block_of_texels() {
    let shapes = [
        (Format::Rgba8, [[4, 2], [4, 4], [8, 4], [8, 8]]),
        (Format::R8, [[8, 4], [8, 8], [16, 8], [16, 16]]),
        (Format::Rgba16Float, [[2, 2], [4, 2], [4, 4], [8, 4]]),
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
    let image = Image { levels: 9, ..Image::target(Format::Rgba8, [256, 256], 1) };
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

#[test]
fn each_level_of_each_probe_is_a_pass() {
    let trilinear = Sampler::default();
    let bilinear = Sampler { mip: Filter::Nearest, ..trilinear };
    let cases = [
        (bilinear, [3.0, 3.0], 1),
        (trilinear, [3.0, 3.0], 2),
        (trilinear, [0.3, 0.3], 1),
        (trilinear, [4.0, 4.0], 1),
        (trilinear, [1000.0, 1000.0], 1),
        (Sampler { anisotropy: 16, ..bilinear }, [3.0, 3.0], 1),
        (Sampler { anisotropy: 16, ..bilinear }, [1.0, 4.0], 4),
        (Sampler { anisotropy: 16, ..trilinear }, [24.0, 3.0], 16),
        (Sampler { anisotropy: 4, ..trilinear }, [24.0, 3.0], 8),
    ];
    for (sampler, texels, passes) in cases {
        let warps = quad(FetchKind::Sample, sampler, texels).run();
        assert_eq!(warps[0].accesses[0].2, passes, "{texels:?} with {sampler:?}");
    }
}

#[test]
fn a_texel_outside_the_texture_is_zero_and_touches_nothing() {
    let image = noise(&mut Random::new(10), Format::Rg8, [8, 4, 1], 2, 2);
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
