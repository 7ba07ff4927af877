#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
vec4 v = vec4(uv, uv * k.zw);
for (float j = 0.0; j < k.x; j++) {
for (int i = 0; i < 32; i++) v = fma(v, v.yzwx, vec4(0.2));
}
color = v;
}
