#version 450
// Bends the unit square into the shape that the draw's define names, or else the sky.
#include "world.glsl"

layout(location = 2) in vec2 grid;
layout(location = 0) out vec2 uv;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec3 position;

// A (2, 3) torus knot, turned a little towards the orb.
vec3 knot(float turn) {
    float radius = 1.0 + 0.45 * cos(3.0 * turn);
    vec3 p = vec3(radius * sin(2.0 * turn), radius * cos(2.0 * turn), 0.5 * sin(3.0 * turn));
    return vec3(0.92 * p.x + 0.39 * p.z, p.y, 0.92 * p.z - 0.39 * p.x);
}

// Flat near the eye, with hills behind.
float ground_height(vec2 p) {
    float hills = 0.6 + 0.25 * sin(0.11 * p.x + 4.2) + 0.15 * sin(0.23 * p.x + 0.13 * p.y);
    return 6.0 * hills * smoothstep(8.0, 70.0, -p.y);
}

void main() {
    uv = grid;
    normal = vec3(0.0, 1.0, 0.0);
#if defined(KNOT)
    vec3 center = knot(TAU * grid.y);
    vec3 along = normalize(knot(TAU * grid.y + 0.01) - center);
    vec3 side = normalize(cross(along, center));
    normal = cos(TAU * grid.x) * side + sin(TAU * grid.x) * cross(along, side);
    position = KNOT_CENTER + center + 0.27 * normal;
#elif defined(ORB)
    float ring = sin(0.5 * TAU * grid.y);
    normal = vec3(ring * sin(TAU * grid.x), -cos(0.5 * TAU * grid.y), ring * cos(TAU * grid.x));
    position = ORB_CENTER + ORB_RADIUS * normal;
#elif defined(PINE)
    // Later instances stand further off, on either side of a clearing.
    float index = float(gl_InstanceIndex);
    vec2 scatter = fract(index * vec2(0.618034, 0.754878));
    float away = 11.0 + 0.2 * index;
    float bearing = (gl_InstanceIndex % 2 == 0 ? -1.0 : 1.0) * (0.03 + 5.5 / away + 0.6 * scatter.x);
    vec2 foot = vec2(away * (bearing + 0.08), EYE.z - away);
    vec2 size = vec2(2.0, 3.8) * (0.7 + 0.5 * scatter.y);
    position = vec3(foot.x + (grid.x - 0.5) * size.x, ground_height(foot) + grid.y * size.y - 0.1, foot.y);
#elif defined(GROUND)
    float away = 2.5 + 80.0 * grid.y * grid.y;
    vec2 spot = vec2((2.0 * grid.x - 1.0) * away, EYE.z - away);
    position = vec3(spot.x, ground_height(spot), spot.y);
#else
    position = EYE + 150.0 * vec3((2.0 * grid - 1.0) / FOCAL_LENGTH, -1.0);
#endif
    vec3 view = position - EYE;
    gl_Position = vec4(FOCAL_LENGTH * vec2(view.x, -view.y), -view.z - 0.5, -view.z);
}
