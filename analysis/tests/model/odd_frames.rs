//! Frames that are odd but legal have defined results, and those past a limit are refused.

use crate::support::random::{cases, gpu, scene};
use crate::support::*;
use fragsim_sim::{CompiledFrame, Options};
use fragsim_trace::*;
use proptest::prelude::*;
use proptest::sample::select;

const NAN: f32 = f32::NAN;

/// What one pixel holds after a shader that may read `zero` and `huge`, which no compiler can fold.
fn computed(
    format: Format,
    declarations: &str,
    body: &str,
    change: impl FnOnce(&mut Canvas),
) -> [f32; 4] {
    let mut canvas = Canvas::new([1; 2], 1, format);
    let body = format!("int zero = int(gl_FragCoord.x), huge = zero + 1000000; {body}");
    canvas.draw(&[layer(0.5)], &fragment(declarations, &body));
    change(&mut canvas);
    colors(&canvas.run())[0]
}

#[test]
fn odd_sized_targets_have_helpers_over_their_edges() {
    for preset in ["simd32", "apple-m1"] {
        for size @ [width, height] in [[1, 1], [17, 3], [1, 33]] {
            let mut canvas = Canvas::new(size, 1, Format::RGBA8);
            canvas
                .draw(&[layer(0.5)], &fragment("", "color = vec4(dFdx(gl_FragCoord.x));"))
                .depth = LESS;
            let result = canvas.run_on(preset, &[]);
            assert_eq!(rgba8(&result), vec![255; (4 * width * height) as usize]);
            let quads = width.div_ceil(2) * height.div_ceil(2);
            assert_eq!(count(&result.stats, "quads_shaded"), f64::from(quads));
        }
    }
}

#[test]
fn a_draw_with_no_primitives_shades_nothing() {
    for (vertices, instances) in [(0, u32::MAX), (2, u32::MAX), (3, 0)] {
        let mut canvas = Canvas::square(4);
        let geometry = &mut canvas.draw(&[layer(0.5)], &tinted()).geometry;
        (geometry.vertex_count, geometry.instance_count) = (vertices, instances);
        let stats = canvas.run().stats;
        assert_eq!(
            ["triangles", "vertex_invocations", "warps"].map(|name| count(&stats, name)),
            [0.0; 3]
        );
    }
}

#[test]
fn a_triangle_with_a_position_that_means_nothing_is_dropped() {
    let mut canvas = Canvas::square(8);
    let spoilt = [(NAN, 1.0), (f32::INFINITY, 1.0), (1.0, NAN), (1.0, 0.0)].map(|(x, w)| {
        let [a, b, c] = layer(0.5);
        [Corner { at: [x, 0.0, 0.5], w, ..a }, b, c]
    });
    canvas.draw(&spoilt, &tinted());
    // An index past the attributes reads the position (0, 0, 0, 0).
    let range = canvas.frame.add_bytes(bytemuck::cast_slice(&[0, 1, u32::MAX]).to_vec());
    canvas.draw(&[layer(0.5)], &tinted()).geometry.indices =
        Some(Indices { range, bytes_each: 4, restart: false });
    let stats = canvas.run().stats;
    assert_eq!(
        ["setup.triangles_outside", "fragments_rasterized"].map(|name| count(&stats, name)),
        [5.0, 0.0]
    );
}

#[test]
fn huge_triangles_and_those_through_the_eye_plane_show_what_is_in_view() {
    let touched = |positions: &str| {
        let mut canvas = Canvas::square(16);
        let shader = vertex("", &format!("gl_Position = vec4[]({positions})[gl_VertexIndex];"));
        canvas.draw_as(Topology::TriangleList, &layer(0.5), &shader, &tinted());
        let stats = canvas.run().stats;
        assert_eq!(count(&stats, "fragments_rasterized"), count(&stats, "pixels_touched"));
        count(&stats, "pixels_touched")
    };
    assert_eq!(
        touched("vec4(-1e12, -1e12, 0, 1), vec4(3e12, -1e12, 0, 1), vec4(-1e12, 3e12, 0, 1)"),
        256.0
    );
    // Two directions at infinity span the lower right quarter, and so do two points behind the eye.
    assert_eq!(touched("vec4(0, 0, 0, 1), vec4(1, 0, 0, 0), vec4(0, 1, 0, 0)"), 64.0);
    assert_eq!(touched("vec4(0, 0, 0, 1), vec4(1, 0, 0, -1), vec4(0, 1, 0, -1)"), 64.0);
    assert_eq!(touched("vec4(0, 0, 0, -1), vec4(1, 0, 0, -1), vec4(0, 1, 0, -1)"), 0.0);
}

