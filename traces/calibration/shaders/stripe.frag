#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
if ((int(gl_FragCoord.x) >> 2 & 3) != int(k.x)) discard;
color = k;
}
