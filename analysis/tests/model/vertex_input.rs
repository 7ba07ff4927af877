//! What a vertex shader is given, and how its vertices join.

use crate::support::*;
use fragsim_trace::*;

/// Draws one point for each vertex, with instances in rows, and returns what `value` was at each.
fn seen(value: &str, declarations: &str, change: impl FnOnce(&mut Canvas)) -> Vec<[f32; 4]> {
    let mut canvas = Canvas::new([4; 2], 1, Format::RGBA32_FLOAT);
    let vertex = format!(
        "#extension GL_ARB_shader_draw_parameters : require
        layout(location = 0) flat out uvec4 bits; {declarations}
        void main() {{
            vec2 pixel = vec2(gl_VertexIndex - gl_BaseVertexARB, gl_InstanceIndex - gl_BaseInstanceARB);
            gl_Position = vec4((pixel + 0.5) / 2.0 - 1.0, 0, 1); bits = {value};
        }}"
    );
    let fragment = "layout(location = 0) flat in uvec4 bits; layout(location = 0) out vec4 color;
        void main() { color = uintBitsToFloat(bits); }";
    let geometry = &mut canvas.draw_as(Topology::PointList, &[], &vertex, fragment).geometry;
    (geometry.vertex_count, geometry.instance_count) = (4, 4);
    geometry.attributes.clear();
    change(&mut canvas);
    colors(&canvas.run())
}

fn fetched(format: Format, bytes: Vec<u8>, stride_bytes: usize, step: Step) -> Vec<[f32; 4]> {
    seen("given", "layout(location = 3) in uvec4 given;", |canvas| {
        let range = canvas.frame.add_bytes(bytes);
        let geometry = &mut canvas.pass().draws[0].geometry;
        geometry.attributes.push(Attribute { location: 3, range, stride_bytes, format, step });
        geometry.first_instance = 1;
    })
}

#[test]
fn every_format_is_fetched_as_the_codec_reads_it_and_zeros_lie_past_the_range() {
    for format in Format::all().filter(|format| format.is_color() && !format.is_compressed()) {
        let bytes: Vec<_> =
            (0..3 * 17 + format.bytes() - 1).map(|at| (at * 37 % 59) as u8).collect();
        let expected = [0, 17, 34].map(|at| format.decode(&bytes[at..]));
        let found = fetched(format, bytes, 17, Step::Vertex);
        let bits = |colors: &[[f32; 4]]| bytemuck::cast_slice::<_, u32>(colors).to_vec();
        assert_eq!((bits(&found[..3]), found[3]), (bits(&expected), [0.0; 4]), "{format:?}");
    }
}

#[test]
fn attributes_step_by_vertex_by_divisor_or_not_at_all() {
    let first_column = |stride_bytes, step| -> Vec<_> {
        let bytes = (0..8u8).flat_map(|at| f32::from(10 + at).to_le_bytes()).collect();
        fetched(Format::R32_FLOAT, bytes, stride_bytes, step)
            .iter()
            .skip(1)
            .step_by(4)
            .map(|color| color[0])
            .collect()
    };
    assert_eq!(first_column(4, Step::Vertex), [11.0; 4]);
    assert_eq!(first_column(0, Step::Vertex), [10.0; 4]);
    assert_eq!(first_column(4, Step::Instances(1)), [11.0, 12.0, 13.0, 14.0]);
    assert_eq!(first_column(4, Step::Instances(3)), [11.0, 11.0, 11.0, 12.0]);
    assert_eq!(first_column(4, Step::Instances(0)), [11.0; 4]);
}

#[test]
fn a_shader_sees_its_draws_parameters_and_zeros_where_a_recording_feeds_it_nothing() {
    let value =
        "floatBitsToUint(vec4(gl_BaseVertexARB, gl_BaseInstanceARB, gl_DrawIDARB, unfed.w))";
    let found = seen(value, "layout(location = 5) in vec4 unfed;", |canvas| {
        canvas.frame.recorded = true;
        let geometry = &mut canvas.pass().draws[0].geometry;
        (geometry.vertex_offset, geometry.first_instance, geometry.draw_id) = (5, 6, 7);
    });
    assert_eq!(found, [[5.0, 6.0, 7.0, 0.0]; 16]);
}

