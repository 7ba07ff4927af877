#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
void main() {
vec4 s = vec4(0.0);
for (int i = 0; i < 8; i++) { vec2 p = uv * k.xy + float(i) * vec2(0.137, 0.291); s += textureGrad(image, p, eye.xz, eye.zy); }
color = s * 0.125;
}
