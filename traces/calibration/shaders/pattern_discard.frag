#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
ivec2 p = ivec2(gl_FragCoord.xy) & ivec2(k.xy);
if ((p.x | p.y) != 0) discard;
color = vec4(uv, 0.5, 0.5);
}