#[test]
fn state_that_is_nan_has_a_plain_meaning() {
    let drawn = |topology, change: fn(&mut Draw)| {
        let mut canvas = Canvas::square(8);
        let corners = triangle([[0.5, 0.5], [8.5, 0.5], [0.5, 99.0]], 0.5);
        let draw = canvas.draw_as(
            topology,
            &corners,
            &vertex("", "gl_PointSize = sqrt(-given.r);"),
            &tinted(),
        );
        draw.depth = LESS;
        change(draw);
        lit(&canvas.run()).len()
    };
    assert_eq!(drawn(Topology::PointList, |_| {}), 1);
    assert_eq!(drawn(Topology::LineList, |draw| draw.raster.line_width = NAN), 8);
    let bias = |draw: &mut Draw| {
        draw.raster.depth_bias = Some(DepthBias { constant: NAN, slope: 1.0, clamp: 0.0 })
    };
    assert_eq!(drawn(Topology::TriangleList, bias), 64);
    assert_eq!(drawn(Topology::TriangleList, |draw| draw.viewport.depth_range[1] = NAN), 0);
    assert_eq!(drawn(Topology::PointList, |draw| draw.viewport.size[0] = 0.0), 0);
}

#[test]
fn nan_colours_and_depths_are_zero_where_the_format_has_no_nan() {
    let body = "float nan = sqrt(float(zero - 1)); color = vec4(nan); gl_FragDepth = nan;";
    for format in [Format::RGBA8, Format::BGRA8_SRGB, format(Layout::Rgba16, Numeric::Snorm)] {
        assert_eq!(computed(format, "", body, |_| {}), [0.0; 4], "{format:?}");
    }
    assert!(
        computed(Format::RGBA16_FLOAT, "", body, |_| {}).iter().all(|channel| channel.is_nan())
    );
    let show_depth = |canvas: &mut Canvas| {
        canvas.pass().draws[0].depth = LESS;
        canvas.frame.picture = canvas.pass().depth_stencil.as_ref().map(|depth| depth.target);
    };
    assert_eq!(computed(Format::RGBA8, "", body, show_depth)[0], 0.0);
}

#[test]
fn integer_faults_stray_accesses_and_unwritten_varyings_have_fixed_results() {
    let float = Format::RGBA32_FLOAT;
    let integers = "color = vec4(huge / zero, uint(huge) % uint(zero) == ~0u, 3 << (zero + 33), -8 >> (zero + 66));";
    assert_eq!(computed(float, "", integers, |_| {}), [-1.0, 1.0, 6.0, -2.0]);
    assert_eq!(
        computed(float, "layout(location = 7) in vec4 never;", "color = never;", |_| {}),
        [0.0; 4]
    );
    let stray = "values[zero + 1] = 9.0; values[huge] = 9.0;
        color = vec4(values[zero], values[zero + 1], values[zero - 1], values[huge]);";
    let bind = |canvas: &mut Canvas| {
        let all = canvas.frame.add_bytes(bytemuck::cast_slice(&[1f32, 2.0, 3.0]).to_vec());
        let middle = Resource::Buffer(BufferRange { offset: 4, length: 4, ..all });
        canvas.pass().draws[0].bindings = vec![binding(0, middle)];
    };
    assert_eq!(
        computed(float, "layout(binding = 0) buffer B { float values[]; };", stray, bind),
        [2.0, 0.0, 0.0, 0.0]
    );
}

#[test]
fn an_odd_texture_gives_its_own_texels_at_any_coordinate() {
    for at in [
        "vec2(sqrt(float(zero - 1)))",
        "vec2(1) / float(zero)",
        "sqrt(1.0 - gl_FragCoord.xy)",
        "gl_FragCoord.xy * 1e30",
    ] {
        for (wrap, anisotropy) in [(Wrap::Repeat, 1), (Wrap::Mirror, 16), (Wrap::Clamp, 1)] {
            let bind = |canvas: &mut Canvas| {
                let image = Image {
                    levels: 3,
                    ..Image::target(format(Layout::R16, Numeric::Unorm), [5, 3], 1)
                };
                let bytes = Some(vec![0x33; image.total_bytes()].into());
                let view = canvas.frame.add_image(Image { bytes, ..image }).into();
                let sampler = Sampler { wrap: [wrap; 3], anisotropy, ..Sampler::default() };
                canvas.pass().draws[0].bindings =
                    vec![binding(0, Resource::Texture(view, sampler))];
            };
            let body = format!("color = texture(image, {at});");
            let found = computed(
                Format::RGBA8,
                "layout(binding = 0) uniform sampler2D image;",
                &body,
                bind,
            );
            assert_eq!(found, [0.2, 0.0, 0.0, 1.0], "{at}, {wrap:?}");
        }
    }
}

