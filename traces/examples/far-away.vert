#version 450
// Shows a mesh that lies far from the world's origin, with the camera next to it.
layout(location = 0) in vec3 position;
layout(location = 0) out vec3 place;

const vec3 CAMERA = vec3(20000.0);

void main() {
    place = FIXED == 1 ? position : position + CAMERA;
    gl_Position = vec4(position * vec3(1.1, -1.96, -0.25) + vec3(0, 0, 0.5), 1.0);
}
