#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
const float w[5] = float[](0.227, 0.195, 0.122, 0.054, 0.016); vec3 c = texture(image, uv).rgb * w[0];
for (int i = 1; i < 5; i++) c += (texture(image, uv + vec2(i, 0) / 512.0).rgb + texture(image, uv - vec2(i, 0) / 512.0).rgb) * w[i];
color = vec4(c, 1.0);
}