#[test]
fn a_pass_that_samples_its_own_attachment_sees_it_as_it_was() {
    let mut canvas = Canvas::square(1);
    canvas.pass().colors[0].clear = Some([0.2; 4]);
    let first = canvas.pass().clone();
    canvas.resume(&first);
    let shader = fragment(
        "layout(binding = 0) uniform sampler2D image;",
        "color = 2.0 * texture(image, vec2(0));",
    );
    let own = Resource::Texture(first.colors[0].target.image.into(), Sampler::default());
    canvas.draw(&[layer(0.5); 2], &shader).bindings = vec![binding(0, own)];
    assert_eq!(rgba8(&canvas.run()), [102; 4]);
}

#[test]
fn a_frame_past_a_limit_is_refused_with_that_limit() {
    type Change = fn(&mut Canvas);
    let changes: [(Change, &str); 7] = [
        (|canvas| canvas.frame.images[0].size[0] = 16_385, "16384"),
        (|canvas| canvas.frame.images[0].layers = 2049, "2048"),
        (|canvas| canvas.frame.images[0].size = [16_384; 3], "4294967296"),
        (|canvas| canvas.frame.images[0] = Image::target(Format::R8, [16_384; 2], 2), "268435456"),
        (
            |canvas| *canvas.pass() = Pass { size: [16_384; 2], samples: 2, ..Pass::default() },
            "268435456",
        ),
        (|canvas| canvas.pass().draws[0].geometry.instance_count = u32::MAX, "2147483648"),
        (
            |canvas| canvas.frame.images.resize(70, Image::target(Format::RGBA8, [16_384; 2], 1)),
            "68719476736",
        ),
    ];
    for (change, limit) in changes {
        let mut canvas = Canvas::square(4);
        canvas.draw(&[layer(0.5)], &tinted());
        change(&mut canvas);
        let error = CompiledFrame::new(&canvas.frame, &config("simd32", &[])).err().unwrap();
        assert!(error.cause.contains(limit), "{error}");
    }
}

/// Puts a value into one of the numbers of a draw's state or vertices.
fn spoil(frame: &mut Frame, draw: usize, which: usize, value: f32) {
    let Command::Pass(pass) = &mut frame.commands[0] else { unreachable!() };
    let count = pass.draws.len();
    let Draw { viewport, raster, geometry, colors, .. } = &mut pass.draws[draw % count];
    let Viewport { corner, size, depth_range } = viewport;
    let whole = value as u32;
    let mut clear_depth = pass.depth_stencil.as_mut().and_then(|depth| depth.clear.as_mut());
    match which {
        0..6 => [corner, size, depth_range][which / 2][which % 2] = value,
        6 => raster.line_width = value,
        7 => raster.depth_bias = Some(DepthBias { constant: value, slope: 1.0, clamp: 0.0 }),
        8 => raster.depth_bias = Some(DepthBias { constant: 1.0, slope: value, clamp: -value }),
        9 => raster.scissor = Some(Rect { corner: [whole, 0], size: [u32::MAX, whole] }),
        10 => (geometry.vertex_offset, geometry.first_instance) = (value as i32, whole),
        11 => geometry.attributes[1].stride_bytes = value as usize,
        12 => colors[0].blend = Some(Blend { constant: [value; 4], ..Blend::OVER }),
        13 => clear_depth.iter_mut().for_each(|clear| clear.depth = value),
        _ => {
            let buffer = &mut frame.buffers[geometry.attributes[0].range.buffer.0];
            let words = std::sync::Arc::make_mut(&mut buffer.bytes).as_chunks_mut().0;
            words
                .iter_mut()
                .skip(which - 14)
                .step_by(41)
                .for_each(|word| *word = value.to_le_bytes());
        }
    }
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn wild_numbers_anywhere_give_one_picture_on_every_gpu(
        scene in scene(false),
        gpu in gpu(),
        changes in proptest::collection::vec(
            (0..6usize, 0..26usize, select(&[NAN, f32::INFINITY, -f32::INFINITY, f32::MAX, -1e30, 3e9, 4e4, 1e-40, 0.0, -1.0][..])),
            1..12,
        ),
    ) {
        let mut canvas = scene.canvas();
        changes.into_iter().for_each(|(draw, which, value)| spoil(&mut canvas.frame, draw, which, value));
        let late = canvas.run_on("simd32", &["hiz.enabled=false", "early_depth.enabled=false"]);
        let other = canvas.run_with(&gpu.config(), &Options::default());
        prop_assert_eq!(count(&other.stats, "fragments_rasterized"), count(&late.stats, "fragments_rasterized"));
        prop_assert!(rgba8(&other) == rgba8(&late), "the pictures differ");
    }
}
