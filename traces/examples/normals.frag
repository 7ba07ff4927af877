#version 450
layout(location = 0) in vec3 place;
layout(location = 0) out vec4 color;

void main() {
    vec3 normal = normalize(cross(dFdy(place), dFdx(place)));
    color = vec4(0.5 + 0.5 * normal, 1.0);
}
