#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
uint n = uint(gl_FragCoord.x + gl_FragCoord.y * 64.0) + 1u; int i = 0; while (n != 1u && i < int(k.x)) { n = (n & 1u) == 0u ? n >> 1 : 3u * n + 1u; i++; } color = vec4(float(i) / k.x);
}
