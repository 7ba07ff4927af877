#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
vec3 n = normalize(normal), base = texture(image, uv).rgb, c = 0.1 * base;
for (int i = 0; i < int(k.x); i++) { vec3 l = eye + k.y * vec3(sin(float(i) * 1.7), 0.1, cos(float(i) * 2.3)) - world; float d2 = dot(l, l);
    if (d2 < k.z * k.z) { l *= inversesqrt(d2); float a = 1.0 - d2 / (k.z * k.z); c += a * a * (base * max(dot(n, l), 0.0) + 0.2 * pow(max(dot(reflect(-l, n), normalize(eye - world)), 0.0), 16.0)); } }
color = vec4(c, 1.0);
}
