//! Attachments of every format and shape, against the model's scalar codec and closed forms.

use crate::support::*;
use fragsim_trace::*;

/// A shader that writes the bits of its push constants.
fn constant_color(format: Format) -> String {
    let kind = match format.numeric() {
        Numeric::Uint => "uvec4",
        Numeric::Sint => "ivec4",
        _ => "vec4",
    };
    format!(
        "layout(push_constant) uniform P {{ {kind} given; }}; layout(location = 0) out {kind} color;
        void main() {{ color = given; }}"
    )
}

fn paint(canvas: &mut Canvas, area: [[f32; 2]; 2], color: [f32; 4]) -> &mut Draw {
    let attachment = canvas.pass().colors[0].clone();
    let shader = constant_color(attachment.format_in(&canvas.frame));
    let draw = canvas.draw(&rectangle(area[0], area[1], 0.5), &shader);
    draw.constants = color.iter().flat_map(|channel| channel.to_le_bytes()).collect();
    draw
}

#[test]
fn every_colour_format_stores_masks_and_blends_as_its_scalar_codec_says() {
    for format in Format::all().filter(|format| format.is_color() && format.is_drawable()) {
        // Packed floats hold these exactly, so the way that they round does not show.
        let [old, new] = if format.is_integer() {
            [[1, 2, 3, 1], [-70_000, 5, 300, 2]]
                .map(|bits| bits.map(|bits: i32| f32::from_bits(bits as u32)))
        } else {
            [[0.25, 0.125, 0.75, 1.0], [-0.375, 0.625, 1.5, 0.25]]
        };
        let mut canvas = Canvas::new([3, 1], 1, format);
        canvas.pass().colors[0].clear = Some(old);
        paint(&mut canvas, [[0.0; 2], [1.0; 2]], new);
        paint(&mut canvas, [[1.0, 0.0], [2.0, 1.0]], new).colors[0].write =
            [true, false, false, true];
        paint(&mut canvas, [[2.0, 0.0], [3.0, 1.0]], new).colors[0].blend = Some(Blend::ADD);

        let stored = format.decode(&format.texel(old, 0));
        let clamp = |value: f32| if format.is_normalized() { value.clamp(0.0, 1.0) } else { value };
        let sum = std::array::from_fn(|channel| stored[channel] + clamp(new[channel]));
        let blended = if format.is_integer() { new } else { sum };
        let expected =
            [new, [new[0], old[1], old[2], new[3]], blended].map(|color| format.texel(color, 0));
        let all = canvas.whole(canvas.frame.picture.unwrap());
        assert_eq!(canvas.read_back(all, Aspect::All), expected.concat(), "{format:?}");
    }
}

#[test]
fn a_pass_may_see_its_attachment_in_another_format() {
    let mut canvas = Canvas::new([2, 1], 1, Format::BGRA8);
    let first = canvas.pass().clone();
    canvas.pass().colors[0].format = Some(Format::BGRA8_SRGB);
    paint(&mut canvas, [[0.0; 2], [2.0, 1.0]], [1.0, 0.0, 0.0, 0.5]).colors[0].blend =
        Some(Blend::OVER);
    canvas.resume(&first);
    paint(&mut canvas, [[1.0, 0.0], [2.0, 1.0]], [0.2; 4]).colors[0].blend = Some(Blend::ADD);
    assert_eq!(rgba8(&canvas.run()), [188, 0, 0, 255, 188 + 51, 51, 51, 255]);
}

#[test]
fn a_small_pass_leaves_the_rest_of_its_attachment_alone() {
    let mut canvas = Canvas::square(40);
    let first = canvas.pass().clone();
    paint(&mut canvas, [[0.0; 2], [40.0; 2]], [0.2; 4]);
    let small = canvas.resume(&first);
    (small.size, small.colors[0].clear) = ([19, 5], Some([0.4; 4]));
    canvas.resume(&first).size = [7, 33];
    paint(&mut canvas, [[0.0; 2], [8.0, 64.0]], [0.4; 4]).colors[0].blend = Some(Blend::ADD);
    for (at, pixel) in (0..).zip(rgba8(&canvas.run()).chunks(4)) {
        let [x, y] = [at % 40, at / 40];
        let expected =
            if x < 19 && y < 5 { 102 } else { 51 } + if x < 7 && y < 33 { 102 } else { 0 };
        assert_eq!(pixel, [expected; 4], "{x}, {y}");
    }
}

#[test]
fn outputs_reach_their_attachments_past_skipped_ones_and_as_a_second_source() {
    let mut canvas = Canvas::square(1);
    canvas.pass().skipped_outputs = 0b011;
    let third = "layout(location = 2) out vec4 third;";
    canvas.draw(&[layer(0.5)], &fragment(third, "color = vec4(1); third = vec4(0.4);"));
    assert_eq!(rgba8(&canvas.run()), [102; 4]);

    let mut canvas = Canvas::square(1);
    canvas.pass().colors[0].clear = Some([1.0; 4]);
    let other = "layout(location = 0, index = 1) out vec4 other;";
    let draw = canvas.draw(
        &[layer(0.5)],
        &fragment(other, "color = vec4(0.2); other = vec4(1, 0.8, 0.6, 0.4);"),
    );
    let equation = BlendEquation::sum(BlendFactor::One, BlendFactor::OneMinusSource1Color);
    draw.colors[0].blend = Some(Blend { color: equation, alpha: equation, ..Blend::ADD });
    assert_eq!(rgba8(&canvas.run()), [51, 102, 153, 204]);
}

