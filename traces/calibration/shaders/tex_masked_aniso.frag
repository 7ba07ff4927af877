#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
void main() {
vec4 s = vec4(0.0); ivec2 c = ivec2(gl_FragCoord.xy) & ivec2(k.xy);
if ((c.x | c.y) == 0) for (int i = 0; i < 16; i++) { vec2 p = uv + float(i) * vec2(0.137, 0.291); s += textureGrad(image, p, eye.xz, eye.zy * 4.0); }
color = s * 0.125;
}
