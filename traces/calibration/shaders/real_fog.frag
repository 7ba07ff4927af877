#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
vec3 c = texture(image, uv).rgb * (0.4 + 0.6 * abs(normal.y)); float d = distance(eye, world) * 0.08;
color = vec4(mix(vec3(0.6, 0.7, 0.8), c, clamp(exp(-d * d), 0.0, 1.0)), 1.0);
}
