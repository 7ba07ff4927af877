#version 450
#include "fragment.glsl"

layout(binding = 0) uniform sampler2D grain;

float shadow(vec3 caster, float radius) {
    return smoothstep(0.0, radius, distance(position.xz, caster.xz + vec2(0.0, 0.4)));
}

// Chequered paving that gives way to grass.
void main() {
    vec2 wave = sin(0.5 * TAU * position.xz);
    wave = clamp(wave / (fwidth(wave) + 1e-6), -1.0, 1.0);
    vec3 paving = mix(vec3(0.26, 0.19, 0.25), vec3(0.74, 0.56, 0.5), 0.5 + 0.5 * wave.x * wave.y);
    float lawn = smoothstep(6.0, 6.15, length(position.xz - vec2(0.3, 1.0)));
    vec3 surface = mix(paving, vec3(0.1, 0.2, 0.15), lawn) * (0.8 + 0.4 * texture(grain, 0.3 * position.xz).g);
    color = hazy(surface * (0.3 + 0.7 * shadow(ORB_CENTER, 1.7) * (0.3 + 0.7 * shadow(KNOT_CENTER, 2.0))));
}
