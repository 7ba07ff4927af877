#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
vec3 w = pow(abs(normalize(normal)), vec3(4.0)); w /= w.x + w.y + w.z; vec3 p = world * 3.0;
color = vec4((texture(image, p.yz).rgb * w.x + texture(detail, p.xz).rgb * w.y + texture(image, p.xy).rgb * w.z) * (0.6 + 0.4 * normal.y), 1.0);
}
