//! Fixed-function features against lavapipe, where Vulkan leaves room or a closed form is long.

use crate::support::*;
use fragsim::measure::Gpu;
use fragsim_trace::*;
use std::num::NonZeroU32;

/// Corners all over and around a 64-pixel target, with perspective, on a grid of `1 / steps` pixels.
fn scattered(count: u32, steps: u32) -> Vec<Corner> {
    let mut next = seeded();
    let corners = (0..count).map(|_| {
        let [x, y] =
            [(); 2].map(|()| ((next() * 60.0 + 2.0) * steps as f32).round() / steps as f32);
        let w = [0.5, 1.0, 2.0][(next() * 3.0) as usize];
        Corner { at: [x, y, next()], w, tint: [(); 4].map(|()| 0.2 + 0.8 * next()) }
    });
    corners.collect()
}

fn measure(canvas: &Canvas) -> fragsim::Result<Vec<u8>> {
    thread_local!(static GPU: Gpu = Gpu::open(Some("llvmpipe")).unwrap());
    GPU.with(|gpu| Ok(gpu.measure(&canvas.frame, NonZeroU32::MIN)?.picture.into_raw()))
}

/// Asserts that no pixel differs by more than a rounding, and that many were drawn.
#[track_caller]
fn assert_agrees(canvas: &Canvas, what: impl std::fmt::Debug) {
    let (result, theirs) = (canvas.run(), measure(canvas).unwrap());
    assert!(count(&result.stats, "pixels_touched") > 200.0, "{what:?} draws too little");
    let ours = rgba8(&result);
    let differing: Vec<_> = (0..)
        .zip(ours.chunks(4).zip(theirs.chunks(4)))
        .filter(|(_, (ours, theirs))| ours.iter().zip(*theirs).any(|(a, b)| a.abs_diff(*b) > 2))
        .map(|(at, colors): (u32, _)| ([at % 64, at / 64], colors))
        .collect();
    let (count, first) = (differing.len(), &differing[..differing.len().min(4)]);
    assert!(count == 0, "{what:?}: {count} pixels differ, from {first:?}");
}

/// With several samples, lavapipe interpolates across lines and points half a pixel from the centre.
fn flat_if_multisampled(samples: u32, color: &str) -> String {
    fragment("", &format!("color = {};", if samples == 1 { color } else { "vec4(1)" }))
}

#[test]
#[ignore = "needs mesa-vulkan-drivers"]
fn lines_cover_and_interpolate_as_lavapipe_does() {
    for shape in [LineShape::Rectangle, LineShape::Bresenham] {
        for (width, samples, steps) in
            [(1.0, 1, 256), (1.0, 1, 1), (2.0, 1, 256), (3.4, 1, 256), (1.0, 4, 256)]
        {
            let mut canvas = Canvas::new([64; 2], samples, Format::RGBA8);
            let draw = canvas.draw_as(
                Topology::LineList,
                &scattered(40, steps),
                &vertex("", ""),
                &flat_if_multisampled(samples, "tint"),
            );
            (draw.raster.line_shape, draw.raster.line_width) = (shape, width);
            assert_agrees(&canvas, (shape, width, samples, steps));
        }
    }
}

#[test]
#[ignore = "needs mesa-vulkan-drivers"]
fn points_cover_and_count_their_coordinates_as_lavapipe_does() {
    for (samples, steps, moved) in [(1, 256, 0.0), (1, 2, 0.0), (4, 256, 0.0), (1, 256, 8.0)] {
        let mut canvas = Canvas::new([64; 2], samples, Format::RGBA8);
        let mut corners = scattered(60, steps);
        corners.iter_mut().for_each(|corner| corner.at[0] += moved);
        let sized = vertex("", "gl_PointSize = floor(given.a * 40.0) / 4.0 - 1.5;");
        let shader = flat_if_multisampled(samples, "vec4(tint.r, gl_PointCoord, 1)");
        canvas.draw_as(Topology::PointList, &corners, &sized, &shader);
        assert_agrees(&canvas, (samples, steps, moved));
    }
}

