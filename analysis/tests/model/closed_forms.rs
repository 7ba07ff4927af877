//! Results that follow from the rules of the fragment stage by arithmetic alone.

use crate::support::*;
use fragsim_trace::{Blend, Format, Resource, Sampler};

/// A hash of the pixel, as a float from 0 to 1.
pub const NOISE: &str = "float noise() {
    uint h = uint(gl_FragCoord.x) * 0x9e3779b1u ^ uint(gl_FragCoord.y) * 0x85ebca77u;
    h = (h ^ h >> 16) * 0x7feb352du; h = (h ^ h >> 15) * 0x846ca68bu;
    return float((h ^ h >> 16) >> 8) / 16777216.0;
}";

/// The float colours that a shader gives over a 16×16 target.
fn shade(triangle: Triangle, body: &str) -> impl Iterator<Item = ([f32; 2], [f32; 4])> + use<> {
    let mut canvas = Canvas::new([16; 2], 1, Format::RGBA32_FLOAT);
    canvas.draw(&[triangle], &fragment("", body));
    (0..)
        .zip(colors(&canvas.run()))
        .map(|(at, color)| ([at % 16, at / 16].map(|at: u16| f32::from(at) + 0.5), color))
}

#[test]
fn a_mesh_that_tiles_the_target_covers_every_sample_once() {
    let point = |column: u32, row: u32| {
        let jitter = |at: u32, other: u32| {
            if at.is_multiple_of(8) {
                0.0
            } else {
                ((at * 7 + other * 13) % 11) as f32 * 0.3125 - 1.5
            }
        };
        [column as f32 * 8.0 + jitter(column, row), row as f32 * 8.0 + jitter(row, column)]
    };
    let cell = |at: u32| {
        let [a, b, c, d] =
            [[0, 0], [1, 0], [1, 1], [0, 1]].map(|[x, y]| point(at % 8 + x, at / 8 + y));
        [triangle([a, b, c], 0.5), triangle([a, c, d], 0.5)]
    };
    for samples in [1, 2, 4, 8, 16] {
        let mut canvas = Canvas::new([64; 2], samples, Format::RGBA32_FLOAT);
        canvas.draw(&(0..64).flat_map(cell).collect::<Vec<_>>(), &tinted()).colors[0].blend =
            Some(Blend::ADD);
        let result = canvas.run();
        assert_eq!(count(&result.stats, "samples_passed"), f64::from(64 * 64 * samples));
        assert!(colors(&result).iter().all(|color| color[0] == 1.0));
    }
}

#[test]
fn a_split_square_has_its_diagonal_in_the_upper_triangle_and_2n_helpers() {
    for n in [2.0, 6.0, 16.0, 38.0] {
        let mut canvas = Canvas::square(64);
        rectangle([4.0, 10.0], [4.0 + n as f32, 10.0 + n as f32], 0.5)
            .chunks(1)
            .for_each(|half| _ = canvas.draw(half, &tinted()));
        let result = canvas.run();
        let [upper, lower] = [0, 1].map(|draw| &result.passes[0].draws[draw].stats);
        assert_eq!(
            [upper, lower].map(|half| count(half, "fragments_shaded")),
            [n * (n + 1.0) / 2.0, n * (n - 1.0) / 2.0]
        );
        assert_eq!(
            [upper, lower].map(|half| count(half, "quads_shaded")),
            [n * (n + 2.0) / 8.0; 2]
        );
        assert_eq!(count(&result.stats, "helpers_uncovered"), 2.0 * n);
        assert_eq!(count(&result.stats, "helper_overhead"), 2.0 * n / (n * n));
    }
}

#[test]
fn a_rectangle_of_pixels_takes_w_plus_1_times_h_plus_1_quarter_quads_over_its_parities() {
    for [w, h] in [[1, 1], [2, 5], [7, 7], [20, 9]] {
        let mut canvas = Canvas::square(32);
        for corner in [[2, 2], [3, 2], [2, 3], [3, 3]] {
            canvas.draw(&[layer(0.5)], &tinted()).raster.scissor =
                Some(fragsim_trace::Rect { corner, size: [w, h] });
        }
        assert_eq!(count(&canvas.run().stats, "quads_shaded"), f64::from((w + 1) * (h + 1)));
    }
}

#[test]
fn one_pixel_triangles_use_a_quarter_of_the_lanes() {
    let around = |at: u16| {
        let [x, y] = [at % 16, at / 16].map(f32::from);
        triangle([[x + 0.25, y + 0.25], [x + 1.0, y + 0.25], [x + 0.25, y + 1.0]], 0.5)
    };
    let mut canvas = Canvas::square(16);
    canvas.draw(&(0..256).map(around).collect::<Vec<_>>(), &tinted());
    let stats = canvas.run().stats;
    assert_eq!(
        [
            count(&stats, "lane_utilization"),
            count(&stats, "helper_overhead"),
            count(&stats, "quads_with_1_live")
        ],
        [0.25, 3.0, 256.0]
    );
}

