#version 450
#extension GL_GOOGLE_include_directive : require
#include "constants.glsl"
layout(location = 0) in vec3 in_position;
layout(location = 0)  out vec4 a0;
layout(location = 1)  out vec4 a1;
layout(location = 2)  out vec4 a2;
layout(location = 3)  out vec4 a3;
layout(location = 4)  out vec4 a4;
layout(location = 5)  out vec4 a5;
layout(location = 6)  out vec4 a6;
layout(location = 7)  out vec4 a7;
layout(location = 8)  out vec4 a8;
layout(location = 9)  out vec4 a9;
layout(location = 10)  out vec4 a10;
layout(location = 11)  out vec4 a11;
layout(location = 12)  out vec4 a12;
layout(location = 13)  out vec4 a13;
layout(location = 14)  out vec4 a14;
layout(location = 15)  out vec4 a15;
void main() {
    uint i = uint(gl_InstanceIndex);
    vec3 world = in_position + vec3(i % COLUMNS, i / COLUMNS % ROWS, i / (COLUMNS * ROWS)) * spacing;
    gl_Position = transform * vec4(world, 1.0);
    a0 = vec4(world.xyxy * vec4(0.1, 0.2, 0.3, 0.4));
    a1 = vec4(world.xyxy * vec4(1.1, 1.2, 1.3, 1.4));
    a2 = vec4(world.xyxy * vec4(2.1, 2.2, 2.3, 2.4));
    a3 = vec4(world.xyxy * vec4(3.1, 3.2, 3.3, 3.4));
    a4 = vec4(world.xyxy * vec4(4.1, 4.2, 4.3, 4.4));
    a5 = vec4(world.xyxy * vec4(5.1, 5.2, 5.3, 5.4));
    a6 = vec4(world.xyxy * vec4(6.1, 6.2, 6.3, 6.4));
    a7 = vec4(world.xyxy * vec4(7.1, 7.2, 7.3, 7.4));
    a8 = vec4(world.xyxy * vec4(8.1, 8.2, 8.3, 8.4));
    a9 = vec4(world.xyxy * vec4(9.1, 9.2, 9.3, 9.4));
    a10 = vec4(world.xyxy * vec4(10.1, 10.2, 10.3, 10.4));
    a11 = vec4(world.xyxy * vec4(11.1, 11.2, 11.3, 11.4));
    a12 = vec4(world.xyxy * vec4(12.1, 12.2, 12.3, 12.4));
    a13 = vec4(world.xyxy * vec4(13.1, 13.2, 13.3, 13.4));
    a14 = vec4(world.xyxy * vec4(14.1, 14.2, 14.3, 14.4));
    a15 = vec4(world.xyxy * vec4(15.1, 15.2, 15.3, 15.4));
}
