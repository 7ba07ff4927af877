//! A damaged module gives an error or a well-formed program.

use fragsim_shader::*;
use fragsim_trace::Shader;

use crate::harness::*;
use crate::random;

const VARIED: &str = "
    layout(binding = 0) uniform sampler2D t[2];
    layout(binding = 1) uniform Block { layout(row_major) mat3 m; vec4 k[3]; };
    layout(binding = 2) buffer Storage { uint count; float items[]; };
    layout(constant_id = 0) const int size = 11;
    struct Pair { vec2 a; float b[size + 1]; };
    vec4 look(sampler2D image, inout Pair p) { p.b[u.x] = modf(v.x, p.a.x); return textureProj(image, v); }
    void main() {
        Pair p;
        for (int i = 0; i < 2; i++) color += look(t[i], p) * k[u.y];
        color.xyz += refract(inverse(m) * v.xyz, cross(v.xyz, m[u.z]), p.b[u.w]) * transpose(m * m);
        if (v.x < 0 && textureGather(t[0], interpolateAtOffset(v.xy, v.zw)).x < 0) discard;
        items[atomicAdd(count, items.length())] = unpackHalf2x16(u.x).y + textureSize(t[1], 0).x;
    }";

const IMAGES_AND_LANES: &str = "
    #extension GL_KHR_shader_subgroup_arithmetic : require
    #extension GL_KHR_shader_subgroup_ballot : require
    #extension GL_KHR_shader_subgroup_clustered : require
    #extension GL_KHR_shader_subgroup_quad : require
    layout(binding = 0) uniform sampler2D t[8];
    layout(binding = 1, r32ui) uniform uimageCubeArray counts;
    layout(binding = 2, rgba8) uniform imageBuffer texels;
    layout(binding = 3, input_attachment_index = 0) uniform subpassInputMS earlier;
    layout(binding = 4) buffer Storage { uint word; } blocks[3];
    void main() {
        color = textureGatherOffset(t[u.x], v.xy, ivec2(u.zw)) + subpassLoad(earlier, 1);
        imageStore(texels, imageSize(counts).z, imageLoad(texels, 3) + interpolateAtSample(v, 2));
        words.x = imageAtomicCompSwap(counts, ivec3(u), 1, blocks[u.y].word++);
        words.y = subgroupBallotExclusiveBitCount(subgroupBallot(v.x < 0) & gl_SubgroupGeMask);
        words.zw = subgroupClusteredMax(subgroupQuadSwapVertical(subgroupExclusiveAdd(u.xy)), 8);
    }";

/// The first word of each instruction.
fn starts(words: &[u32]) -> Vec<usize> {
    let next = |&at: &usize| Some(at + (words[at] >> 16) as usize).filter(|&at| at < words.len());
    std::iter::successors(Some(5), next).collect()
}

#[test]
fn mutated_modules_never_panic() {
    let mut originals = vec![fragment_module(VARIED); 3];
    originals.extend(vec![fragment_module(IMAGES_AND_LANES); 2]);
    originals.extend((0..3).map(|seed| fragment_module(&random::source(seed))));
    let (mut random, mut counts) = (Random::new(3), [0; 2]);
    for original in &originals {
        build(original, &Default::default());
        let (starts, bound) = (starts(&original.spirv), original.spirv[3] as usize);
        for _ in 0..500 {
            let mut words = original.spirv.to_vec();
            for _ in 0..=random.index(2) {
                let [at, other] = [(); 2].map(|()| random.index(words.len()));
                let [start, donor] = [(); 2].map(|()| starts[random.index(starts.len())]);
                match random.index(8) {
                    0 => words[at] ^= 1 << random.index(32),
                    1 => words[at] = [0, 1, u32::MAX, 1 << 31][random.index(4)],
                    2 => words[at] = words[other],
                    3 | 4 => words[start] = words[start] & !0xffff | words[donor] & 0xffff,
                    _ if starts.contains(&at) => {}
                    5 => words[at] = random.index(bound) as u32,
                    _ => words[at] = words[at].wrapping_add(random.index(7) as u32).wrapping_sub(3),
                }
            }
            let outcome =
                compile(&Shader { spirv: words.into(), ..original.clone() }, &Default::default());
            counts[usize::from(outcome.is_ok())] += 1;
            if let Ok(program) = outcome {
                check_structure(&program);
                Executable::new(program);
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 300), "{counts:?}");
}

#[test]
fn a_truncated_module_is_an_error() {
    let whole = fragment_module(VARIED);
    for length in 0..whole.spirv.len() {
        let shader = Shader { spirv: whole.spirv[..length].to_vec().into(), ..whole.clone() };
        assert!(compile(&shader, &Default::default()).is_err(), "{length} words");
    }
}
