#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
vec3 n = normalize(normal); float d = dot(n, normalize(vec3(0.5, 0.7, 0.4))), rim = 1.0 - abs(dot(n, normalize(eye - world))); vec3 c;
if (d > 0.9) c = vec3(1.0, 0.6, 0.5); else if (d > 0.5) c = vec3(0.7, 0.35, 0.3); else if (d > 0.2) c = vec3(0.4, 0.2, 0.2); else c = vec3(0.2, 0.1, 0.1);
color = vec4(c * (1.0 - smoothstep(0.7, 0.8, rim)), 1.0);
}
