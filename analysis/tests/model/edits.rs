//! What-if edits, against frames that were built with the change already in them.

use crate::support::*;
use fragsim::edit::Edits;
use fragsim_trace::*;

fn try_edit(canvas: &Canvas, settings: &[&str]) -> Result<Canvas, String> {
    let settings: Vec<_> = settings.iter().map(|setting| format!("edit.{setting}")).collect();
    let frame = Edits::only(&settings, ".".as_ref()).and_then(|edits| edits.apply(&canvas.frame));
    let mut edited = canvas.clone();
    edited.frame = frame.map_err(|error| error.to_string())?;
    Ok(edited)
}

fn edit(canvas: &Canvas, settings: &[&str]) -> Canvas {
    try_edit(canvas, settings).unwrap()
}

#[track_caller]
fn assert_refused(canvas: &Canvas, setting: &str, words: &str) {
    let error = try_edit(canvas, &[setting]).map(drop).unwrap_err();
    assert!(error.contains(setting) && error.contains(words), "{error}");
}

fn names(canvas: &Canvas) -> Vec<&str> {
    canvas.frame.passes().flat_map(|pass| &pass.draws).map(|draw| &*draw.name).collect()
}

fn with_tint(mut triangle: Triangle, tint: [f32; 4]) -> [Triangle; 1] {
    triangle.iter_mut().for_each(|corner| corner.tint = tint);
    [triangle]
}

/// Opaque full-screen layers, each named by its depth.
fn layers(depths: &[f32]) -> Canvas {
    let mut canvas = Canvas::square(32);
    for &depth in depths {
        let draw = canvas.draw(&with_tint(layer(depth), [depth; 4]), &tinted());
        (draw.depth, draw.name) = (LESS, depth.to_string());
    }
    canvas
}

fn shaded(canvas: &Canvas) -> f64 {
    count(&canvas.run().stats, "fragments_shaded") / 1024.0
}

#[test]
fn a_prepass_shades_each_pixel_once_and_keeps_the_picture() {
    let canvas = layers(&[0.7, 0.5, 0.3, 0.6]);
    let edited = edit(&canvas, &["prepass=true"]);
    assert_eq!([shaded(&canvas), shaded(&edited)], [3.0, 1.0]);
    assert_eq!(rgba8(&edited.run()), rgba8(&canvas.run()));
    assert_eq!(names(&edit(&canvas, &["prepass=false"])), names(&canvas));
}

#[test]
fn a_prepass_does_not_pass_a_query() {
    let mut canvas = layers(&[0.7, 0.5, 0.3]);
    canvas.pass().draws[1].occlusion_query = true;
    let edited = edit(&canvas, &["prepass=true"]);
    assert_eq!(names(&edited), ["pre-pass 0.7", "0.7", "0.5", "pre-pass 0.3", "0.3"]);
    assert_eq!(count(&edited.run().passes[0].draws[2].stats, "samples_passed"), 1024.0);
}

/// Every mix of states, on triangles at distinct depths.
#[test]
fn a_prepass_and_sorting_keep_the_picture_of_seeded_frames() {
    use Compare::*;
    let mut next = seeded();
    let mut below = |count: usize| (next() * count as f32) as usize;
    let mut edited = 0;
    for _ in 0..60 {
        let mut canvas = Canvas::square(16);
        for number in 0..12 {
            let depth = (below(50) * 12 + number + 1) as f32 / 1024.0;
            let points = [(); 3].map(|()| [(); 2].map(|()| below(40) as f32 - 12.0));
            let tint = [(); 4].map(|()| below(256) as f32 / 255.0);
            let body =
                ["color = tint;", "if (gl_FragCoord.x < 5) discard; color = tint;"][below(2)];
            let forced = if below(5) == 0 { "layout(early_fragment_tests) in;" } else { "" };
            let draw =
                canvas.draw(&with_tint(triangle(points, depth), tint), &fragment(forced, body));
            let test =
                [Greater, Always, NotEqual, LessEqual].get(below(16)).copied().unwrap_or(Less);
            draw.depth = (below(10) > 0).then_some(DepthState { test, write: below(6) > 0 });
            draw.colors[0].blend = (below(6) == 0).then_some(Blend::OVER);
            draw.colors[0].write[1] = below(10) > 0;
        }
        for setting in ["prepass=true", "sort=FrontToBack", "sort=BackToFront"] {
            let Ok(changed) = try_edit(&canvas, &[setting]) else { continue };
            assert_eq!(rgba8(&changed.run()), rgba8(&canvas.run()), "{setting}");
            edited += 1;
        }
    }
    assert!(edited > 150, "{edited}");
}