#[test]
#[ignore = "needs mesa-vulkan-drivers"]
fn unfilled_triangles_and_distances_are_drawn_as_lavapipe_does() {
    let cut = "gl_PointSize = 6.0; gl_ClipDistance[0] = given.g - 0.4;
        gl_ClipDistance[1] = 0.9 - given.b; gl_CullDistance[0] = given.r - 0.5;";
    for (topology, fill, body) in [
        (Topology::TriangleList, Fill::Solid, cut),
        (Topology::LineStrip, Fill::Solid, cut),
        (Topology::PointList, Fill::Solid, cut),
        (Topology::TriangleStrip, Fill::Lines, ""),
        (Topology::TriangleFan, Fill::Points, "gl_PointSize = 5.0;"),
    ] {
        let mut canvas = Canvas::square(64);
        let draw = canvas.draw_as(topology, &scattered(36, 256), &vertex("", body), &tinted());
        (draw.raster.fill, draw.raster.cull, draw.depth) = (fill, Some(Face::Back), LESS);
        assert_agrees(&canvas, (topology, fill));
    }
}

#[test]
#[ignore = "needs mesa-vulkan-drivers"]
fn depth_is_biased_and_clamped_as_lavapipe_does() {
    let shader = fragment("", "color = vec4(tint.rg, gl_FragCoord.z, 1);");
    let formats = [(Layout::Depth16, 12_000.0), (Layout::Depth24Stencil8, 3e6)]
        .map(|(layout, constant)| (format(layout, Numeric::Unorm), constant));
    for (depth, constant) in formats.into_iter().chain([(Format::DEPTH32_FLOAT, 3e6)]) {
        for (constant, slope, clamp) in
            [(-constant, 0.0, 0.0), (0.0, -3.0, 0.0), (0.0, -30.0, -0.1)]
        {
            let mut canvas = Canvas::square(64).with_depth(depth);
            let mut corners = scattered(18, 256);
            corners.iter_mut().for_each(|corner| corner.at[2] = corner.at[2] * 0.4 + 0.55);
            let draw = canvas.draw_as(Topology::TriangleList, &corners, &vertex("", ""), &shader);
            (draw.depth, draw.raster.depth_bias) =
                (LESS, Some(DepthBias { constant, slope, clamp }));
            assert_agrees(&canvas, (depth, constant, slope, clamp));
        }
        let mut canvas = Canvas::square(64).with_depth(depth);
        let mut corners = scattered(18, 256);
        corners.iter_mut().for_each(|corner| corner.at[2] = corner.at[2] * 3.0 - 1.0);
        let draw = canvas.draw_as(Topology::TriangleList, &corners, &vertex("", ""), &shader);
        (draw.raster.depth_clip, draw.raster.depth_clamp) = (false, true);
        (draw.depth, draw.viewport.depth_range) = (LESS, [0.8, 0.3]);
        assert_agrees(&canvas, (depth, "clamp"));
    }
}

#[test]
#[ignore = "needs mesa-vulkan-drivers"]
fn blends_in_each_kind_of_format_give_what_lavapipe_does() {
    use {BlendFactor::*, Layout::*, Numeric::*};
    let two_colors = fragment(
        "layout(location = 0, index = 1) out vec4 other;",
        "color = tint; other = tint.gbar;",
    );
    let sum = BlendEquation::sum;
    let dual = Blend {
        color: sum(Source1Color, OneMinusSource1Alpha),
        alpha: sum(Source1Alpha, Zero),
        ..Blend::ADD
    };
    for (layout, numeric) in [
        (Bgra8, Unorm),
        (Bgra8, Srgb),
        (Rgba8, Srgb),
        (Rg8, Unorm),
        (A2B10G10R10, Unorm),
        (Rgba16, Unorm),
        (Rg16, Float),
        (B10G11R11, Ufloat),
        (Rgba32, Float),
    ] {
        for (blend, shader) in [(Blend::OVER, &tinted()), (dual, &two_colors)] {
            let mut canvas = Canvas::new([64; 2], 1, format(layout, numeric));
            let draw = canvas.draw_as(
                Topology::TriangleList,
                &scattered(18, 256),
                &vertex("", ""),
                shader,
            );
            draw.colors[0] =
                ColorState { blend: Some(blend), write: [true, true, true, layout != A2B10G10R10] };
            assert_agrees(&canvas, (layout, numeric, blend == dual));
        }
    }
}

