#version 450
// One light over the viewer's shoulder, on grey or on the texture at binding 0.

layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 color;
#ifdef TEXTURED
layout(location = 0) in vec2 uv;
layout(binding = 0) uniform sampler2D surface;
#endif

void main() {
#ifdef TEXTURED
    color = texture(surface, uv);
#else
    color = vec4(0.9, 0.9, 0.9, 1.0);
#endif
    float facing = dot(normal, vec3(-0.36, 0.48, 0.8)) / max(length(normal), 1e-20);
    color.rgb *= 0.25 + 0.75 * max(facing, 0.0);
}
