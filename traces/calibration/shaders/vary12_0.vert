#version 450
#extension GL_GOOGLE_include_directive : require
#include "constants.glsl"
layout(location = 0) in vec3 in_position;
layout(location = 0)  out vec4 a0;
layout(location = 1)  out vec4 a1;
layout(location = 2)  out vec4 a2;
void main() {
    uint i = uint(gl_InstanceIndex);
    vec3 world = in_position + vec3(i % COLUMNS, i / COLUMNS % ROWS, i / (COLUMNS * ROWS)) * spacing;
    gl_Position = transform * vec4(world, 1.0);
    a0 = vec4(world.xyxy * vec4(0.1, 0.2, 0.3, 0.4));
    a1 = vec4(world.xyxy * vec4(1.1, 1.2, 1.3, 1.4));
    a2 = vec4(world.xyxy * vec4(2.1, 2.2, 2.3, 2.4));
}
