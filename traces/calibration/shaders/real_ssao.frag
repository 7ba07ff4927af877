#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform sampler2D detail;

void main() {
float z = texture(detail, uv).r, a = texture(image, gl_FragCoord.xy / 256.0).r * 6.283, o = 0.0;
for (int i = 0; i < 12; i++) { float r = sqrt((float(i) + 0.5) / 12.0) * 0.04, t = a + float(i) * 2.4; float d = z - textureLod(detail, uv + r * vec2(cos(t), sin(t)), 0.0).r; o += step(0.01, d) * smoothstep(0.0, 1.0, 0.1 / max(abs(d), 1e-4)); }
color = vec4(vec3(1.0 - o / 12.0), 1.0);
}