#[test]
fn a_pass_with_no_attachments_still_runs_its_side_effects() {
    for preset in ["simd32", "mali-g77"] {
        let mut canvas = Canvas::square(20);
        (canvas.pass().colors, canvas.pass().depth_stencil) = (Vec::new(), None);
        let counter = canvas.frame.add_bytes(vec![0; 4]);
        let shader =
            fragment("layout(binding = 0) buffer C { uint seen; };", "atomicAdd(seen, 1u);");
        let draw = canvas.draw(&[layer(0.5)], &shader);
        (draw.depth, draw.bindings) = (LESS, vec![binding(0, Resource::Buffer(counter))]);
        assert_eq!(canvas.run_on(preset, &[]).buffers[0][..], 400u32.to_le_bytes());
    }
}

#[test]
fn a_resolve_averages_in_linear_light_and_a_tiler_keeps_the_samples_on_chip() {
    let mut canvas = Canvas::new([64; 2], 4, Format::RGBA8_SRGB);
    let resolved = canvas.frame.add_image(Image::target(Format::RGBA8_SRGB, [64; 2], 1)).into();
    let pass = canvas.pass();
    (pass.colors[0].resolve, pass.colors[0].store, pass.depth_stencil) =
        (Some(resolved), false, None);
    canvas.frame.picture = Some(resolved);
    paint(&mut canvas, [[0.0; 2], [64.0; 2]], [1.0; 4]).multisample.sample_mask = 0b0110;
    let [immediate, tiled] =
        ["false", "true"].map(|on| canvas.run_on("simd32", &[&format!("binner.enabled={on}")]));
    for result in [&immediate, &tiled] {
        assert_eq!(rgba8(result), [188, 188, 188, 255].repeat(64 * 64));
        assert_eq!(
            count(&result.stats, "dram.color_bytes") + count(&result.stats, "dram.copy_bytes"),
            64.0 * 64.0 * 4.0
        );
    }
    assert_eq!(count(&tiled.stats, "tile_memory.color_stored_bytes"), 64.0 * 64.0 * 4.0);
    canvas.pass().colors[0].resolve = None;
    assert!(count(&canvas.run().stats, "cycles") < count(&immediate.stats, "cycles"));
}

#[test]
fn depth_is_stored_and_compared_at_its_formats_precision() {
    let unorm = |layout| format(layout, Numeric::Unorm);
    for (format, stored, passed) in [
        (unorm(Layout::Depth16), &6554u16.to_le_bytes()[..], 3),
        (unorm(Layout::Depth16Stencil8), &6554u16.to_le_bytes(), 3),
        (unorm(Layout::Depth24), &1_677_722u32.to_le_bytes(), 2),
        (unorm(Layout::Depth24Stencil8), &1_677_722u32.to_le_bytes(), 2),
        (Format::DEPTH32_FLOAT_STENCIL8, &0.100_000_01f32.to_le_bytes(), 1),
    ] {
        let mut canvas = Canvas::square(16).with_depth(format);
        for (depth, write) in [(0.100_000_01, true), (0.100_000_02, false), (0.100_005, false)] {
            canvas.draw(&[layer(depth)], &tinted()).depth =
                Some(DepthState { test: Compare::LessEqual, write });
        }
        assert_eq!(
            count(&canvas.run().stats, "samples_passed"),
            f64::from(256 * passed),
            "{format:?}"
        );
        let depth = canvas.pass().depth_stencil.as_ref().unwrap().target;
        assert_eq!(
            canvas.read_back(canvas.whole(depth), Aspect::Depth),
            stored.repeat(256),
            "{format:?}"
        );
    }
}

#[test]
fn stencil_alone_passes_any_depth_test() {
    let mut canvas = Canvas::square(2).with_depth(format(Layout::Stencil8, Numeric::Uint));
    let face = StencilFace { reference: 7, pass: StencilOp::Replace, ..StencilFace::default() };
    let draw = canvas.draw(&rectangle([0.0; 2], [2.0, 1.0], 0.5), &tinted());
    draw.depth = Some(DepthState { test: Compare::Never, write: true });
    draw.stencil = Some(StencilState { front: face, back: face });
    let stencil = canvas.pass().depth_stencil.as_ref().unwrap().target;
    assert_eq!(canvas.read_back(canvas.whole(stencil), Aspect::Stencil), [7, 7, 0, 0]);
}

#[test]
fn a_resolve_averages_packed_channels_and_not_their_bytes() {
    let ten_bits = format(Layout::A2B10G10R10, Numeric::Unorm);
    let mut canvas = Canvas::new([1; 2], 2, ten_bits);
    let resolved = canvas.frame.add_image(Image::target(ten_bits, [1; 2], 1)).into();
    canvas.pass().colors[0].resolve = Some(resolved);
    for (sample_mask, red) in [(1, 254.0), (2, 258.0)] {
        paint(&mut canvas, [[0.0; 2], [1.0; 2]], [red / 1023.0, 0.0, 0.0, 0.0])
            .multisample
            .sample_mask = sample_mask;
    }
    assert_eq!(canvas.read_back(canvas.whole(resolved), Aspect::All), 256u32.to_le_bytes());
}
