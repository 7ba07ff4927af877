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
layout(location = 8)  in vec4 a8;
layout(location = 9)  in vec4 a9;
layout(location = 10)  in vec4 a10;
layout(location = 11)  in vec4 a11;
layout(location = 12)  in vec4 a12;
layout(location = 13)  in vec4 a13;
layout(location = 14)  in vec4 a14;
layout(location = 15)  in vec4 a15;
layout(location = 0) out vec4 color;

void main() {
vec4 v = k; v.xyzw += a0; v.xyzw += a1; v.xyzw += a2; v.xyzw += a3; v.xyzw += a4; v.xyzw += a5; v.xyzw += a6; v.xyzw += a7; v.xyzw += a8; v.xyzw += a9; v.xyzw += a10; v.xyzw += a11; v.xyzw += a12; v.xyzw += a13; v.xyzw += a14; v.xyzw += a15;
for (int i = 0; i < 0; i++) v = fma(v, v.yzwx, vec4(0.2));
color = v;
}
