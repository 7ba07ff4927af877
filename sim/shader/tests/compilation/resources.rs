//! Buffers and textures.

use std::collections::BTreeSet;
use std::sync::Arc;

use fragsim_shader::Texture;
use fragsim_shader::ir::*;
use fragsim_trace::{Filter, Format, Image, Sampler};

use crate::harness::*;

/// A machine whose buffer holds each word's byte offset, as a float.
fn with_offsets(source: BufferSource) -> Machine {
    let mut machine = Machine::new();
    machine.buffers.insert(source, (0..128).map(|word| (4.0 * word as f32).to_bits()).collect());
    machine
}

#[test]
fn members_lie_where_std140_puts_them() {
    let program = fragment(
        "struct Light { vec3 at; float power[2]; };
         layout(binding = 2) uniform Block {
             float first; mat2x3 columns; layout(row_major) mat2x3 rows; Light lights[3]; float unread;
         } blocks[2];
         void main() {
             mat2x3 copy = blocks[1].rows;
             color = vec4(blocks[1].columns[1].z, copy[1].z, blocks[1].rows[u.x & 1][u.y % 3],
                          blocks[1].lights[u.z % 3].power[1]);
         }",
    );
    assert_eq!((&*program.buffers[0].name, program.buffers[0].needed_bytes), ("Block", 228));
    with_offsets(BufferSource::Uniform(slot(2, 1))).check_color(&program, |_, u| {
        [40, 84, 48 + 4 * (u[0] & 1) + 16 * (u[1] % 3), 128 + 48 * (u[2] % 3)].map(|at| at as f32)
    });
}

#[test]
fn a_block_read_as_words_costs_what_its_members_would() {
    let direct = fragment(
        "layout(binding = 0) buffer Block { vec4 first; mat3 all[4]; };
         void main() { color.xyz = all[u.x & 3][0]; }",
    );
    let as_zink_does = fragment(
        "layout(binding = 0) buffer Block { uint all[52]; };
         void main() {
             uint at = (u.x & 3) * 48 + 16;
             color.xyz = uintBitsToFloat(uvec3(all[at >> 2], all[(at + 4) >> 2], all[(at >> 2) + 2]));
         }",
    );
    assert_eq!(as_zink_does.instructions().count(), direct.instructions().count());
    let mut machine = with_offsets(BufferSource::Storage(slot(0, 0)));
    let start = |u: [u32; 4]| (16 + 48 * (u[0] & 3)) as f32;
    machine.check_color(&as_zink_does, |_, u| [start(u), start(u) + 4.0, start(u) + 8.0, 0.0]);
    let unaligned = fragment(
        "layout(binding = 0) buffer Block { float all[]; }; void main() { color.x = all[(u.x & 63) * 6 >> 2]; }",
    );
    machine.check_color(&unaligned, |_, u| [(((u[0] & 63) * 6) & !3) as f32, 0.0, 0.0, 0.0]);
}

#[test]
fn fixed_words_are_operands_and_only_live_ones_are_needed() {
    let program = fragment(
        "layout(push_constant) uniform Block { vec4 k[4]; };
         void main() { vec4 dead = k[3]; for (int i = 0; i < 2; i++) color.x += k[i].y; }",
    );
    assert_eq!((program.uniforms.len(), program.buffers[0].needed_bytes), (2, 24));
    assert_eq!(program.instructions().count(), 1);
    with_offsets(BufferSource::PushConstants).check_color(&program, |_, _| [24.0, 0.0, 0.0, 0.0]);
}

#[test]
fn storage_buffers_have_lengths_stores_and_atomics() {
    let program = fragment(
        "layout(binding = 0) buffer Block { uint count; int least; uint most, flag; uvec2 items[]; };
         void main() {
             uint ticket = atomicAdd(count, 1);
             atomicMin(least, int(u.x));
             atomicMax(most, u.x);
             atomicCompSwap(flag, 0, 5);
             uint before = items[ticket].y;
             items[ticket].y = u.y;
             words = uvec4(items.length(), before, items[ticket].y, 0);
         }",
    );
    let (mut machine, source) = (Machine::new(), BufferSource::Storage(slot(0, 0)));
    machine.buffers.insert(source, vec![0; 4 + 2 * 300]);
    machine.check_words(&program, |_, u| [300, 0, u[1], 0]);
    let all = || machine.lanes.iter().map(|lane| lane.1[0]);
    let least = all().min_by_key(|bits| bits.cast_signed()).unwrap();
    assert_eq!(machine.buffers[&source][..4], [LANES as u32, least, all().max().unwrap(), 5]);
    assert_eq!(program.buffers[0].needed_bytes, 16);
}

