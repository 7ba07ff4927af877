//! Partitions, the tile scheduler, hazards by tile, and passes and frames on one graph.

use crate::support::*;
use fragsim_sim::{CompiledFrame, Gpu, Options};
use fragsim_trace::*;

const TILER: &str = "binner=(enabled: true, bin_width: 16, bin_height: 16)";

#[test]
fn partitions_share_the_fill_of_a_screen_in_any_pattern() {
    let mut canvas = Canvas::square(256);
    canvas.pass().depth_stencil = None;
    canvas.draw(&[layer(0.5); 8], &tinted());
    let slow = ["rop.blocks_per_cycle=0.25", "core.count=8"];
    let alone = count(&canvas.run_on("simd32", &slow).stats, "cycles");
    for sharing in [
        &["partition.pattern=Diagonal"][..],
        &["partition.pattern=Checkerboard", "partition.tile_side=16"],
        &["partition.pattern=Stripes", "partition.tile_side=64"],
        &[TILER, "binner.bins_in_flight=2", "binner.traversal=Hilbert"],
        &[TILER, "binner.assignment=Fixed"],
    ] {
        let settings = [&slow, sharing, &["partition.cores=2"]].concat();
        assert_close(count(&canvas.run_on("simd32", &settings).stats, "cycles"), alone / 4.0, 0.03);
    }
}

#[test]
fn the_first_free_partition_takes_over_where_fixed_ones_would_idle() {
    let mut canvas = Canvas::square(128);
    // Under `Stripes`, one partition of two owns every row of bins that has any work.
    let rows = (0..4).flat_map(|row| {
        rectangle([0.0, 32.0 * row as f32], [128.0, 32.0 * row as f32 + 16.0], 0.5)
    });
    canvas.draw(&Vec::from_iter(rows).repeat(8), &tinted());
    let [fixed, free] = ["Fixed", "FirstFree"].map(|assignment| {
        let assignment = format!("binner.assignment={assignment}");
        let shape = [TILER, "binner.bins_in_flight=2", "partition=(cores: 2, pattern: Stripes)"];
        let settings = [&shape[..], &["rop.blocks_per_cycle=0.1", &assignment]].concat();
        count(&canvas.run_on("simd32", &settings).stats, "cycles")
    });
    assert_close(fixed / free, 2.0, 0.05);
}

#[test]
fn an_early_test_waits_only_for_its_own_pixels_and_other_tiles_pass_it() {
    let slow = fragment(
        "",
        "color = tint; for (int i = 0; i < 3000; i++) color = sin(color); if (color.r > 2.0) discard;",
    );
    let run = |first_wall: f32, waiting_quads: u32| {
        let mut canvas = Canvas::square(256);
        canvas.draw(&rectangle([0.0; 2], [2.0; 2], 0.25), &slow).depth = LESS;
        let walls =
            [rectangle([first_wall; 2], [16.0; 2], 0.5), rectangle([16.0, 0.0], [256.0; 2], 0.5)];
        // With no shader, they need no room in the reorder buffer.
        let draw = canvas.draw(&walls.concat(), &tinted());
        (draw.depth, draw.fragment_shader) = (LESS, None);
        let waiting = format!("early_depth.waiting_quads={waiting_quads}");
        let stats = canvas.run_on("simd32", &[&waiting, "early_depth.blocks_per_cycle=0.5"]).stats;
        ["cycles", "early_depth.quads_waited", "early_depth.busy_cycles"]
            .map(|name| count(&stats, name))
    };
    let ([blocking, _, testing], [passing, waited, _]) = (run(0.0, 0), run(0.0, 1024));
    assert_close(blocking - passing, testing, 0.05);
    assert!(waited > 0.0);
    assert_eq!(run(8.0, 1024)[1], 0.0, "the same tile, but other pixels");
}

/// A pass of much shading, then one of much geometry, which samples the first where it is told to.
fn two_passes(in_vertex_shader: bool) -> Canvas {
    let mut canvas = Canvas::square(64);
    canvas.draw(
        &[layer(0.5)],
        &fragment("", "color = tint; for (int i = 0; i < 300; i++) color = sin(color);"),
    );
    let first = canvas.pass().clone();
    let other = canvas.frame.add_image(Image::target(Format::RGBA8, [64; 2], 1)).into();
    canvas.resume(&first).colors[0].target = other;
    let (sampler, fetch) =
        ("layout(binding = 0) uniform sampler2D image;", "textureLod(image, vec2(0.5), 0.0)");
    let (vertex, fragment) = match in_vertex_shader {
        true => (vertex(sampler, &format!("tint = {fetch};")), tinted()),
        false => (vertex("", ""), fragment(sampler, &format!("color = {fetch};"))),
    };
    let mut corners = triangle([[0.0; 2], [0.1, 0.0], [0.0, 0.1]], 0.5).repeat(4000);
    corners.extend(layer(0.5));
    let drawn = Resource::Texture(first.colors[0].target.image.into(), Sampler::default());
    canvas.draw_as(Topology::TriangleList, &corners, &vertex, &fragment).bindings =
        vec![binding(0, drawn)];
    canvas.frame.picture = Some(other);
    canvas
}