#[test]
fn a_linear_function_has_its_slopes_as_derivatives_of_every_kind() {
    let body = "float f = 3.0 * gl_FragCoord.x - 0.5 * gl_FragCoord.y + 7.0;
        color = vec4(dFdxCoarse(f), dFdyFine(f), fwidth(f), dFdxFine(f) + dFdyCoarse(f));";
    assert!(shade(layer(0.5), body).all(|(_, color)| color == [3.0, -0.5, 3.5, 2.5]));
}

#[test]
fn the_derivative_of_xy_is_its_own_row_if_fine_and_the_upper_row_if_coarse() {
    let body = "float f = gl_FragCoord.x * gl_FragCoord.y; color = vec4(dFdxFine(f), dFdxCoarse(f), dFdyFine(f), dFdyCoarse(f));";
    let first = |at: f32| (at / 2.0).floor() * 2.0 + 0.5;
    assert!(shade(layer(0.5), body).all(|([x, y], color)| color == [y, first(y), x, first(x)]));
}

#[test]
fn a_varying_in_perspective_is_a_ratio_of_linear_functions() {
    // 1/w falls from 1 to 1/4 over 32 pixels, and the varying rises from 0 to 1.
    let mut triangle = triangle([[0.0, 0.0], [32.0, 0.0], [0.0, 32.0]], 0.5);
    (triangle[0].tint, triangle[2].tint, triangle[1].w) = ([0.0; 4], [0.0; 4], 4.0);
    let (a, c) = (0.25 / 32.0, -0.75 / 32.0);
    for ([x, _], color) in
        shade(triangle, "color = vec4(tint.x, dFdx(tint.x), gl_FragCoord.w, 0.0);")
    {
        let (x, left) = (f64::from(x), f64::from(x / 2.0).floor() * 2.0 + 0.5);
        assert_close(color[0].into(), a * x / (c * x + 1.0), 1e-5);
        assert_close(color[1].into(), a / ((c * left + 1.0) * (c * (left + 1.0) + 1.0)), 1e-4);
        assert_close(color[2].into(), c * x + 1.0, 1e-6);
    }
}

#[test]
fn t_texels_across_p_pixels_read_level_log2_of_their_ratio() {
    for pixels in [128.0, 64.0, 20.0, 3.0] {
        let mut canvas = Canvas::new([4; 2], 1, Format::RGBA32_FLOAT);
        let texture = canvas.texture(128, |level, _, _| [30 * level as u8; 4]);
        let body = format!("color = texture(image, gl_FragCoord.xy / {pixels:?}) * 255.0 / 30.0;");
        let draw = canvas
            .draw(&[layer(0.5)], &fragment("layout(binding = 0) uniform sampler2D image;", &body));
        draw.bindings.push(binding(0, Resource::Texture(texture.into(), Sampler::default())));
        let level = colors(&canvas.run())[5][0];
        assert!(
            (level - f32::log2(128.0 / pixels)).abs() < 0.02,
            "level {level} across {pixels} pixels"
        );
    }
}

/// Shadings per pixel for opaque layers in this order.
fn shadings(depths: &[u8], settings: &[&str]) -> f64 {
    let mut canvas = Canvas::square(16);
    canvas
        .draw(
            &depths.iter().map(|&depth| layer(f32::from(depth) / 8.0)).collect::<Vec<_>>(),
            &tinted(),
        )
        .depth = LESS;
    let stats = canvas.run_on("simd32", settings).stats;
    assert_eq!(
        [count(&stats, "depth_complexity"), count(&stats, "fragments_visible")],
        [depths.len() as f64, 256.0]
    );
    assert_close(
        1.0 - count(&stats, "overdraw_savings"),
        count(&stats, "fragments_shaded") / (256.0 * depths.len() as f64),
        1e-12,
    );
    count(&stats, "fragments_shaded") / 256.0
}

#[test]
fn opaque_layers_shade_once_from_the_front_and_n_times_from_the_back_or_tested_late() {
    assert_eq!(shadings(&[1, 2, 3, 4, 5], &[]), 1.0);
    assert_eq!(shadings(&[5, 4, 3, 2, 1], &[]), 5.0);
    assert_eq!(
        shadings(&[1, 2, 3, 4, 5], &["early_depth.enabled=false", "hiz.enabled=false"]),
        5.0
    );
}