/// Binds an 8×8 texture with two levels, whose texels hold their x, y, layer and level.
fn with_ramp(layers: u32) -> Machine {
    let (format, mut bytes) = (Format::RGBA16_FLOAT, Vec::new());
    for (level, size) in [8, 4].into_iter().enumerate() {
        for texel in 0..layers * size * size {
            let channels = [texel % size, texel / size % size, texel / size / size, level as u32];
            bytes
                .extend(channels.iter().flat_map(|&x| half::f16::from_f32(x as f32).to_le_bytes()));
        }
    }
    let image = Image {
        format,
        size: [8, 8, 1],
        layers,
        levels: 2,
        samples: 1,
        bytes: Some(Arc::new(bytes)),
    };
    let sampler =
        Sampler { magnify: Filter::Nearest, minify: Filter::Nearest, ..Sampler::default() };
    let mut machine = Machine::new();
    machine.textures.insert(slot(0, 0), (Arc::new(Texture::new(&image, 0)), sampler));
    machine
}

#[test]
fn fetches_read_the_texels_that_they_name() {
    type Case = (&'static str, fn(f32, f32) -> [f32; 4]);
    let cases: [Case; 11] = [
        ("textureLod(t, at, 0)", |x, y| [x, y, 0.0, 0.0]),
        ("textureLod(t, at * 2, 1)", |x, y| [x, y, 0.0, 1.0]),
        ("texture(t, at * 2, 20.0)", |x, y| [x, y, 0.0, 1.0]),
        ("textureGrad(t, at * 2, vec2(0), vec2(0, 0.25))", |x, y| [x, y, 0.0, 1.0]),
        ("textureProjLodOffset(t, vec4(at * 4, 9, 4), 0, ivec2(1, 2))", |x, y| {
            [x + 1.0, y + 2.0, 0.0, 0.0]
        }),
        ("texelFetchOffset(t, texel, 0, ivec2(2, 1))", |x, y| [x + 2.0, y + 1.0, 0.0, 0.0]),
        ("textureGather(t, at + 0.05, 1)", |_, y| [y + 1.0, y + 1.0, y, y]),
        ("textureGatherOffset(t, at + 0.05, texel)", |x, _| {
            [0.0, 1.0, 1.0, 0.0].map(|d| 2.0 * x + d)
        }),
        (
            "textureGatherOffsets(t, at + 0.05, ivec2[](ivec2(3), ivec2(0), ivec2(2), ivec2(1)))",
            |x, _| [x + 3.0, x, x + 2.0, x + 1.0],
        ),
        ("vec4(textureSize(t, 1), textureQueryLevels(t), 0)", |_, _| [4.0, 4.0, 2.0, 0.0]),
        ("level_zero(t, at)", |x, y| [x, y, 0.0, 0.0]),
    ];
    for (expression, expected) in cases {
        let program = fragment(&format!(
            "layout(binding = 0) uniform sampler2D t;
             vec4 level_zero(sampler2D given, vec2 at) {{ return textureLod(given, at, 0); }}
             void main() {{ ivec2 texel = ivec2(u.xy & 3); vec2 at = (texel + 0.5) / 8; color = {expression}; }}"
        ));
        with_ramp(1).check_color(&program, |_, u| expected((u[0] & 3) as f32, (u[1] & 3) as f32));
    }
    let program = fragment(
        "layout(binding = 0) uniform sampler2DArray t;
         void main() { color = vec4(textureLod(t, vec3(0.2, 0.7, u.x % 3), 0).xyz, textureSize(t, 0).z); }",
    );
    with_ramp(3).check_color(&program, |_, u| [1.0, 5.0, (u[0] % 3) as f32, 3.0]);
}

#[test]
fn each_lane_reads_the_texture_that_it_picks_at_its_quads_level() {
    let program = fragment(
        "layout(binding = 0) uniform sampler2D t[6];
         void main() { color = texture(t[u.x % 6], v.xy); }",
    );
    // Each texel holds its texture's element and its level. Element 3 is not bound.
    let mut machine = Machine::new();
    for element in [0, 1, 2, 4, 5] {
        let mut image = Image { levels: 3, ..Image::target(Format::RG8, [4 << element; 2], 1) };
        let level = |level| [element as u8, level as u8].repeat(image.layer_bytes(level) / 2);
        image.bytes = Some(Arc::new((0..3).flat_map(level).collect()));
        let texture = Arc::new(Texture::new(&image, u64::from(element) << 20));
        machine.textures.insert(slot(0, element), (texture, Sampler::default()));
    }
    for (lane, (v, _)) in machine.lanes.iter_mut().enumerate() {
        *v = [(lane % 2) as f32 / 16.0, 0.0, 0.0, 0.0];
    }
    machine.check_color(&program, |_, u| match u[0] % 6 {
        3 => [0.0; 4],
        element => {
            [element as f32 / 255.0, element.saturating_sub(2).min(2) as f32 / 255.0, 0.0, 1.0]
        }
    });
    let record = &machine.records[0];
    for (footprint, lanes) in record.footprints.iter().zip(machine.lanes.chunks(32)) {
        let picked = |lanes: &[([f32; 4], [u32; 4])]| -> BTreeSet<_> {
            lanes.iter().map(|lane| lane.1[0] % 6).collect()
        };
        let lines = &record.lines[footprint.lines.start as usize..footprint.lines.end as usize];
        let touched: BTreeSet<_> = lines.iter().map(|line| line >> (20 - 7)).collect();
        assert_eq!(touched, &picked(lanes) - &[3].into());
        let passes: usize = lanes.chunks(4).map(|quad| picked(quad).len()).sum();
        assert_eq!((footprint.quads, footprint.quad_passes), (8, passes as u16));
    }
}

#[test]
fn each_lane_uses_the_buffer_that_it_picks() {
    let program = fragment(
        "layout(binding = 0) uniform Fixed { uvec4 k[2]; } fixeds[2];
         layout(binding = 1) buffer Counts { uint count; uint rest[]; } counts[2];
         void main() {
             atomicAdd(counts[u.x & 1].count, 1);
             words = uvec4(fixeds[u.x % 3].k[1].y, fixeds[u.x & 1].k[u.y & 1].x, counts[u.x & 1].rest.length(), 0);
         }",
    );
    let mut machine = Machine::new();
    for element in 0..2 {
        let words = (0..8).map(|word| 100 * (element + 1) + word).collect();
        machine.buffers.insert(BufferSource::Uniform(slot(0, element)), words);
        machine
            .buffers
            .insert(BufferSource::Storage(slot(1, element)), vec![0; 3 + element as usize]);
    }
    machine.check_words(&program, |_, u| {
        [
            [105, 205, 0][u[0] as usize % 3],
            100 + 100 * (u[0] & 1) + 4 * (u[1] & 1),
            2 + (u[0] & 1),
            0,
        ]
    });
    let odd = machine.lanes.iter().filter(|lane| lane.1[0] & 1 == 1).count() as u32;
    let counts = [0, 1].map(|element| machine.buffers[&BufferSource::Storage(slot(1, element))][0]);
    assert_eq!(counts, [LANES as u32 - odd, odd]);
}

#[test]
fn a_shadow_fetch_takes_its_layer_then_its_reference() {
    let program = fragment(
        "layout(binding = 1) uniform texture2DArray images[3];
         layout(binding = 4) uniform samplerShadow compare;
         void main() { color.x = texture(sampler2DArrayShadow(images[2], compare), vec4(1, 2, 3, 4)); }",
    );
    let texture = &program.textures[0];
    assert_eq!(
        (texture.image, texture.sampler, texture.arrayed),
        (slot(1, 2), Some(slot(4, 0)), true)
    );
    let fetch = &program.blocks[0].instructions[0];
    assert!(matches!(
        fetch.op,
        Op::Texture(Fetch { shadow: true, channels: 1, level: Level::Implicit, .. })
    ));
    assert_eq!(fetch.arguments, [1f32, 2.0, 3.0, 4.0].map(|x| Operand::Constant(x.to_bits())));
}

#[test]
fn no_element_of_an_open_array_is_needed() {
    let program = fragment(
        "layout(binding = 0) buffer B { float head; float rest[]; };
        void main() { color.y = head; for (int i = 0; i < 8; i++) if (i < rest.length()) color.x += rest[i]; }",
    );
    assert_eq!(program.buffers[0].needed_bytes, 4);
}
