#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
vec4 v = vec4(uv, uv * k.zw);
float p = fract(gl_FragCoord.x * 0.5) + k.x;
for (int j = 0; j < 16; j++) { if (p > float(j) * 0.001 + 0.5) {
for (int i = 0; i < 1; i++) v = fma(v, v.yzwx, vec4(0.2));
} v = v.yzwx * k.z; }
color = v;
}
