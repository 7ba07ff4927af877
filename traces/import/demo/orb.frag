#version 450
#include "fragment.glsl"

// A Julia set: neighbouring pixels leave the loop at very different times.
void main() {
    const int LIMIT = 48;
    vec2 z = 1.55 * (mat2(0.8, -0.6, 0.6, 0.8) * (normal.xy + vec2(0.3, -0.08)));
    int steps = 0;
    while (steps < LIMIT && dot(z, z) < 16.0) {
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + vec2(-0.765, 0.21);
        steps++;
    }
    float heat = float(steps) / float(LIMIT);
    color = polished(vec3(0.06, 0.03, 0.2) + smoothstep(vec3(0.04, 0.25, 0.5), vec3(0.5, 1.0, 2.0), vec3(heat)));
}
