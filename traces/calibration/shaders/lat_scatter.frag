#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
void main() {
uint h = 1u, g = 7u; vec2 p = vec2(0.0);
for (float j = 0.0; j < k.x; j++) { h = h * 0x297a2d39u + 12345u; g = g * 0x2c1b3c6du + 777u; p = textureLod(image, p * k.w + vec2(h, g) * k.yz, 0.0).xy; }
color = p.xyxy;
}
