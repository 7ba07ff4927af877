#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
ivec2 p = ivec2(gl_FragCoord.xy) & (ivec2(k.xy) - 1);
if (p.x + p.y == int(k.z)) discard;
color = k;
}
