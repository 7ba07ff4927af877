#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
vec4 v = vec4(uv, uv * k.zw);

for (int i = 0; i < 64; i++) v = fma(v, v.yzwx, vec4(0.2));

for (int i = 0; i < 64; i++) v = fma(v, v.yzwx, vec4(0.2));
color = v;
}
