//! What shaders read and write beside plain textures and buffers.

use crate::support::*;
use fragsim_sim::{CompiledFrame, FrameResult, Options, simulate};
use fragsim_trace::*;

const SIDE: u32 = 16;

/// Adds a pass over a new picture of floats, with one sample.
fn then_show(canvas: &mut Canvas) {
    let image = canvas.frame.add_image(Image::target(Format::RGBA32_FLOAT, [SIDE; 2], 1));
    canvas.frame.picture = Some(image.into());
    let colors = vec![Attachment::new(image, Some([0.0; 4]))];
    let pass = Pass { size: [SIDE; 2], samples: 1, colors, ..Pass::default() };
    canvas.frame.commands.push(Command::Pass(pass));
}

/// Covers the target with a shader that knows its pixel as `at`, and binds `resources` in order.
fn cover(canvas: &mut Canvas, declarations: &[&str], body: &str, resources: &[Resource]) {
    let declare = |(binding, text)| format!("layout(binding = {binding}) {text};");
    let declarations: String = declarations.iter().enumerate().map(declare).collect();
    let body = format!("ivec2 at = ivec2(gl_FragCoord.xy); {body}");
    canvas.draw(&[layer(0.5)], &fragment(&declarations, &body)).bindings =
        (0..).zip(resources).map(|(at, resource)| binding(at, resource.clone())).collect();
}

#[track_caller]
fn check(result: &FrameResult, expected: impl Fn(f32, f32) -> [f32; 4]) {
    for (at, found) in (0..).zip(colors(result)) {
        let expected = expected((at % SIDE) as f32, (at / SIDE) as f32);
        let is_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3);
        assert!(is_close, "{found:?} for {expected:?} at pixel {at}");
    }
}

fn refusal(canvas: &Canvas) -> String {
    let config = config("simd32", &[]);
    let compiled = CompiledFrame::new(&canvas.frame, &config).unwrap();
    simulate(&compiled, &Options::default()).err().expect("the frame is refused").to_string()
}

fn words() -> Format {
    Format::new(Layout::R32, Numeric::Uint).unwrap()
}

#[test]
fn later_passes_see_stores_and_atomics_of_real_fragments_only() {
    let mut canvas = Canvas::square(SIDE);
    let halves = Image { layers: 2, ..Image::target(Format::RGBA16_FLOAT, [SIDE; 2], 1) };
    let (halves, counts) =
        (canvas.frame.add_image(halves), canvas.frame.add_image(Image::target(words(), [2, 1], 1)));
    let images = [halves, counts].map(|image| Resource::Image(image.into()));
    // Sampling the image first fills the cache that the stores must clear.
    cover(
        &mut canvas,
        &["uniform sampler2DArray old"],
        "color = texelFetch(old, ivec3(at, 1), 0);",
        &images[..1],
    );
    cover(
        &mut canvas,
        &["layout(rgba16f) uniform image2DArray halves", "layout(r32ui) uniform uimage2D counts"],
        "if (at.y == 0) discard;
         ivec3 texel = ivec3(at.yx, 1);
         vec4 before = imageLoad(halves, texel);
         imageStore(halves, texel, vec4(at, imageSize(halves).z, 0));
         imageStore(halves, texel, before + 2 * imageLoad(halves, texel));
         imageAtomicAdd(counts, ivec2(at.x % 3, 0), 1);",
        &images,
    );
    then_show(&mut canvas);
    cover(
        &mut canvas,
        &["uniform sampler2DArray halves", "uniform usampler2D counts"],
        "color = vec4(texelFetch(halves, ivec3(at.yx, 1), 0).xyz, texelFetch(counts, ivec2(at.x % 2, 0), 0).x);",
        &images,
    );
    for preset in ["simd8", "h100", "apple-m1"] {
        let result = canvas.run_on(preset, &[]);
        check(&result, |x, y| {
            let count = 15.0 * if x % 2.0 == 0.0 { 6.0 } else { 5.0 };
            if y == 0.0 { [0.0, 0.0, 0.0, count] } else { [2.0 * x, 2.0 * y, 4.0, count] }
        });
    }
}

