#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
vec2 z = uv * 2.0 - 1.0; float n = 0.0; for (; n < k.x; n++) { vec2 a = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y); vec2 w = z * (2.0 / 3.0) + vec2(a.x, -a.y) / (3.0 * dot(a, a)); if (distance(w, z) < 0.001) break; z = w; } color = vec4(z, n / k.x, 1);
}
