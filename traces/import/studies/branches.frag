#version 450
#include "fragment.glsl"

uint stir(uint bits) {
    return (bits ^ (bits >> 15)) * 0x9e3779b1u;
}

bool is_taken(uint level) {
    uvec2 cell = uvec2(gl_FragCoord.xy * (1.0 / CELL));
#if RANDOM
    uint bits = stir(stir(stir(cell.x | cell.y << 16) + SEED) + level * 0x632be5abu);
    return float(stir(bits) >> 8) < PROBABILITY * 16777216.0;
#else
    return ((cell.x ^ cell.y) & 1u << level) == 0u;
#endif
}

vec4 innermost() {
    vec4 v = work(tint.bgra, 0.0002);
#if DERIVATIVE
    v += dFdx(v);
#endif
    return v;
}

// Each side has a bias of its own, so that the compiler cannot share its work with another.
#define BRANCH(level, inner) \
    if (is_taken(level)) { inner } else { v = work(tint, -0.00001 * (level + 1u)); }

void main() {
    vec4 v;
    // BRANCH(0, BRANCH(1, v = innermost();)), nested to the scene's `depth`.
#include "body.glsl"
    color = finish(v, 1.0);
}
