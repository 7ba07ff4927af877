#version 450
#include "fragment.glsl"

#if EARLY_TESTS
layout(early_fragment_tests) in;
#endif
layout(binding = 0) uniform sampler2D leaf;

void main() {
    vec4 texel = texture(leaf, uv);
    if (CUTOFF > 0.0 && texel.a < CUTOFF) discard;
    color = finish(work(tint * vec4(texel.rgb, 1.0), 0.0001), texel.a);
}
