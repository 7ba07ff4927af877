#version 450
// The slope of a round bump along x and y, in red and green.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec2 from_centre = (uv - 0.5) * vec2(3.0, 2.0);
    float height = exp2(-2.5 * dot(from_centre, from_centre));
    color = vec4(0.5 + 4.0 * vec2(dFdx(height), dFdy(height)), 0.5, 1.0);
}