#[test]
#[ignore = "needs mesa-vulkan-drivers"]
fn measure_names_what_it_cannot_translate() {
    let mut canvas = Canvas::square(8);
    canvas.draw(&[layer(0.5)], &tinted()).multisample.dither = true;
    let error = measure(&canvas).unwrap_err().to_string();
    assert!(error.starts_with("draw 0") && error.contains("dithered"), "{error}");
}

#[test]
#[ignore = "needs mesa-vulkan-drivers"]
fn opengl_conventions_divisors_and_draw_ids_are_drawn_as_lavapipe_does() {
    type Change = fn(&mut Draw);
    let changes: [(Change, &str); 5] = [
        (|draw| draw.raster.last_vertex_provokes = true, "provokes"),
        (|draw| draw.raster.z_from_minus_one = true, "z from −1"),
        (|draw| draw.raster.depth_clip = false, "no clip"),
        (|draw| draw.geometry.draw_id = 3, "draw ID"),
        (
            |draw| {
                (draw.geometry.attributes[1].step, draw.geometry.instance_count) =
                    (Step::Instances(2), 4)
            },
            "divisor",
        ),
    ];
    let declarations = "
        #extension GL_ARB_shader_draw_parameters : require
        layout(location = 7) flat out vec4 first;";
    let shader = fragment("layout(location = 7) flat in vec4 first;", "color = first;");
    for (change, name) in changes {
        let mut canvas = Canvas::square(64);
        let mut corners = scattered(18, 256);
        corners.iter_mut().for_each(|corner| corner.at[2] = corner.at[2] * 2.0 - 1.0);
        let placed = vertex(declarations, "first = given / (1 + gl_DrawIDARB);");
        let all = canvas.frame.add_bytes([5, 9].into_iter().chain(0..18).collect());
        let range = BufferRange { offset: 2, length: 18, ..all };
        canvas.draw_as(Topology::TriangleList, &corners, &placed, &shader).geometry.indices =
            Some(Indices { range, bytes_each: 1, restart: false });
        let unchanged = measure(&canvas).unwrap();
        change(&mut canvas.pass().draws[0]);
        assert!(measure(&canvas).unwrap() != unchanged, "{name} changes nothing");
        assert_agrees(&canvas, name);
    }
}

