#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
vec3 m = texture(image, uv).rgb, c = vec3(0.0); float s = 0.0;
for (int y = -2; y <= 2; y++) for (int x = -2; x <= 2; x++) { vec3 t = texture(image, uv + vec2(x, y) / 512.0).rgb; float w = exp(-float(x * x + y * y) / 8.0 - 20.0 * dot(t - m, t - m)); c += t * w; s += w; }
color = vec4(c / s, 1.0);
}