#[test]
fn sorting_orders_opaque_draws_with_their_coats_and_stops_at_others() {
    let mut canvas = layers(&[0.5, 0.7, 0.7, 0.3, 0.1, 0.2, 0.15]);
    let draws = &mut canvas.pass().draws;
    (draws[2].name, draws[2].colors[0].blend) = ("coat".into(), Some(Blend::ADD));
    draws[2].depth = Some(DepthState { test: Compare::Equal, write: false });
    (draws[4].name, draws[4].depth) = ("overlay".into(), None);
    let [near, far] = ["sort=FrontToBack", "sort=BackToFront"].map(|it| edit(&canvas, &[it]));
    assert_eq!(names(&near), ["0.3", "0.5", "0.7", "coat", "overlay", "0.15", "0.2"]);
    assert_eq!(names(&far), ["0.7", "coat", "0.5", "0.3", "overlay", "0.2", "0.15"]);
    assert_eq!([shaded(&near), shaded(&far)], [3.0, 7.0]);
}

#[test]
fn draws_are_chosen_by_number_range_and_name() {
    let canvas = layers(&[0.1, 0.2, 0.35, 0.4, 0.55]);
    assert_eq!(names(&edit(&canvas, &[r#"drop=[0, "3..9"]"#])), ["0.2", "0.35"]);
    assert_eq!(names(&edit(&canvas, &[r#"only="*5""#, "drop=2"])), ["0.55"]);
    assert_eq!(names(&edit(&canvas, &["only=None", "drop=[]"])).len(), 5);
    assert_refused(&canvas, "drop=5", "no draw 5 among its 5");
    assert_refused(&canvas, r#"only=["0.1", "sky"]"#, "no draw `sky`");
}

#[test]
fn a_shader_is_replaced_unless_it_reads_what_is_not_written() {
    let (canvas, folder) = (layers(&[0.5]), tempfile::tempdir().unwrap());
    let setting = |name: &str, source: String| {
        std::fs::write(folder.path().join(name), format!("#version 450\n{source}")).unwrap();
        format!("shaders={{1: {:?}}}", folder.path().join(name))
    };
    let edited =
        edit(&canvas, &[&setting("red.frag", fragment("", "color = tint * vec4(2, 0, 0, 2);"))]);
    assert_eq!(rgba8(&edited.run())[..4], [255, 0, 0, 255]);
    let stray = fragment("layout(location = 3) in float other;", "color = vec4(other);");
    assert_refused(&canvas, &setting("stray.frag", stray), "reads location 3");
    let unbound = fragment(
        "layout(binding = 2) uniform sampler2D image;",
        "color = texture(image, tint.xy);",
    );
    assert_refused(&canvas, &setting("unbound.frag", unbound), "set 0, binding 2");
    assert_refused(&canvas, r#"shaders={7: "a.frag"}"#, "no draw uses a shader 7");
}

/// A slanted triangle drawn off screen, then shown by a second pass with this shader.
fn two_passes(side: u32, samples: u32, fetch: &str) -> Canvas {
    let mut canvas = Canvas::new([side; 2], samples, Format::RGBA8);
    let points = [[0.1, 0.05], [0.9, 0.3], [0.4, 0.95]].map(|at| at.map(|at| at * side as f32));
    canvas.draw(&[triangle(points, 0.5)], &tinted()).depth = LESS;
    let [resolved, screen] =
        [(); 2].map(|()| canvas.frame.add_image(Image::target(Format::RGBA8, [side; 2], 1)));
    let first = canvas.pass();
    first.depth_stencil.as_mut().unwrap().store = false;
    match samples {
        1 => first.colors[0].target = resolved.into(),
        _ => (first.colors[0].resolve, first.colors[0].store) = (Some(resolved.into()), false),
    }
    canvas.frame.picture = Some(screen.into());
    let colors = vec![Attachment::new(screen, Some([0.0; 4]))];
    canvas.frame.commands.push(Command::Pass(Pass {
        size: [side; 2],
        samples: 1,
        colors,
        ..Pass::default()
    }));
    let source =
        fragment("layout(binding = 0) uniform sampler2D image;", &format!("color = {fetch};"));
    canvas.draw(&[layer(0.5)], &source).bindings =
        vec![binding(0, Resource::Texture(resolved.into(), Sampler::default()))];
    canvas
}

fn by_position(side: u32) -> String {
    format!("texture(image, vec2(gl_FragCoord.x, gl_FragCoord.xyz.y) / {side}.0)")
}

#[test]
fn another_sample_count_draws_what_a_program_with_it_draws() {
    let built = |samples| two_passes(32, samples, &by_position(32));
    for (from, to) in [(1, 4), (4, 8), (4, 1)] {
        let [edited, native] =
            [edit(&built(from), &[&format!("samples={to}")]).run(), built(to).run()];
        assert_eq!(rgba8(&edited), rgba8(&native), "{from} to {to}");
        for name in ["samples_passed", "fragments_shaded", "cycles"] {
            assert_eq!(count(&edited.stats, name), count(&native.stats, name), "{name}");
        }
    }
    assert_ne!(rgba8(&built(1).run()), rgba8(&built(4).run()));
}

#[test]
fn multisampling_goes_on_through_clears_and_later_passes() {
    let built = |samples| {
        let mut canvas = Canvas::new([16; 2], samples, Format::RGBA8);
        let (mut next, source) = (canvas.pass().clone(), tinted());
        canvas.draw(&[triangle([[0.0, 1.0], [15.0, 4.0], [3.0, 14.0]], 0.2)], &source).depth = LESS;
        let depth = next.depth_stencil.as_mut().unwrap();
        let to = Region { part: depth.target, corner: [0; 3], size: [8, 16, 1] };
        (depth.clear, next.colors[0].clear) = (None, None);
        let clear = Transfer::Clear { to, value: [1.0; 4], stencil: 0, aspect: Aspect::Depth };
        canvas.frame.commands.extend([Command::Transfer(clear), Command::Pass(next)]);
        canvas.draw(&with_tint(layer(0.5), [0.0, 0.0, 1.0, 1.0]), &source).depth = LESS;
        canvas
    };
    assert_eq!(rgba8(&edit(&built(1), &["samples=4"]).run()), rgba8(&built(4).run()));
}

#[test]
fn multisampling_takes_in_an_earlier_depth_pass_and_a_smaller_later_one() {
    let built = |samples| {
        let mut canvas = Canvas::new([32; 2], samples, Format::RGBA8);
        let (mut next, source) = (canvas.pass().clone(), tinted());
        let slanted = [triangle([[0.0, 1.0], [31.0, 9.0], [7.0, 30.0]], 0.2)];
        canvas.pass().colors.clear();
        canvas.draw(&slanted, &source).depth = LESS;
        next.depth_stencil.as_mut().unwrap().clear = None;
        canvas.frame.commands.push(Command::Pass(next.clone()));
        canvas.draw(&[layer(0.5)], &source).depth = LESS;
        (next.size, next.colors[0].clear) = ([8; 2], None);
        canvas.frame.commands.push(Command::Pass(next));
        canvas.draw(&with_tint(layer(0.5), [1.0, 0.0, 0.0, 1.0]), &source);
        canvas
    };
    assert!(rgba8(&edit(&built(1), &["samples=4"]).run()) == rgba8(&built(4).run()));
}

#[test]
fn another_resolution_draws_what_a_program_at_it_draws() {
    let built = |side| two_passes(side, 1, &by_position(side));
    for (factor, side) in [(2.0, 64), (0.5, 16)] {
        let edited = edit(&built(32), &[&format!("scale={factor}")]);
        assert_eq!(rgba8(&edited.run()), rgba8(&built(side).run()));
    }
    let fetches = two_passes(32, 1, "texelFetch(image, ivec2(gl_FragCoord.xy), 0)");
    assert_refused(&fetches, "scale=2", "draw 1: test counts the texels");
}

#[test]
fn edits_that_cannot_apply_are_refused_by_name() {
    let mut canvas = layers(&[0.5, 0.6]);
    canvas.pass().draws.iter_mut().for_each(|draw| draw.depth = None);
    assert_refused(&canvas, "prepass=true", "no opaque draw");
    assert_refused(&canvas, "sort=FrontToBack", "no two opaque draws");
    assert_refused(&canvas, "samples=3", "1, 2, 4, 8 or 16");
    assert_refused(&canvas, "scale=0", "the scale must be");
    assert_refused(&canvas, "prepas=true", "did you mean `prepass`");
    let mut masked = two_passes(8, 4, "tint");
    let Command::Pass(first) = &mut masked.frame.commands[0] else { unreachable!() };
    first.draws[0].multisample.sample_mask = 0b0101;
    assert_refused(&masked, "samples=8", "draw 0: its sample mask");
}
