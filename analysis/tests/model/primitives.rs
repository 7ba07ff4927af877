//! Lines, points, fills, clipping and depth state, against closed forms.

use crate::support::*;
use fragsim_trace::*;

fn line(ends: [[f32; 2]; 2], shape: LineShape, width: f32) -> Canvas {
    let mut canvas = Canvas::square(64);
    let draw = canvas.draw_as(
        Topology::LineList,
        &ends.map(|end| corner(end, 0.5)),
        &vertex("", ""),
        &tinted(),
    );
    (draw.raster.line_shape, draw.raster.line_width) = (shape, width);
    draw.raster.cull = Some(Face::Both);
    canvas
}

fn block(columns: std::ops::Range<u32>, rows: std::ops::Range<u32>) -> Vec<[u32; 2]> {
    rows.flat_map(|y| columns.clone().map(move |x| [x, y])).collect()
}

/// Vulkan's rule as it is written: the segment, nudged, meets a pixel's diamond and does not end in it.
fn exits_diamond(ends: [[f32; 2]; 2], pixel: [u32; 2]) -> bool {
    // Turned by 45 degrees, the diamond is a square.
    let [from, to] = ends.map(|end| {
        let [x, y] = [0, 1]
            .map(|axis| f64::from(end[axis]) - f64::from(pixel[axis]) - 0.5 - [1e-5, 1e-10][axis]);
        [x + y, x - y]
    });
    let (mut enters, mut leaves) = (0f64, 1f64);
    for axis in 0..2 {
        let [a, b] = [-0.5, 0.5].map(|side| (side - from[axis]) / (to[axis] - from[axis]));
        (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
    }
    enters < leaves && leaves < 1.0
}

#[test]
fn a_bresenham_line_draws_the_pixels_whose_diamonds_it_leaves() {
    for seed in 1..150u32 {
        let at = |which: u32| {
            4.0 + ((seed * 4 + which).pow(2).wrapping_mul(2_654_435_761) >> 21) as f32 / 128.0
        };
        let ends = [[at(0), at(1)], [at(2), at(3)]];
        let expected: Vec<_> =
            block(0..24, 0..24).into_iter().filter(|&pixel| exits_diamond(ends, pixel)).collect();
        assert_eq!(lit(&line(ends, LineShape::Bresenham, 1.0).run()), expected, "{ends:?}");
    }
}

#[test]
fn a_bresenham_row_between_pixel_borders_draws_the_pixels_between_them() {
    let result = line([[20.0, 20.5], [30.0, 20.5]], LineShape::Bresenham, 1.0).run();
    assert_eq!(lit(&result), block(20..30, 20..21));
}

#[test]
fn a_lines_width_lies_across_it_or_along_its_minor_axis() {
    for shape in [LineShape::Rectangle, LineShape::Parallelogram, LineShape::Bresenham] {
        let result = line([[3.25, 8.5], [20.25, 8.5]], shape, 3.0).run();
        assert_eq!(lit(&result), block(3..20, 7..10), "{shape:?}");
        assert_eq!(
            ["triangles", "setup.triangles_sent"].map(|name| count(&result.stats, name)),
            [1.0; 2]
        );
    }
    let drawn = |shape| lit(&line([[10.0, 10.0], [50.0, 40.0]], shape, 10.0).run()).len();
    assert_eq!([LineShape::Rectangle, LineShape::Parallelogram].map(drawn), [50 * 10, 40 * 10]);
}

#[test]
fn a_line_is_cut_by_the_near_plane_and_interpolates_with_perspective() {
    let mut canvas = Canvas::new([16, 1], 1, Format::RGBA32_FLOAT);
    let ends = [
        Corner { tint: [1.0; 4], ..corner([0.0, 0.5], -0.25) },
        Corner { tint: [2.0; 4], w: 3.0, ..corner([16.0, 0.5], 0.75) },
    ];
    canvas.draw_as(Topology::LineStrip, &ends, &vertex("", ""), &tinted());
    for (x, color) in (0..).zip(colors(&canvas.run())) {
        let along = (f64::from(x) + 0.5) / 16.0;
        let expected = 1.0 + along / 3.0 / (1.0 - along + along / 3.0);
        assert_close(color[0].into(), if x < 4 { 0.0 } else { expected }, 1e-5);
    }
}

#[test]
fn a_point_is_a_square_of_its_size_with_coordinates_from_its_top_left() {
    let mut canvas = Canvas::new([32; 2], 1, Format::RGBA32_FLOAT);
    // The second lies before the near plane.
    let centers = [corner([17.0, 15.0], 0.5), corner([4.0, 4.0], -0.01)];
    let shader = fragment("", "color = vec4(gl_PointCoord, gl_FrontFacing, 1);");
    canvas.draw_as(Topology::PointList, &centers, &vertex("", "gl_PointSize = 4.0;"), &shader);
    let result = canvas.run();
    assert_eq!(lit(&result), block(15..19, 13..17));
    for [x, y] in lit(&result) {
        let expected = [(x as f32 - 14.5) / 4.0, (y as f32 - 12.5) / 4.0, 1.0, 1.0];
        assert_eq!(colors(&result)[(32 * y + x) as usize], expected);
    }
    assert_eq!(["triangles", "quads_shaded"].map(|name| count(&result.stats, name)), [2.0, 9.0]);
}

#[test]
fn an_unfilled_triangle_shows_its_edges_or_vertices_unless_it_is_culled() {
    let draw = |fill, cull| {
        let mut canvas = Canvas::square(16);
        let shape = triangle([[2.5, 2.5], [10.5, 2.5], [2.5, 10.5]], 0.5);
        let raster = &mut canvas.draw(&[shape], &tinted()).raster;
        (raster.fill, raster.cull, raster.line_shape) = (fill, cull, LineShape::Bresenham);
        lit(&canvas.run())
    };
    assert_eq!(draw(Fill::Points, Some(Face::Front)), [[2, 2], [10, 2], [2, 10]]);
    let is_on_edge = |&[x, y]: &[u32; 2]| x == 2 || y == 2 || x + y == 12;
    let edges: Vec<_> = block(2..11, 2..11).into_iter().filter(is_on_edge).collect();
    assert_eq!(draw(Fill::Lines, None), edges);
    for (fill, cull) in
        [(Fill::Lines, Face::Back), (Fill::Points, Face::Both), (Fill::Solid, Face::Both)]
    {
        assert!(draw(fill, Some(cull)).is_empty());
    }
}

#[test]
fn clip_distances_cut_and_cull_distances_drop_whole_triangles() {
    let run = |body: &str| {
        let mut canvas = Canvas::new([16; 2], 1, Format::RGBA32_FLOAT);
        let shader =
            fragment("in float gl_ClipDistance[2];", "color = vec4(1, gl_ClipDistance[1], 0, 1);");
        let corners = rectangle([0.0; 2], [16.0; 2], 0.5);
        let body = format!(
            "gl_ClipDistance[0] = position.x; gl_ClipDistance[1] = 0.5 - position.y; {body}"
        );
        canvas.draw_as(Topology::TriangleList, corners.as_flattened(), &vertex("", &body), &shader);
        canvas.run()
    };
    let result = run("gl_CullDistance[0] = position.x;");
    assert_eq!(lit(&result), block(8..16, 0..12));
    assert_close(colors(&result)[16 * 3 + 9][1].into(), 0.5 - (3.5 / 8.0 - 1.0), 1e-5);
    let upper_right: Vec<_> = block(8..16, 0..12).into_iter().filter(|[x, y]| x >= y).collect();
    assert_eq!(lit(&run("gl_CullDistance[0] = position.x - position.y - 0.5;")), upper_right);
}

#[test]
fn one_negative_cull_distance_drops_no_vertex_of_an_unfilled_triangle() {
    let mut canvas = Canvas::square(16);
    let corners = triangle([[2.5, 2.5], [10.5, 2.5], [2.5, 10.5]], 0.5);
    let shader = vertex("", "gl_CullDistance[0] = position.x;");
    canvas.draw_as(Topology::TriangleList, &corners, &shader, &tinted()).raster.fill = Fill::Points;
    assert_eq!(lit(&canvas.run()).len(), 3);
}

/// The depths that a ramp from −0.5 to 1.5, 8 pixels long, leaves over a clear value of 1.
fn ramp(format: Format, change: impl FnOnce(&mut Draw)) -> Vec<f32> {
    let mut canvas = Canvas::new([8, 1], 1, Format::RGBA8).with_depth(format);
    let mut triangles = rectangle([0.0; 2], [8.0, 1.0], 0.0);
    triangles
        .as_flattened_mut()
        .iter_mut()
        .for_each(|corner| corner.at[2] = corner.at[0] / 4.0 - 0.5);
    let draw = canvas.draw(&triangles, &tinted());
    draw.depth = LESS;
    change(draw);
    canvas.frame.picture = Some(canvas.pass().depth_stencil.as_ref().unwrap().target);
    colors(&canvas.run()).iter().map(|color| color[0]).collect()
}

#[test]
fn depth_is_clipped_clamped_and_mapped_as_the_state_says() {
    let sixteenths = |change: fn(&mut Draw)| -> Vec<_> {
        ramp(Format::DEPTH32_FLOAT, change)
            .iter()
            .map(|depth| (depth * 16.0).round() as u8)
            .collect()
    };
    assert_eq!(sixteenths(|_| {}), [16, 16, 2, 6, 10, 14, 16, 16]);
    assert_eq!(
        sixteenths(|draw| draw.raster.z_from_minus_one = true),
        [5, 7, 9, 11, 13, 15, 16, 16]
    );
    assert_eq!(sixteenths(|draw| draw.raster.depth_clip = false), [0, 0, 2, 6, 10, 14, 16, 16]);
    let clamped = |draw: &mut Draw| {
        (draw.raster.depth_clip, draw.raster.depth_clamp) = (false, true);
        draw.viewport.depth_range = [0.75, 0.25];
    };
    assert_eq!(sixteenths(clamped), [12, 12, 11, 9, 7, 5, 4, 4]);
}

#[test]
fn a_depth_bias_adds_steps_of_the_format_and_the_slope_up_to_its_clamp() {
    let biased = |format, constant, slope, clamp| {
        let bias = Some(DepthBias { constant, slope, clamp });
        let depths =
            ramp(format, |draw| (draw.raster.depth_bias, draw.raster.depth_clip) = (bias, false));
        f64::from(depths[3]) - 0.375
    };
    // The ramp's greatest depth is 1.5, where floats are 2⁻²³ apart.
    assert_close(
        biased(Format::DEPTH32_FLOAT, 4096.0, 0.0, 0.0),
        4096.0 / f64::from(1 << 23),
        1e-4,
    );
    assert_close(
        biased(format(Layout::Depth16, Numeric::Unorm), -1000.0, 0.0, 0.0),
        -2000.0 / 65535.0,
        1e-3,
    );
    assert_close(biased(Format::DEPTH32_FLOAT, 0.0, 0.5, -0.01), 0.125, 1e-6);
    assert_close(biased(Format::DEPTH32_FLOAT, 0.0, 0.5, 0.01), 0.01, 1e-5);
}

#[test]
fn strips_and_fans_join_their_vertices_with_one_winding() {
    let [a, b, c, d] = [[0.0, 0.0], [0.0, 8.0], [8.0, 0.0], [8.0, 8.0]];
    for (topology, points) in [
        (Topology::TriangleStrip, [[a, b, c], [d; 3]]),
        (Topology::TriangleFan, [[a, b, d], [c; 3]]),
    ] {
        let mut canvas = Canvas::square(8);
        let draw = canvas.draw(&points.map(|points| triangle(points, 0.5)), &tinted());
        (draw.geometry.topology, draw.geometry.vertex_count, draw.raster.cull) =
            (topology, 4, Some(Face::Back));
        let stats = canvas.run().stats;
        assert_eq!(
            ["triangles", "fragments_shaded", "pixels_touched"].map(|name| count(&stats, name)),
            [2.0, 64.0, 64.0]
        );
    }
}

#[test]
fn a_clip_distance_that_no_fragment_reads_costs_the_cores_nothing() {
    let setup_cycles = |declarations: &str, body: &str| {
        let mut canvas = Canvas::square(32);
        canvas.draw_as(
            Topology::TriangleList,
            &layer(0.5),
            &vertex(declarations, body),
            &fragment("", "color = vec4(1);"),
        );
        count(&canvas.run_on("h100", &[]).stats, "attribute_setup.busy_cycles")
    };
    assert_eq!(setup_cycles("", ""), setup_cycles("", "gl_ClipDistance[0] = 2.0 + gl_Position.z;"));
}
