#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
vec3 c = vec3(texture(image, uv + 0.002).r, texture(image, uv).g, texture(image, uv - 0.002).b) * 2.0 + texture(detail, uv).rgb * 0.2;
c = clamp(c * (2.51 * c + 0.03) / (c * (2.43 * c + 0.59) + 0.14), 0.0, 1.0); c *= smoothstep(0.9, 0.3, length(uv - 0.5));
color = vec4(pow(c, vec3(1.0 / 2.2)), 1.0);
}
