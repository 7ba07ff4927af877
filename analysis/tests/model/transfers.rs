//! Copies, blits and clears: what they leave, and what they move.

use crate::support::*;
use fragsim_trace::*;

fn ramp(length: usize) -> Vec<u8> {
    (0..length).map(|at| at as u8).collect()
}

fn floats(values: &[f32]) -> Vec<u8> {
    bytemuck::cast_slice(values).to_vec()
}

#[test]
fn uploads_and_copies_move_boxes_between_padded_rows_and_slices() {
    let mut canvas = Canvas::square(1);
    let all = canvas.frame.add_bytes(ramp(64));
    let from = BufferTexels {
        range: BufferRange { offset: 4, length: 60, ..all },
        row_bytes: 5,
        slice_bytes: 20,
    };
    let volume = canvas.image(Format::R8, [3, 3, 2], vec![99; 18]);
    let to = Region { corner: [1, 1, 0], size: [2, 2, 2], ..volume };
    canvas.transfer(Transfer::Upload { from, to, aspect: Aspect::All });
    let uploaded = [99, 99, 99, 99, 4, 5, 99, 9, 10, 99, 99, 99, 99, 24, 25, 99, 29, 30];
    assert_eq!(canvas.read_back(volume, Aspect::All), uploaded);

    let from = Region { corner: [1, 2, 1], size: [2, 1, 1], ..volume };
    canvas.transfer(Transfer::CopyImage {
        from,
        to: Region { corner: [0; 3], ..from },
        aspect: Aspect::All,
    });
    assert_eq!(canvas.read_back(volume, Aspect::All)[..4], [29, 30, 99, 99]);
}

#[test]
fn a_compressed_block_copies_as_one_texel_of_its_size() {
    let mut canvas = Canvas::square(1);
    let blocks = canvas.image(format(Layout::Bc4, Numeric::Unorm), [7, 6, 1], ramp(32));
    let to = canvas.image(Format::RG32_FLOAT, [1, 2, 1], vec![0; 16]);
    let from = Region { corner: [4, 0, 0], size: [3, 6, 1], ..blocks };
    canvas.transfer(Transfer::CopyImage { from, to, aspect: Aspect::All });
    assert_eq!(canvas.read_back(to, Aspect::All), [&ramp(32)[8..16], &ramp(32)[24..]].concat());
}

#[test]
fn oblong_blocks_copy_by_their_own_width_and_height() {
    let mut canvas = Canvas::square(1);
    let blocks = canvas.image(format(Layout::Astc8x5, Numeric::Srgb), [20, 14, 1], ramp(9 * 16));
    let to = canvas.image(Format::RGBA32_FLOAT, [1, 2, 1], vec![0; 32]);
    let from = Region { corner: [16, 5, 0], size: [4, 9, 1], ..blocks };
    canvas.transfer(Transfer::CopyImage { from, to, aspect: Aspect::All });
    assert_eq!(canvas.read_back(to, Aspect::All), [&ramp(144)[80..96], &ramp(144)[128..]].concat());

    let from = Region { corner: [16, 8, 0], size: [4, 6, 1], ..blocks };
    canvas.transfer(Transfer::CopyImage { from, to, aspect: Aspect::All });
    assert!(canvas.frame.check().unwrap_err().cause.contains("starts inside a block"));
}

fn blit(
    from: (Format, [u32; 3], Vec<u8>),
    to: (Format, [u32; 3]),
    mirror: [bool; 3],
    filter: Filter,
) -> Vec<u8> {
    let mut canvas = Canvas::square(1);
    let from = canvas.image(from.0, from.1, from.2);
    let to =
        canvas.image(to.0, to.1, vec![0; to.0.bytes() * to.1.iter().product::<u32>() as usize]);
    canvas.transfer(Transfer::Blit { from, to, mirror, filter, aspect: Aspect::All });
    canvas.read_back(to, Aspect::All)
}

#[test]
fn a_blit_filters_mirrors_and_converts() {
    let (float, plain) = (Format::R32_FLOAT, [false; 3]);
    let pair = || (float, [2, 1, 1], floats(&[0.0, 8.0]));
    assert_eq!(
        blit(pair(), (float, [4, 1, 1]), plain, Filter::Linear),
        floats(&[0.0, 2.0, 6.0, 8.0])
    );
    assert_eq!(
        blit(pair(), (float, [4, 1, 1]), [true; 3], Filter::Nearest),
        floats(&[8.0, 8.0, 0.0, 0.0])
    );
    let cube = (Format::R8, [2; 3], vec![0, 8, 16, 24, 32, 40, 48, 56]);
    assert_eq!(blit(cube, (Format::RG8, [1; 3]), plain, Filter::Linear), [28, 0]);
    let curved = (Format::RGBA8_SRGB, [1, 2, 1], vec![0, 0, 255, 0, 255, 0, 255, 254]);
    assert_eq!(
        blit(curved.clone(), (Format::BGRA8_SRGB, [1; 3]), plain, Filter::Linear),
        [255, 0, 188, 127]
    );
    assert_eq!(
        blit(curved, (Format::BGRA8_SRGB, [1, 2, 1]), plain, Filter::Linear),
        [255, 0, 0, 0, 255, 0, 255, 254]
    );
    let (wide, narrow) = (format(Layout::R16, Numeric::Uint), format(Layout::R8, Numeric::Uint));
    assert_eq!(
        blit((wide, [2, 1, 1], vec![7, 0, 0, 1]), (narrow, [2, 1, 1]), [true; 3], Filter::Linear),
        [255, 7]
    );
}