/// For each primitive that faces front, in order: its ID and its provoking vertex.
fn provoking(topology: Topology, indices: &[u8], bytes_each: usize, last: bool) -> Vec<[u32; 2]> {
    let mut canvas = Canvas::square(16);
    let log = canvas.frame.add_bytes(vec![0xff; 64]);
    let widened = indices.iter().flat_map(|&index| {
        i32::from(index.cast_signed()).to_le_bytes().into_iter().take(bytes_each)
    });
    let range = canvas.frame.add_bytes(widened.collect());
    let points = [[1.0, 1.0], [1.0, 9.0], [6.0, 1.0], [6.0, 9.0], [12.0, 1.0], [12.0, 9.0]];
    let vertex = vertex("layout(location = 1) flat out int number;", "number = gl_VertexIndex;");
    let fragment = fragment(
        "layout(location = 1) flat in int number; layout(binding = 0) buffer L { int log[]; };",
        "log[gl_PrimitiveID] = number;",
    );
    let draw =
        canvas.draw_as(topology, &points.map(|point| corner(point, 0.5)), &vertex, &fragment);
    draw.geometry.indices = Some(Indices { range, bytes_each, restart: true });
    (draw.geometry.vertex_count, draw.geometry.instance_count) = (indices.len() as u32, 2);
    (draw.raster.last_vertex_provokes, draw.raster.cull) = (last, Some(Face::Back));
    draw.bindings = vec![binding(0, Resource::Buffer(log))];
    let result = canvas.run();
    let numbers = result.buffers[0].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    let found: Vec<_> =
        (0..).zip(numbers).filter(|&(_, number)| number != u32::MAX).map(Into::into).collect();
    assert_eq!(count(&result.stats, "triangles"), 2.0 * found.len() as f64);
    found
}

#[test]
fn a_restart_begins_a_new_run_and_either_end_may_provoke() {
    const R: u8 = 0xff;
    for (topology, indices, first, last) in [
        (
            Topology::TriangleStrip,
            &[R, 0, 1, 2, R, R, 0, R, 2, 3, 4, 5, R][..],
            &[0, 2, 3][..],
            &[2, 4, 5][..],
        ),
        (Topology::TriangleFan, &[0, 1, 3, 2, R, 2, 3, 4], &[1, 3, 3], &[3, 2, 4]),
        (Topology::TriangleList, &[0, 1, R, 0, 1, 2, 2, 3, 4, 5], &[0, 2], &[2, 4]),
        (Topology::LineStrip, &[0, 1, 2, R, 4, 5], &[0, 1, 4], &[1, 2, 5]),
        (Topology::LineList, &[0, 1, 2, R, 4, 5], &[0, 4], &[1, 5]),
        (Topology::PointList, &[R, R], &[], &[]),
    ] {
        for (bytes_each, is_last, expected) in
            [(1, false, first), (2, true, last), (4, false, first)]
        {
            let expected: Vec<_> = (0..).zip(expected).map(|(id, &vertex)| [id, vertex]).collect();
            assert_eq!(provoking(topology, indices, bytes_each, is_last), expected, "{topology:?}");
        }
    }
}

#[test]
fn every_line_of_an_interleaved_vertex_is_fetched() {
    let mut canvas = Canvas::square(4);
    let all = canvas.frame.add_bytes(vec![0; 30 * 64]);
    let corners = [corner([0.0; 2], 0.5); 30];
    let draw = canvas.draw_as(Topology::PointList, &corners, &vertex("", ""), &tinted());
    for (attribute, offset) in draw.geometry.attributes.iter_mut().zip([48, 0]) {
        let range = BufferRange { offset, length: all.length - offset, ..all };
        (attribute.range, attribute.stride_bytes) = (range, 64);
    }
    let stats = canvas.run_on("simd32", &["l2.line_bytes=32"]).stats;
    assert_eq!(count(&stats, "dram.vertex_bytes"), 30.0 * 64.0);
}
