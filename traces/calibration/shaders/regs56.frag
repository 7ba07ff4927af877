#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
vec4 v = vec4(uv, uv * k.zw);
vec4 r0 = v * 0.5;vec4 r1 = v * 1.5;vec4 r2 = v * 2.5;vec4 r3 = v * 3.5;vec4 r4 = v * 4.5;vec4 r5 = v * 5.5;vec4 r6 = v * 6.5;vec4 r7 = v * 7.5;vec4 r8 = v * 8.5;vec4 r9 = v * 9.5;vec4 r10 = v * 10.5;vec4 r11 = v * 11.5;vec4 r12 = v * 12.5;vec4 r13 = v * 13.5;for (float j = 0.0; j < k.x; j++) {
for (int i = 0; i < 1; i++) v = fma(v, v.yzwx, vec4(0.2));
r0 = fma(r0, v, v);r1 = fma(r1, v, v);r2 = fma(r2, v, v);r3 = fma(r3, v, v);r4 = fma(r4, v, v);r5 = fma(r5, v, v);r6 = fma(r6, v, v);r7 = fma(r7, v, v);r8 = fma(r8, v, v);r9 = fma(r9, v, v);r10 = fma(r10, v, v);r11 = fma(r11, v, v);r12 = fma(r12, v, v);r13 = fma(r13, v, v);}
v += r0;v += r1;v += r2;v += r3;v += r4;v += r5;v += r6;v += r7;v += r8;v += r9;v += r10;v += r11;v += r12;v += r13;color = v;
}
