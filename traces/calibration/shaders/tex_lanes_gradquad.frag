#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
void main() {
vec4 s = vec4(0.0); ivec2 c = ivec2(gl_FragCoord.xy);
float j = 1.0 + k.x * float(c.x & 1) + k.y * float(c.y & 1);
if (((c.x | c.y) & 2) == 0) for (int i = 0; i < 8; i++) { vec2 p = uv + float(i) * vec2(0.137, 0.291); s += textureGrad(image, p, eye.xz * j, eye.zy * j); }
color = s * 0.125;
}
