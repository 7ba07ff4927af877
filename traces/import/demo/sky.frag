#version 450
#include "fragment.glsl"

layout(binding = 0) uniform sampler2D grain;

void main() {
    vec3 direction = normalize(position - EYE);
    vec2 overhead = direction.xz / (abs(direction.y) + 0.12) * vec2(0.008, 0.03);
    float cloud = 0.7 * texture(grain, overhead).b + 0.3 * texture(grain, 3.1 * overhead).r;
    vec3 clear = sky(direction) + smoothstep(0.9983, 0.9987, dot(direction, normalize(SUN)));
    color = vec4(mix(clear, vec3(1.0, 0.66, 0.55), 0.4 * smoothstep(0.5, 0.9, cloud)), 1.0);
}
