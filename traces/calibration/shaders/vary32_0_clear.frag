#version 450
#extension GL_GOOGLE_include_directive : require
#include "constants.glsl"
layout(location = 0)  in vec4 a0;
layout(location = 1)  in vec4 a1;
layout(location = 2)  in vec4 a2;
layout(location = 3)  in vec4 a3;
layout(location = 4)  in vec4 a4;
layout(location = 5)  in vec4 a5;
layout(location = 6)  in vec4 a6;
layout(location = 7)  in vec4 a7;
layout(location = 0) out vec4 color;

void main() {
vec4 v = k; v.xyzw += a0; v.xyzw += a1; v.xyzw += a2; v.xyzw += a3; v.xyzw += a4; v.xyzw += a5; v.xyzw += a6; v.xyzw += a7;
for (int i = 0; i < 0; i++) v = fma(v, v.yzwx, vec4(0.2));
color = vec4(v.xyz + v.w, eye.y);
}
