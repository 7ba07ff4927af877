#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
color = texture(image, uv) * vec4(0.6 + 0.4 * normal, 1.0);
}
