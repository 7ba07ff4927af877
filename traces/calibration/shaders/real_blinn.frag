#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
vec3 n = normalize(normal), v = normalize(eye - world), base = texture(image, uv).rgb, c = 0.1 * base;
for (int i = 0; i < 4; i++) { vec3 l = eye + vec3(float(i) - 1.5, 1.0, float(i & 1)) - world; float d = length(l); l /= d;
    c += (base * max(dot(n, l), 0.0) + pow(max(dot(n, normalize(l + v)), 0.0), 32.0)) / (2.0 + 0.1 * d + 0.05 * d * d); }
color = vec4(c, 1.0);
}
