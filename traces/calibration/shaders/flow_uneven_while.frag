#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
vec4 v = vec4(uv, 0.1, 0.2); float n = 0.0; while (n < uv.x * k.x) { v = fma(v, v.yzwx, vec4(0.2)); n += 1.0; } color = v;
}
