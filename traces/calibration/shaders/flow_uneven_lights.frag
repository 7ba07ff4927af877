#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
vec3 s = vec3(0); for (int i = 0; i < int(k.x); i++) { vec2 l = vec2(float(i & 7), float(i >> 3)) / 8.0 - uv; float d = dot(l, l); if (d > 0.1) continue; s += vec3(l, 0.3) * inversesqrt(d + 0.09) * pow(1.0 - d * 10.0, 3.0) * 0.1; } color = vec4(s, 1);
}
