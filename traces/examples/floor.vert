#version 450
// Lays the square down as a floor that runs away from the viewer.
layout(location = 0) in vec3 position;
layout(location = 0) out vec2 uv;

void main() {
    uv = vec2(16.0 * position.x, 7.0 + 6.0 * position.y);
    gl_Position = vec4(0.8 * uv.x + 0.1 * uv.y, 2.6 - 1.3 * uv.y, 0.5 * uv.y, uv.y);
}
