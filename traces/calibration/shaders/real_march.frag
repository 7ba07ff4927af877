#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;
float map(vec3 p) { vec3 q = abs(p - vec3(1.2, 0.0, 0.0)) - 0.45; return min(min(length(p + vec3(0.6, 0.0, 0.0)) - 0.7, p.y + 0.6), length(max(q, 0.0)) + min(max(q.x, max(q.y, q.z)), 0.0) - 0.05); }
void main() {
vec3 o = vec3(0.0, 0.6, -3.0), d = normalize(vec3((uv - 0.5) * vec2(1.78, -1.0), 1.0)); float t = 0.0;
for (int i = 0; i < 64; i++) { float h = map(o + d * t); if (h < 0.002 || t > 20.0) break; t += h; }
vec3 c = vec3(0.5, 0.7, 0.9);
if (t < 20.0) { vec3 p = o + d * t; vec2 e = vec2(0.01, 0.0); vec3 n = normalize(vec3(map(p + e.xyy) - map(p - e.xyy), map(p + e.yxy) - map(p - e.yxy), map(p + e.yyx) - map(p - e.yyx))); c = vec3(0.2 + 0.7 * max(dot(n, vec3(0.5, 0.7, -0.5)), 0.0)); }
color = vec4(sqrt(c), 1.0);
}
