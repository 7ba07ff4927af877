#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
vec4 v = vec4(uv, uv * k.zw);
vec4 r0 = v * 0.5;vec4 r1 = v * 1.5;vec4 r2 = v * 2.5;vec4 r3 = v * 3.5;vec4 r4 = v * 4.5;vec4 r5 = v * 5.5;for (float j = 0.0; j < k.x; j++) {
for (int i = 0; i < 1; i++) v = fma(v, v.yzwx, vec4(0.2));
r0 = fma(r0, v, v);r1 = fma(r1, v, v);r2 = fma(r2, v, v);r3 = fma(r3, v, v);r4 = fma(r4, v, v);r5 = fma(r5, v, v);}
v += r0;v += r1;v += r2;v += r3;v += r4;v += r5;color = v;
}