#[test]
fn opaque_layers_in_every_order_shade_a_harmonic_number_of_times() {
    let orders = (0..=u8::MAX)
        .map(|code| [0, 2, 4, 6].map(|shift| code >> shift & 3))
        .filter(|order| (0..4).all(|depth| order.contains(&depth)));
    assert_close(
        orders.map(|order| shadings(&order, &[])).sum::<f64>() / 24.0,
        1.0 + 1.0 / 2.0 + 1.0 / 3.0 + 1.0 / 4.0,
        1e-12,
    );
}

#[test]
fn an_atomic_counts_covered_fragments_or_under_forced_tests_those_that_pass() {
    for (mode, expected) in [("", 45u32), ("layout(early_fragment_tests) in;", 21)] {
        let mut canvas = Canvas::square(16);
        let counter = canvas.frame.add_bytes(vec![0; 4]);
        canvas.draw(&rectangle([0.0; 2], [16.0, 3.0], 0.25), &tinted()).depth = LESS;
        let source = fragment(
            &format!("{mode} layout(binding = 0) buffer B {{ uint n; }};"),
            "atomicAdd(n, 1u); color = tint;",
        );
        // Rows of 9, 8, 7 and so on, of which the first three are hidden.
        let draw = canvas.draw(&[triangle([[0.0, 0.0], [9.5, 0.0], [0.0, 9.5]], 0.5)], &source);
        (draw.depth, draw.bindings) = (LESS, vec![binding(0, Resource::Buffer(counter))]);
        assert_eq!(canvas.run().buffers[0][..], expected.to_le_bytes());
    }
}

#[test]
fn demoting_lanes_with_probability_p_retires_p_to_the_fourth_of_quads() {
    let mut canvas = Canvas::square(512);
    let declarations = format!("#extension GL_EXT_demote_to_helper_invocation : require\n{NOISE}");
    canvas.draw(
        &[layer(0.5)],
        &fragment(&declarations, "if (noise() < 0.75) demote; color = dFdx(tint);"),
    );
    let stats = canvas.run().stats;
    let stopped = count(&stats, "fragments_discarded") - count(&stats, "helpers_demoted");
    assert_close(
        count(&stats, "fragments_discarded") / count(&stats, "fragments_shaded"),
        0.75,
        0.01,
    );
    assert_close(stopped / 4.0 / count(&stats, "quads_shaded"), 0.75f64.powi(4), 0.02);
}

#[test]
fn a_random_branch_diverges_unless_all_lanes_agree() {
    let mut canvas = Canvas::square(512);
    let body = "color = tint; if (noise() < 0.05) for (int i = 0; i < 8; i++) color = sin(color);";
    canvas.draw(&[layer(0.5)], &fragment(NOISE, body));
    for (width, scheme) in [(8, "Stack"), (16, "LowestAddress"), (32, "Stack")] {
        let stats = canvas
            .run_on(&format!("simd{width}"), &[&format!("reconvergence.scheme={scheme}")])
            .stats;
        let diverged = count(&stats, "reconvergence.divergent_branches") / count(&stats, "warps");
        assert_close(diverged, 1.0 - 0.05f64.powi(width) - 0.95f64.powi(width), 0.02);
    }
}

#[test]
fn n_translucent_layers_approach_their_colour_geometrically() {
    let mut canvas = Canvas::new([4; 2], 1, Format::RGBA32_FLOAT);
    canvas.pass().colors[0].clear = Some([0.1; 4]);
    canvas.draw(&[layer(0.5); 7], &fragment("", "color = vec4(0.9, 0.9, 0.9, 0.3);")).colors[0]
        .blend = Some(Blend::OVER);
    let result = canvas.run();
    assert_close(colors(&result)[0][0].into(), 0.9 + (0.1 - 0.9) * 0.7f64.powi(7), 1e-6);
    assert_eq!(count(&result.stats, "fragments_visible"), 7.0 * 16.0);
}

#[test]
fn an_arithmetic_shader_takes_the_same_cycles_at_every_width() {
    let mut canvas = Canvas::square(512);
    let body =
        "color = tint; for (int i = 0; i < 32; i++) color = fma(color, color.yzwx, vec4(0.2));";
    canvas.draw(&rectangle([0.0; 2], [512.0; 2], 0.5), &fragment("", body));
    let [narrow, middle, wide] =
        ["simd8", "simd16", "simd32"].map(|preset| canvas.run_on(preset, &[]).stats);
    assert_close(count(&narrow, "cycles"), count(&wide, "cycles"), 0.05);
    assert_close(count(&middle, "cycles"), count(&wide, "cycles"), 0.05);
    // Four cores of 128 lanes issue every slot.
    assert_close(count(&wide, "cycles"), count(&wide, "lane_slots") / 512.0, 0.05);
    assert_eq!(wide.limiter().unwrap().stage, "core");
}
