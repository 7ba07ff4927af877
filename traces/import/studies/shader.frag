#version 450
#include "fragment.glsl"

layout(binding = 0) uniform sampler2D image;

// Each kept value comes from the one before and is used in reverse, so none can be made later.
#define KEEP(n) float kept##n = v.a = fma(v.a, 0.9999, 0.0001);
#define USE(n) v.a = fma(v.a, 0.5, kept##n);
#define FETCH(n) v += texture(image, uv + n * vec2(0.137, 0.291)) / 32.0;

void main() {
    vec4 v = tint;
    // KEEP for each register, FETCH for each fetch, the work, then USE for each register.
#include "body.glsl"
    color = finish(v, 1.0);
}