#[test]
fn a_linear_blit_reads_past_its_region_but_not_past_its_image() {
    let mut canvas = Canvas::square(1);
    let row = canvas.image(Format::R8, [4, 1, 1], vec![0, 40, 80, 120]);
    let (from, to) = (
        Region { corner: [2, 0, 0], size: [2, 1, 1], ..row },
        canvas.image(Format::R8, [4, 1, 1], vec![0; 4]),
    );
    canvas.transfer(Transfer::Blit {
        from,
        to,
        mirror: [false; 3],
        filter: Filter::Linear,
        aspect: Aspect::All,
    });
    assert_eq!(canvas.read_back(to, Aspect::All), [70, 90, 110, 120]);
}

#[test]
fn clears_and_uploads_between_passes_change_one_aspect_of_one_region() {
    let mut canvas = Canvas::square(20).with_depth(format(Layout::Depth24Stencil8, Numeric::Unorm));
    let first = canvas.pass().clone();
    let all = canvas.whole(first.depth_stencil.as_ref().unwrap().target);
    let part = Region { corner: [15, 3, 0], size: [4, 2, 1], ..all };
    canvas.transfer(Transfer::Clear {
        to: all,
        value: [0.0; 4],
        stencil: 9,
        aspect: Aspect::Stencil,
    });
    canvas.transfer(Transfer::Clear {
        to: part,
        value: [0.25; 4],
        stencil: 1,
        aspect: Aspect::Depth,
    });
    let from =
        BufferTexels { range: canvas.frame.add_bytes(vec![0; 20]), row_bytes: 20, slice_bytes: 0 };
    canvas.transfer(Transfer::Upload {
        from,
        to: Region { size: [20, 1, 1], ..all },
        aspect: Aspect::Stencil,
    });
    canvas.resume(&first);
    let face = StencilFace { test: Compare::Equal, reference: 9, ..StencilFace::default() };
    let draw = canvas.draw(&[layer(0.5)], &tinted());
    (draw.depth, draw.stencil) = (LESS, Some(StencilState { front: face, back: face }));
    let expected = (20..400)
        .map(|at| [at % 20, at / 20])
        .filter(|[x, y]| !((15..19).contains(x) && (3..5).contains(y)));
    assert_eq!(lit(&canvas.run()), expected.collect::<Vec<_>>());
}

#[test]
fn a_texture_follows_each_change_to_its_image() {
    let mut canvas = Canvas::square(1);
    let (first, texel) = (canvas.pass().clone(), canvas.image(Format::RGBA8, [1; 3], vec![1; 4]));
    let add = |canvas: &mut Canvas| {
        canvas.resume(&first);
        let shader = fragment(
            "layout(binding = 0) uniform sampler2D image;",
            "color = texture(image, vec2(0));",
        );
        let draw = canvas.draw(&[layer(0.5)], &shader);
        draw.bindings =
            vec![binding(0, Resource::Texture(texel.part.image.into(), Sampler::default()))];
        draw.colors[0].blend = Some(Blend::ADD);
    };
    add(&mut canvas);
    canvas.transfer(Transfer::Clear {
        to: texel,
        value: [0.2; 4],
        stencil: 0,
        aspect: Aspect::All,
    });
    add(&mut canvas);
    let from = canvas.whole(first.colors[0].target);
    canvas.transfer(Transfer::CopyImage { from, to: texel, aspect: Aspect::All });
    add(&mut canvas);
    assert_eq!(rgba8(&canvas.run())[0], 2 * (1 + 51));
}

#[test]
fn a_transfer_moves_the_lines_of_its_regions_and_a_whole_clear_none() {
    let mut canvas = Canvas::square(1);
    canvas.frame.commands.clear();
    let [from, to] = [(); 2].map(|()| canvas.image(Format::RGBA8, [256, 256, 1], vec![0; 1 << 18]));
    let corner = |region| Region { corner: [96, 32, 0], size: [32, 16, 1], ..region };
    let clear = |to| Transfer::Clear { to, value: [0.0; 4], stencil: 0, aspect: Aspect::All };
    let rows = BufferTexels {
        range: canvas.frame.add_bytes(vec![0; 1 << 14]),
        row_bytes: 1024,
        slice_bytes: 0,
    };
    for transfer in [
        Transfer::CopyImage { from: corner(from), to: corner(to), aspect: Aspect::All },
        Transfer::CopyImage { from, to, aspect: Aspect::All },
        Transfer::Upload { from: rows, to: corner(to), aspect: Aspect::All },
        clear(corner(from)),
        clear(from),
    ] {
        canvas.transfer(transfer);
    }
    let result = canvas
        .run_on("simd32", &["l2.line_bytes=128", "l2.preload=false", "dram.bytes_per_cycle=16"]);
    let of_each =
        |name| result.passes.iter().map(|pass| count(&pass.stats, name)).collect::<Vec<_>>();
    assert_eq!(of_each("l2.reads"), [16.0, 2048.0, 16.0, 0.0, 0.0]);
    assert_eq!(of_each("l2.writes"), [16.0, 2048.0, 16.0, 16.0, 0.0]);
    // The small copy has left its own part of the source in L2.
    assert_eq!(of_each("dram.read_bytes")[..2], [2048.0, f64::from(1 << 18) - 2048.0]);
    assert_close(of_each("cycles")[1], of_each("dram.busy_cycles")[1], 0.05);
}
