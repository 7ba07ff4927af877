#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
vec2 p = uv * 12.0, f = fract(p); ivec2 c = ivec2(floor(p)); float best = 8.0;
for (int y = -1; y <= 1; y++) for (int x = -1; x <= 1; x++) { uvec2 h = uvec2(c + ivec2(x, y)) * uvec2(1597334673u, 3812015801u); h = (h.x ^ h.y) * uvec2(1597334673u, 3812015801u);
    vec2 r = vec2(x, y) + vec2(h >> 8) / 16777216.0 - f; best = min(best, dot(r, r)); }
color = vec4(vec3(sqrt(best)), 1.0);
}
