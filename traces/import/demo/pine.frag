#version 450
#include "fragment.glsl"

layout(binding = 0) uniform sampler2D grain;

void main() {
    float needles = texture(grain, uv * vec2(0.3, 0.5)).r;
    float across = 2.0 * abs(uv.x - 0.5);
    float tier = fract(7.0 * uv.y + 0.7 * across);
    float reach = (1.0 - uv.y) * (1.0 - 0.45 * tier) * (0.85 + 0.3 * needles);
    if (across > (uv.y < 0.1 ? 0.07 : reach)) discard;
    color = hazy(vec3(0.03, 0.13, 0.13) * (0.5 + 0.6 * needles + 0.6 * (1.0 - tier)));
}
