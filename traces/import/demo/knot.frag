#version 450
#include "fragment.glsl"

void main() {
    float stripe = smoothstep(0.55, 0.75, sin(TAU * (2.0 * uv.x + 24.0 * uv.y)));
    color = polished(mix(vec3(0.05, 0.62, 0.66), vec3(1.0, 0.78, 0.36), stripe));
}
