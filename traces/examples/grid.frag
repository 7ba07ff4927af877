#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec2 to_line = abs(fract(uv - 0.5) - 0.5);
    vec2 pixel = FIXED == 1 ? fwidth(uv) : fwidth(to_line);
    vec2 in_pixels = to_line / pixel;
    color = vec4(vec3(min(min(in_pixels.x, in_pixels.y), 1.0)), 1.0);
}
