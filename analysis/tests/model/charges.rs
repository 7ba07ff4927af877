//! Work that is easily charged twice, or never.

use crate::support::*;
use fragsim_trace::*;

fn counts<const N: usize>(canvas: &Canvas, settings: &[&str], names: [&str; N]) -> [f64; N] {
    let stats = canvas.run_on("simd32", settings).stats;
    names.map(|name| count(&stats, name))
}

/// Each pixel of a 64-pixel square has a cache line of `words` to itself, at `own`.
fn with_a_line_each(triangles: &[Triangle], body: &str) -> Canvas {
    let mut canvas = Canvas::square(64);
    let buffer = Resource::Buffer(canvas.frame.add_bytes(vec![0; 64 * 64 * 256]));
    let body = format!("int own = 64 * (64 * int(gl_FragCoord.y) + int(gl_FragCoord.x)); {body}");
    let shader = fragment("layout(binding = 0) buffer B { float words[]; };", &body);
    canvas.draw(triangles, &shader).bindings = vec![binding(0, buffer)];
    canvas
}

#[test]
fn a_pass_waits_for_its_stores() {
    let canvas = with_a_line_each(&[layer(0.5)], "words[own] = 1;");
    let [cycles, busy] = counts(&canvas, &["l2.bytes_per_cycle=1"], ["cycles", "l2.busy_cycles"]);
    assert_close(cycles, busy, 0.01);
}

#[test]
fn helpers_that_never_start_read_nothing() {
    let pixels =
        (0..32).flat_map(|at| rectangle([2.0 * at as f32; 2], [2.0 * at as f32 + 1.0; 2], 0.5));
    let canvas = with_a_line_each(&Vec::from_iter(pixels), "color = vec4(words[own]);");
    for (policy, lines) in [("RunToEnd", 128.0), ("OnlyWhereNeeded", 32.0), ("RetireEarly", 32.0)] {
        let setting = format!("reconvergence.helpers={policy}");
        assert_eq!(counts(&canvas, &[&setting], ["texture.cache_lookups"]), [lines]);
    }
}

#[test]
fn vertices_take_the_time_of_their_own_paths() {
    let run = |busy_vertices: u32| {
        let mut canvas = Canvas::square(8);
        let body = format!(
            "if (gl_VertexIndex < {busy_vertices}) for (int i = 0; i < 5000; i++) tint = tint * given + 1;"
        );
        let corners = triangle([[0.0; 2], [2.0, 0.0], [0.0, 2.0]], 0.5).repeat(160);
        canvas.draw_as(Topology::TriangleList, &corners, &vertex("", &body), &tinted());
        counts(&canvas, &["core.count=1"], ["core.vertex_cycles", "cycles", "geometry.batches"])
    };
    let ([one, ..], [all, cycles, batches]) = (run(1), run(480));
    assert!(cycles > all, "{cycles} for {all}");
    assert_close(one * batches, all, 0.02);
}

#[test]
fn the_packer_takes_a_primitives_quads_from_the_merger_as_one() {
    let mut canvas = Canvas::square(16);
    canvas.draw(&[triangle([[0.0; 2], [16.0, 0.0], [0.0, 15.0]], 0.5)], &tinted());
    let [plain, merged] = ["merger.enabled=false", "merger.enabled=true"]
        .map(|setting| counts(&canvas, &[setting], ["packer.busy_cycles"]));
    assert_eq!(plain, merged);
}

#[test]
fn a_bin_reads_both_lines_of_a_record_that_straddles_them() {
    let mut canvas = Canvas::new([32, 16], 1, Format::RGBA8);
    let left = triangle([[0.0; 2], [8.0, 0.0], [0.0, 8.0]], 0.5);
    let right = triangle([[16.0, 0.0], [24.0, 0.0], [16.0, 8.0]], 0.5);
    canvas.draw(&[left, right], &tinted());
    let settings = [
        "binner=(enabled: true, bin_width: 16, bin_height: 16, triangle_bytes: 0)",
        "l2.line_bytes=128",
    ];
    // Each bin has a line of list. Three vertices take 96 bytes, so the second record is in two lines.
    assert_eq!(counts(&canvas, &settings, ["binner.parameter_read_bytes"]), [5.0 * 128.0]);
}
