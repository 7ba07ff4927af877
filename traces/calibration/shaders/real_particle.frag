#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
float r = length(fract(uv) - 0.5) * 2.0; vec4 t = texture(detail, uv * 0.5);
color = vec4(vec3(0.9, 0.5, 0.2) * t.r * k.w, k.w * smoothstep(1.0, 0.2, r));
}
