#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
void main() {
float x = uv.x;
for (float j = 0.0; j < k.x; j++) for (int i = 0; i < 32; i++) x = fma(inversesqrt(x), k.y, 0.3);
color = vec4(x);
}