#[test]
fn texel_buffers_are_read_and_written_in_their_format() {
    let mut canvas = Canvas::square(SIDE);
    let all = canvas.frame.add_bytes(vec![51; 40]);
    let texels = [Resource::Texels(BufferRange { offset: 8, length: 25, ..all }, Format::RG8)];
    let store = "if (at.y == 0 && at.x > 0) imageStore(pairs, at.x, vec4(at.x / 255.0, 1, 1, 1));";
    cover(&mut canvas, &["layout(rg8) uniform imageBuffer pairs"], store, &texels);
    then_show(&mut canvas);
    let load = "color = texelFetch(pairs, at.x); color.z += textureSize(pairs);";
    cover(&mut canvas, &["uniform samplerBuffer pairs"], load, &texels);
    let result = canvas.run();
    check(&result, |x, _| match x {
        0.0 => [0.2, 0.2, 12.0, 1.0],
        ..12.0 => [x / 255.0, 1.0, 12.0, 1.0],
        _ => [0.0, 0.0, 12.0, 0.0],
    });
    assert_eq!(result.buffers[all.buffer.0][32..], [51; 8]);
}

#[test]
fn samples_are_interpolated_at_and_read_back_one_by_one() {
    let mut canvas = Canvas::new([SIDE; 2], 4, Format::RGBA32_FLOAT);
    let ramp =
        layer(0.5).map(|corner| Corner { tint: [corner.at[0], corner.at[1], 0.0, 0.0], ..corner });
    let body = "color = vec4(interpolateAtSample(tint.xy, 3 - gl_SampleID), interpolateAtOffset(tint.xy, vec2(0.25, 0)));";
    canvas.draw(&[ramp], &fragment("", body));
    let drawn = Resource::Image(canvas.frame.picture.unwrap().image.into());
    then_show(&mut canvas);
    cover(
        &mut canvas,
        &[
            "uniform sampler2DMS all",
            "layout(input_attachment_index = 0) uniform subpassInputMS own",
        ],
        "color = vec4(texelFetch(all, at.yx, at.x % 5).xy, subpassLoad(own, 2).z, textureSamples(all));",
        &[drawn.clone(), drawn],
    );
    // Vulkan's standard positions, last first.
    let places = [[0.625, 0.875], [0.125, 0.625], [0.875, 0.375], [0.375, 0.125]];
    check(&canvas.run(), |x, y| {
        let [u, v] = places.get(x as usize % 5).map_or([0.0; 2], |[u, v]| [y + u, x + v]);
        [u, v, x + 0.75, 4.0]
    });
}

#[test]
fn reading_what_the_same_pass_changes_is_refused() {
    let cases = [
        (
            "layout(input_attachment_index = 0) uniform subpassInput own",
            "subpassLoad(own)",
            "has changed",
        ),
        ("uniform sampler2D own", "texelFetch(own, at, 0)", "has just cleared"),
        (
            "layout(rgba8) uniform image2D own",
            "imageLoad(own, at)",
            "storage image and an attachment",
        ),
    ];
    for (declaration, read, cause) in cases {
        let mut canvas = Canvas::square(SIDE);
        let own = Resource::Image(canvas.frame.picture.unwrap().image.into());
        cover(&mut canvas, &[declaration], &format!("color = {read};"), &[own]);
        assert!(refusal(&canvas).contains(cause), "{cause}");
    }
}

#[test]
fn what_is_not_bound_reads_zero_in_a_recording_and_fails_in_a_scene() {
    let mut canvas = Canvas::new([SIDE; 2], 1, Format::RGBA32_FLOAT);
    let short = Resource::Buffer(canvas.frame.add_bytes(2f32.to_le_bytes().repeat(3)));
    let white = Resource::Texture(canvas.texture(2, |_, _, _| [255; 4]).into(), Sampler::default());
    cover(
        &mut canvas,
        &["uniform Block { vec4 k[64]; }", "uniform sampler2D some[8]", "uniform sampler2D none"],
        "color = k[at.y] + texture(some[at.x], vec2(0)) + texture(none, vec2(0));",
        &[short, white],
    );
    canvas.pass().draws[0].bindings[1].slot.element = 5;
    assert!(refusal(&canvas).contains("needs 1024 bytes at set 0, binding 0"));
    canvas.frame.recorded = true;
    check(&canvas.run(), |x, y| {
        [2.0, 2.0, 2.0, 0.0].map(|k| k * f32::from(y == 0.0) + f32::from(x == 5.0))
    });
}

