#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
vec3 p = vec3(0, 0, -2), d = normalize(vec3(uv - 0.5, 1)); float t = 0.0; for (int i = 0; i < 64; i++) { vec3 q = p + d * t; float h = min(length(q) - 0.6, q.y + 0.5); if (h < 0.001 || t > 20.0) break; t += h; } color = vec4(t * 0.1);
}