#[test]
fn a_pass_is_binned_while_the_one_before_is_drawn_unless_its_vertices_read_that() {
    let [overlapping, waiting] = [false, true].map(|in_vertex_shader| {
        let canvas = two_passes(in_vertex_shader);
        let result = canvas.run_on("simd32", &[TILER]);
        assert!(rgba8(&result) == rgba8(&canvas.run()) && rgba8(&result)[0] > 0);
        result
    });
    let of_second = |result: &fragsim_sim::FrameResult, name| count(&result.passes[1].stats, name);
    assert_eq!(count(&waiting.stats, "phase.both_cycles"), 0.0);
    assert!(
        of_second(&waiting, "phase.geometry_only_cycles")
            > of_second(&waiting, "setup.busy_cycles")
    );
    assert!(
        count(&overlapping.stats, "phase.both_cycles")
            > of_second(&overlapping, "setup.busy_cycles")
    );
    assert_eq!(of_second(&overlapping, "phase.geometry_only_cycles"), 0.0);
}

#[test]
fn a_tiler_stores_a_pass_that_only_clears() {
    let stats = Canvas::square(64).run_on("mali-g77", &[]).stats;
    assert_eq!(count(&stats, "tile_memory.color_stored_bytes"), 64.0 * 64.0 * 4.0);
}

#[test]
fn vertex_warps_hide_each_others_latency_as_far_as_slots_allow() {
    let mut canvas = Canvas::square(8);
    let corners = triangle([[0.0; 2], [0.1, 0.0], [0.0, 0.1]], 0.5).repeat(640);
    let chain = vertex("", "for (int i = 0; i < 500; i++) gl_Position.z = sin(gl_Position.z);");
    canvas.draw_as(Topology::TriangleList, &corners, &chain, &tinted());
    let [one, four] = [128, 512].map(|lanes| {
        let slots = format!("core.max_resident_lanes={lanes}");
        count(
            &canvas
                .run_on("simd32", &["core.count=1", "core.special.latency_cycles=100", &slots])
                .stats,
            "cycles",
        )
    });
    assert_close(one / four, 4.0, 0.05);
}

#[test]
fn each_stall_is_charged_to_its_cause() {
    let fetches = "color = tint; for (int i = 0; i < 8; i++) color = texture(image, color.xy * 0.3 + gl_FragCoord.xy / 64.0);";
    let hits = "color = tint; for (int i = 0; i < 16; i++) color = textureLod(image, color.xy / 99.0, 0.0);";
    let uneven = "color = tint; if (gl_FragCoord.x + gl_FragCoord.y < 2.0) for (int i = 0; i < 5000; i++) color = sin(color);";
    let sines = "color = gl_FragCoord; for (int i = 0; i < 30; i++) color = sin(color);";
    for (cause, body, setting) in [
        ("texture", hits, "texture.latency_cycles=20000"),
        ("memory", fetches, "dram.latency_cycles=20000"),
        ("dependency", sines, "core.special.latency_cycles=5000"),
        ("pipe", sines, "core.special.lanes=2"),
        ("reorder", uneven, "core.reorder.capacity=256"),
    ] {
        let mut canvas = Canvas::square(64);
        let texture = canvas.texture(64, |_, x, y| [(x * y) as u8; 4]).into();
        let draw = canvas
            .draw(&[layer(0.5)], &fragment("layout(binding = 0) uniform sampler2D image;", body));
        draw.bindings = vec![binding(0, Resource::Texture(texture, Sampler::default()))];
        let stats = canvas.run_on("simd32", &[setting]).stats;
        let share = count(&stats, &format!("core.stalled_{cause}_cycles"))
            / count(&stats, "core.stalled_cycles");
        assert!(share > 0.75, "{cause} has {share} of the stalls");
    }
}

#[test]
fn one_graph_runs_frame_after_frame() {
    let canvas = two_passes(false);
    for preset in ["h100", "amd-rdna", "mali-g77"] {
        let (config, alone) = (config(preset, &[]), canvas.run_on(preset, &[]));
        let compiled = CompiledFrame::new(&canvas.frame, &config).unwrap();
        let mut gpu = Gpu::new(&config, &Options::default()).unwrap();
        for _ in 0..3 {
            let result = gpu.run_frame(&compiled).unwrap();
            check_sums(&result);
            assert!(rgba8(&result) == rgba8(&alone));
            assert_eq!(count(&result.stats, "lane_slots"), count(&alone.stats, "lane_slots"));
            // Only whose turn it is carries over.
            assert_close(count(&result.stats, "cycles"), count(&alone.stats, "cycles"), 0.02);
        }
    }
}
