#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
color = vec4(texture(image, uv).rgb * texture(detail, uv * 0.03).rrr * 2.0, 1.0);
}
