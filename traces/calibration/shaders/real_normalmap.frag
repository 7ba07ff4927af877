#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
vec3 n = normalize(normal), p1 = dFdx(world), p2 = dFdy(world); vec2 d1 = dFdx(uv), d2 = dFdy(uv);
vec3 a = cross(p2, n), b = cross(n, p1), t = a * d1.x + b * d2.x, s = a * d1.y + b * d2.y; float m = inversesqrt(max(max(dot(t, t), dot(s, s)), 1e-20));
n = normalize(mat3(t * m, s * m, n) * (texture(detail, uv).xyz * vec3(1, 1, 0) + vec3(-0.5, -0.5, 1.0)));
vec3 l = normalize(vec3(0.4, 0.7, 0.5)), v = normalize(eye - world);
color = vec4(texture(image, uv).rgb * (0.2 + max(dot(n, l), 0.0)) + pow(max(dot(reflect(-l, n), v), 0.0), 24.0) * 0.4, 1.0);
}
