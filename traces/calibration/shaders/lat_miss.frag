#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
void main() {
vec2 p = vec2(0.3);
for (float j = 0.0; j < k.x; j++) p = textureLod(image, p, 0.0).xy * k.y + j * vec2(0.1371, 0.29137);
color = p.xyxy;
}
