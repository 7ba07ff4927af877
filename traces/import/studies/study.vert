#version 450
// Positions are already in clip space, and the normal holds a colour.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 in_uv;
layout(location = 0) out vec4 tint;
layout(location = 1) out vec2 uv;
invariant gl_Position;

void main() {
    tint = vec4(normal, 1.0 - 0.25 * in_uv.x);
    uv = in_uv;
    gl_Position = vec4(position, 1.0);
}
