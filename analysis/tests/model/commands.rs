//! Frames of several passes, attachments and copies.

use crate::support::*;
use fragsim_trace::*;

#[test]
fn a_later_pass_keeps_depth_and_samples_what_an_earlier_one_drew() {
    let mut canvas = Canvas::square(24);
    let (first, scratch) = (
        canvas.pass().clone(),
        canvas.frame.add_image(Image::target(Format::RGBA16_FLOAT, [24; 2], 1)),
    );
    canvas.pass().colors.push(Attachment::new(scratch, Some([0.0; 4])));
    let both = fragment(
        "layout(location = 1) out vec4 extra;",
        "color = vec4(1, 0, 0, 1); extra = vec4(gl_FragCoord.xy, 0, 0);",
    );
    canvas.draw(&rectangle([0.0; 2], [24.0, 12.0], 0.25), &both).depth = LESS;
    canvas.resume(&first);
    let body = "color = vec4(texelFetch(image, ivec2(gl_FragCoord.xy) - ivec2(0, 12), 0).xy * 2.0 / 255.0, 0, 1);";
    let draw =
        canvas.draw(&[layer(0.5)], &fragment("layout(binding = 0) uniform sampler2D image;", body));
    (draw.depth, draw.bindings) =
        (LESS, vec![binding(0, Resource::Texture(scratch.into(), Sampler::default()))]);

    let result = canvas.run();
    for (at, pixel) in (0..).zip(rgba8(&result).chunks(4)) {
        let [x, y] = [at % 24, at / 24].map(|at: u32| at as u8);
        assert_eq!(
            pixel,
            if y < 12 { [255, 0, 0, 255] } else { [2 * x + 1, 2 * (y - 12) + 1, 0, 255] }
        );
    }
    assert_eq!(
        count(&result.stats, "cycles"),
        result.passes.iter().map(|pass| count(&pass.stats, "cycles")).sum::<f64>()
    );
}

#[test]
fn a_copy_resolves_samples_into_part_of_another_image_and_takes_time() {
    let mut canvas = Canvas::new([8; 2], 4, Format::RGBA8);
    canvas.draw(&[layer(0.5)], &fragment("", "color = vec4(0.8);")).multisample.sample_mask =
        0b0100;
    let (from, to) = (
        canvas.frame.picture.unwrap(),
        canvas.frame.add_image(Image::target(Format::R8, [4; 2], 1)).into(),
    );
    canvas.frame.commands.push(Command::Transfer(Transfer::resolve(
        Region { part: from, corner: [5, 5, 0], size: [3, 1, 1] },
        Region { part: to, corner: [1, 2, 0], size: [3, 1, 1] },
    )));
    canvas.frame.picture = Some(to);
    let result = canvas.run();
    assert_eq!(
        result.picture.unwrap().to_format(Format::R8),
        [0, 0, 0, 0, 0, 0, 0, 0, 0, 51, 51, 51, 0, 0, 0, 0]
    );
    assert!(count(&result.passes[1].stats, "cycles") > 0.0);
}

#[test]
fn a_buffer_copy_between_passes_reaches_only_the_later_one() {
    let mut canvas = Canvas::square(4);
    let first = canvas.pass().clone();
    let [uniform, update] =
        [0.2f32, 0.4].map(|value| canvas.frame.add_bytes(value.to_le_bytes().into()));
    let add = |canvas: &mut Canvas| {
        let draw = canvas.draw(
            &[layer(0.5)],
            &fragment("layout(binding = 0) uniform U { float value; };", "color = vec4(value);"),
        );
        (draw.colors[0].blend, draw.bindings) =
            (Some(Blend::ADD), vec![binding(0, Resource::Buffer(uniform))]);
    };
    add(&mut canvas);
    canvas
        .frame
        .commands
        .push(Command::Transfer(Transfer::CopyBuffer { from: update, to: uniform }));
    canvas.resume(&first);
    add(&mut canvas);
    assert_eq!(rgba8(&canvas.run())[0], 51 + 102);
}

#[test]
fn a_cleared_target_costs_dram_only_its_final_write() {
    let mut canvas = Canvas::square(64);
    canvas.pass().depth_stencil.as_mut().unwrap().store = false;
    let draw = canvas.draw(&[layer(0.5), layer(0.25)], &fragment("", "color = tint / 2.0;"));
    (draw.depth, draw.colors[0].blend) = (LESS, Some(Blend::OVER));
    let stats = canvas.run().stats;
    assert_eq!(
        [count(&stats, "dram.color_bytes"), count(&stats, "dram.depth_bytes")],
        [64.0 * 64.0 * 4.0, 0.0]
    );
}

#[test]
fn a_tiler_resolves_every_bin_once_however_little_or_much_is_drawn() {
    const SIDE: u32 = 128;
    let stored_and_loaded = |copies: usize, settings: &[&str]| {
        let mut canvas = Canvas::new([SIDE; 2], 4, Format::RGBA8);
        let resolved = canvas.frame.add_image(Image::target(Format::RGBA8, [SIDE; 2], 1)).into();
        let pass = canvas.pass();
        (pass.colors[0].resolve, pass.colors[0].store) = (Some(resolved), false);
        canvas.draw(
            &rectangle([1.0; 2], [9.0; 2], 0.5).repeat(copies),
            &fragment("", "color = vec4(1);"),
        );
        let stats = canvas.run_on("apple-m1", settings).stats;
        ["stored", "loaded"].map(|way| count(&stats, &format!("tile_memory.color_{way}_bytes")))
    };
    let picture_bytes = f64::from(4 * SIDE * SIDE);
    assert_eq!(stored_and_loaded(1, &[]), [picture_bytes, 0.0]);
    // Samples that an overflow stores are all loaded again.
    let [stored, loaded] = stored_and_loaded(100, &["binner.parameter_buffer_bytes=1024"]);
    assert!(loaded > 0.0);
    assert_eq!(stored - loaded, picture_bytes);
}

#[test]
fn hi_z_knows_the_depth_that_an_earlier_pass_left() {
    let mut canvas = Canvas::square(64);
    let (first, white) = (canvas.pass().clone(), fragment("", "color = vec4(1);"));
    canvas.draw(&[layer(0.5)], &white).depth = LESS;
    canvas.resume(&first);
    canvas.draw(&[layer(0.75)], &white).depth = LESS;
    canvas.draw(&[layer(0.25)], &white).depth = LESS;
    for rule in ["Feedback()", "Forward", "Masked"] {
        let result = canvas.run_on("simd32", &[&format!("hiz.update={rule}")]);
        let draws = &result.passes[1].draws;
        assert_eq!(count(&draws[0].stats, "fragments_culled_hiz"), 64.0 * 64.0, "{rule}");
        assert_eq!(count(&draws[1].stats, "hiz.tiles_accepted"), 16.0, "{rule}");
    }
}
