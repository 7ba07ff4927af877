#version 450
#extension GL_GOOGLE_include_directive : require
#include "constants.glsl"
layout(location = 0)  in vec2 a0;
layout(location = 0) out vec4 color;

void main() {
vec4 v = k; v.xy += a0;
for (int i = 0; i < 0; i++) v = fma(v, v.yzwx, vec4(0.2));
color = vec4(v.xyz + v.w, eye.y);
}
