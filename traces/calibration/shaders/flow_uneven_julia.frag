#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
vec2 z = uv * 3.0 - 1.5; int i; for (i = 0; i < int(k.x); i++) { z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + vec2(-0.8, 0.156); if (dot(z, z) > 4.0) break; } color = vec4(float(i) / k.x);
}
