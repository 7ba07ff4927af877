#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
vec4 v = vec4(uv, uv * k.zw);
vec4 r0 = v * 0.5;vec4 r1 = v * 1.5;vec4 r2 = v * 2.5;vec4 r3 = v * 3.5;vec4 r4 = v * 4.5;vec4 r5 = v * 5.5;vec4 r6 = v * 6.5;vec4 r7 = v * 7.5;vec4 r8 = v * 8.5;vec4 r9 = v * 9.5;vec4 r10 = v * 10.5;vec4 r11 = v * 11.5;vec4 r12 = v * 12.5;vec4 r13 = v * 13.5;vec4 r14 = v * 14.5;vec4 r15 = v * 15.5;vec4 r16 = v * 16.5;vec4 r17 = v * 17.5;vec4 r18 = v * 18.5;vec4 r19 = v * 19.5;vec4 r20 = v * 20.5;vec4 r21 = v * 21.5;vec4 r22 = v * 22.5;vec4 r23 = v * 23.5;vec4 r24 = v * 24.5;vec4 r25 = v * 25.5;vec4 r26 = v * 26.5;vec4 r27 = v * 27.5;vec4 r28 = v * 28.5;vec4 r29 = v * 29.5;for (float j = 0.0; j < k.x; j++) {
for (int i = 0; i < 1; i++) v = fma(v, v.yzwx, vec4(0.2));
r0 = fma(r0, v, v);r1 = fma(r1, v, v);r2 = fma(r2, v, v);r3 = fma(r3, v, v);r4 = fma(r4, v, v);r5 = fma(r5, v, v);r6 = fma(r6, v, v);r7 = fma(r7, v, v);r8 = fma(r8, v, v);r9 = fma(r9, v, v);r10 = fma(r10, v, v);r11 = fma(r11, v, v);r12 = fma(r12, v, v);r13 = fma(r13, v, v);r14 = fma(r14, v, v);r15 = fma(r15, v, v);r16 = fma(r16, v, v);r17 = fma(r17, v, v);r18 = fma(r18, v, v);r19 = fma(r19, v, v);r20 = fma(r20, v, v);r21 = fma(r21, v, v);r22 = fma(r22, v, v);r23 = fma(r23, v, v);r24 = fma(r24, v, v);r25 = fma(r25, v, v);r26 = fma(r26, v, v);r27 = fma(r27, v, v);r28 = fma(r28, v, v);r29 = fma(r29, v, v);}
v += r0;v += r1;v += r2;v += r3;v += r4;v += r5;v += r6;v += r7;v += r8;v += r9;v += r10;v += r11;v += r12;v += r13;v += r14;v += r15;v += r16;v += r17;v += r18;v += r19;v += r20;v += r21;v += r22;v += r23;v += r24;v += r25;v += r26;v += r27;v += r28;v += r29;color = v;
}
