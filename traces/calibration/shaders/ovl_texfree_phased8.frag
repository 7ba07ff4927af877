#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
void main() {
vec4 v = vec4(uv, uv * k.zw);
vec4 u = v * k;
for (int j = 0; j < 8; j++) { u += texture(image, uv + float(j) * vec2(0.137, 0.291)); }
v = u;
for (int i = 0; i < 64; i++) v = fma(v, v.yzwx, vec4(0.2));
color = v;
}
