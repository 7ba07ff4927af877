#version 450
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"

void main() {
vec4 v = vec4(uv, uv * k.zw);
uvec2 c = uvec2(gl_FragCoord.xy) >> uvec2(eye.xy); uint h = (c.x * 73856093u ^ c.y * 19349663u) * 0x2c1b3c6du; h = (h ^ h >> 15) * 0x297a2d39u;
float trips = float(h >> 16) < k.x * 65536.0 ? k.y : 2.0;
for (float j = 0.0; j < trips; j++) {
for (int i = 0; i < 8; i++) v = fma(v, v.yzwx, vec4(0.2));
}
color = v;
}
