#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;
float hash(vec2 p) { return fract(sin(dot(p, vec2(127.1, 311.7))) * 437.5453); }
float noise(vec2 p) { vec2 i = floor(p), f = fract(p); f = f * f * (3.0 - 2.0 * f);
    return mix(mix(hash(i), hash(i + vec2(1, 0)), f.x), mix(hash(i + vec2(0, 1)), hash(i + 1.0), f.x), f.y); }

void main() {
vec2 p = uv * 6.0; float s = 0.0, a = 0.5;
for (int i = 0; i < 5; i++) { s += a * noise(p); p = mat2(1.6, 1.2, -1.2, 1.6) * p; a *= 0.5; }
color = vec4(mix(vec3(0.2, 0.3, 0.7), vec3(1.0), smoothstep(0.3, 0.8, s)), 1.0);
}