#[test]
#[ignore = "needs mesa-vulkan-drivers"]
fn every_kind_of_descriptor_in_a_recording_reaches_the_device() {
    let mut canvas = Canvas::square(64);
    let frame = &mut canvas.frame;
    frame.recorded = true;
    let mut next = seeded();
    let mut noise = |bytes: usize| Vec::from_iter((0..bytes).map(|_| (next() * 256.0) as u8));
    let mut image = |format, size, layers| {
        let image = Image { size, layers, ..Image::target(format, [1; 2], 1) };
        let bytes = Some(noise(image.total_bytes()).into());
        View::from(frame.add_image(Image { bytes, ..image }))
    };
    let nearest = Sampler {
        magnify: Filter::Nearest,
        minify: Filter::Nearest,
        mip: Filter::Nearest,
        ..Sampler::default()
    };
    let bordered = Sampler { wrap: [Wrap::Border; 3], border: [0.2, 0.4, 0.6, 0.8], ..nearest };
    let depth = image(format(Layout::Depth24Stencil8, Numeric::Unorm), [8, 8, 1], 1);
    let flat = image(Format::RGBA8, [8, 8, 1], 3);
    let swizzle = [Swizzle::Blue, Swizzle::One, Swizzle::Red, Swizzle::Green];
    let [line, volume, cube] = [([8, 1, 1], 1), ([8, 8, 8], 1), ([4, 4, 1], 6)]
        .map(|(size, layers)| image(Format::RGBA8, size, layers));
    let blocks = image(format(Layout::Bc7, Numeric::Unorm), [8, 8, 1], 1);
    let texels = frame.add_bytes(noise(256));
    // lavapipe cannot bind a uniform buffer at byte 4.
    let floats = frame.add_bytes([0.0f32, 0.1, 0.3, 0.5, 0.7].map(f32::to_le_bytes).concat());
    let unaligned = BufferRange { offset: 4, length: 16, ..floats };
    let texture = |view| Some(Resource::Texture(view, nearest));
    let cases = [
        ("sampler1D t", "texture(t, uv.x)", texture(line)),
        ("sampler3D t", "texture(t, uv.xyx)", texture(volume)),
        ("samplerCube t", "texture(t, vec3(1, 2 * uv - 1))", texture(cube)),
        ("sampler2DArray t", "texture(t, vec3(uv, 2))", texture(View { swizzle, ..flat })),
        (
            "sampler2D t",
            "texture(t, uv)",
            texture(View { format: Some(Format::RGBA8_SRGB), ..flat }),
        ),
        ("sampler2D t", "texture(t, 2 * uv)", Some(Resource::Texture(flat, bordered))),
        ("sampler2D t", "texture(t, uv)", texture(blocks)),
        ("sampler2DShadow t", "vec4(texture(t, vec3(uv, 0.5)))", texture(depth)),
        ("usampler2D t", "texture(t, uv).rrrr / 255.0", texture(View { stencil: true, ..depth })),
        (
            "samplerBuffer t",
            "texelFetch(t, int(64 * uv.x))",
            Some(Resource::Texels(texels, Format::RGBA8)),
        ),
        ("layout(rgba8) image2D t", "imageLoad(t, ivec2(8 * uv))", Some(Resource::Image(flat))),
        ("U { vec4 u; }", "u", Some(Resource::Buffer(unaligned))),
        ("U { vec4 u; }", "u + 0.4", None),
    ];
    let gpu = Gpu::open_robust(Some("llvmpipe")).unwrap();
    for (declaration, color, resource) in cases {
        canvas.pass().draws.clear();
        let shader = fragment(
            &format!("layout(set = 2, binding = 5) uniform {declaration};"),
            &format!("vec2 uv = gl_FragCoord.xy / 64; color = {color};"),
        );
        let slot = Slot { set: 2, binding: 5, element: 0 };
        canvas.draw(&[layer(0.5)], &shader).bindings =
            Vec::from_iter(resource.map(|resource| Binding { slot, resource }));
        let theirs = gpu.measure_passes(&canvas.frame, NonZeroU32::MIN).unwrap().picture.unwrap();
        let ours = rgba8(&canvas.run());
        let differing =
            ours.iter().zip(&*theirs).enumerate().find(|(_, (a, b))| a.abs_diff(**b) > 1);
        assert_eq!(differing, None, "{declaration}: {color}");
        assert!(ours.iter().any(|&byte| byte > 0), "{declaration}: {color}");
    }
}

/// Noise on a floor that recedes, where any other filter shows.
#[test]
#[ignore = "needs mesa-vulkan-drivers"]
fn a_texture_of_one_level_is_filtered_as_lavapipe_does() {
    for minify in [Filter::Nearest, Filter::Linear] {
        let mut canvas = Canvas::square(64);
        let noise = |level: u32, x: u32, y: u32| {
            (x * 977 + y * y * 131 + level + 1).wrapping_mul(0x9e37_79b9).to_le_bytes()
        };
        let sampler =
            Sampler { magnify: minify, minify, lod_range: [0.0; 2], ..Sampler::default() };
        let texture = Resource::Texture(canvas.texture(64, noise).into(), sampler);
        let corners = [
            ([1.0, 63.0], 1.0, [0.0, 0.0]),
            ([63.0, 59.0], 1.0, [1.0, 0.2]),
            ([30.0, 1.0], 4.0, [0.3, 9.0]),
        ];
        let floor = corners.map(|([x, y], w, [u, v])| Corner {
            at: [x, y, 0.5],
            w,
            tint: [u, v, 0.0, 0.0],
        });
        let shader =
            fragment("layout(binding = 0) uniform sampler2D t;", "color = texture(t, tint.xy);");
        canvas.draw(&[floor], &shader).bindings = vec![binding(0, texture)];
        assert_agrees(&canvas, sampler);
    }
}