#[test]
fn the_config_sets_the_level_of_detail_whatever_made_the_frame() {
    let mut canvas = Canvas::new([SIDE; 2], 1, Format::RGBA32_FLOAT);
    let texture =
        Resource::Texture(canvas.texture(64, |_, _, _| [0; 4]).into(), Sampler::default());
    let body = "color = textureQueryLod(t, at.x * vec2(3, 4) / 64).yyyy;";
    cover(&mut canvas, &["uniform sampler2D t"], body, &[texture]);
    for device in [None, Some("llvmpipe (LLVM 15)"), Some("NVIDIA H100")] {
        (canvas.frame.recorded, canvas.frame.device) = (device.is_some(), device.map(Into::into));
        for (rule, length) in [("Approximate", 4.0 + 3.0 * 11.0 / 32.0), ("Exact", 5.0)] {
            let result = canvas.run_on("simd32", &[&format!("texture.lod_rule={rule}")]);
            check(&result, |_, _| [f32::log2(length); 4]);
        }
    }
}

#[test]
fn a_compressed_texture_takes_its_own_size_from_dram() {
    use Layout::*;
    // The blocks that 240×240 texels take, and the bytes of each.
    let cases = [
        (Rgba8, 240 * 240, 4),
        (A8, 240 * 240, 1),
        (Bc3, 60 * 60, 16),
        (Bc1Rgb, 60 * 60, 8),
        (Etc2Rgb, 60 * 60, 8),
        (EacRg, 60 * 60, 16),
        (Astc6x5, 40 * 48, 16),
        (Astc12x12, 20 * 20, 16),
    ];
    for (layout, blocks, block_bytes) in cases {
        let mut canvas = Canvas::square(240);
        let format = Format::new(layout, Numeric::Unorm).unwrap();
        let image = canvas.frame.add_image(Image::target(format, [240; 2], 1));
        let texture = Resource::Texture(image.into(), Sampler::default());
        let body = "color = texture(t, gl_FragCoord.xy / 240);";
        cover(&mut canvas, &["uniform sampler2D t"], body, &[texture]);
        let bytes = count(&canvas.run().stats, "dram.texture_bytes");
        assert_eq!(bytes, f64::from(blocks * block_bytes), "{layout:?}");
    }
}

#[test]
fn a_fetch_reads_no_finer_level_than_its_minimum() {
    // Each fetch would read level 2, and the minimum is x / 4.
    let fetches = [
        "textureClampARB(t, uv, least)",
        "textureClampARB(t, uv / 2, least, 1)",
        "textureGradClampARB(t, uv, dFdx(uv), dFdy(uv), least)",
    ];
    for fetch in fetches {
        let mut canvas = Canvas::new([SIDE; 2], 1, Format::RGBA32_FLOAT);
        let levels = canvas.texture(64, |level, _, _| [51 * level.min(5) as u8; 4]);
        let declarations = "#extension GL_ARB_sparse_texture_clamp : require
            layout(binding = 0) uniform sampler2D t;";
        let body = format!(
            "vec2 uv = gl_FragCoord.xy / 16; float least = floor(gl_FragCoord.x) / 4; color = {fetch};"
        );
        canvas.draw(&[layer(0.5)], &fragment(declarations, &body)).bindings =
            vec![binding(0, Resource::Texture(levels.into(), Sampler::default()))];
        check(&canvas.run(), |x, _| [0.2 * (x / 4.0).max(2.0); 4]);
    }
}

#[test]
fn the_subgroup_is_the_warp_and_a_sum_over_it_is_a_ladder() {
    let extension = "#extension GL_KHR_shader_subgroup_arithmetic : require";
    for width in [8u32, 32] {
        let run = |body| {
            let mut canvas = Canvas::new([SIDE; 2], 1, Format::RGBA32_FLOAT);
            canvas.draw(&[layer(0.5)], &fragment(extension, body));
            canvas.run_on("simd32", &[&format!("core.warp_width={width}")])
        };
        let (summed, plain) =
            (run("color = vec4(subgroupAdd(tint.x));"), run("color = tint.xxxx;"));
        check(&summed, |_, _| [width as f32; 4]);
        let each = |result: &FrameResult| {
            count(&result.stats, "warp_instructions") / count(&result.stats, "warps")
        };
        assert_eq!(each(&summed) - each(&plain), f64::from(2 * width.ilog2()));
    }
}
