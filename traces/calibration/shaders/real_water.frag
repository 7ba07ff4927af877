#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
vec2 p = world.xz * 8.0, g = vec2(0.0);
for (int i = 1; i <= 6; i++) { vec2 d = vec2(cos(float(i) * 1.3), sin(float(i) * 1.3)); g += d * cos(dot(d, p) * float(i) + k.w) * 0.1 / float(i); }
vec3 n = normalize(vec3(-g.x, 1.0, -g.y)), v = normalize(eye - world); float f = 0.02 + 0.98 * pow(1.0 - clamp(dot(n, v), 0.0, 1.0), 5.0);
color = vec4(mix(texture(image, uv + g * 0.1).rgb * vec3(0.3, 0.6, 0.7), vec3(0.7, 0.8, 1.0), f), 0.8);
}
