#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
vec4 t = texture(image, uv); if (t.a < 0.5) discard;
color = vec4(t.rgb * (0.4 + 0.6 * abs(dot(normalize(normal), vec3(0.3, 0.8, 0.5)))), 1.0);
}
