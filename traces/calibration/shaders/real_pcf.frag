#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
vec3 s = world.xzy * vec3(0.11, 0.11, 0.2) + 0.4; float lit = 0.0;
for (int y = -1; y <= 1; y++) for (int x = -1; x <= 1; x++) lit += s.z - 0.005 > textureLod(detail, s.xy + vec2(x, y) / 512.0, 0.0).r ? 0.0 : 1.0;
color = vec4(texture(image, uv).rgb * (0.3 + lit / 9.0 * max(dot(normalize(normal), vec3(0.3, 0.9, 0.3)), 0.0)), 1.0);
}
