#version 450
// Positions, normals and tangents leave in the camera's space: x right, y up, z towards the viewer.

layout(binding = 7) uniform Placement {
    mat4 clip_from_part;
    mat4 view_from_part;
    mat3 normal_transform;
    // -1 if the part is mirrored, or else 1.
    float side;
    float point_size;
};

layout(location = 0) in vec3 in_position;
layout(location = 1) in vec3 in_normal;
layout(location = 2) in vec2 in_uv;
layout(location = 3) in vec4 in_color;
layout(location = 4) in vec2 in_second_uv;
layout(location = 5) in vec4 in_tangent;

layout(location = 0) out vec2 uv;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec3 position;
layout(location = 3) out vec4 color;
layout(location = 4) out vec2 second_uv;
layout(location = 5) out vec4 tangent;
invariant gl_Position;

vec3 unit(vec3 direction) {
    return direction * inversesqrt(max(dot(direction, direction), 1e-30));
}

void main() {
    uv = in_uv;
    normal = unit(normal_transform * in_normal);
    position = (view_from_part * vec4(in_position, 1.0)).xyz;
    color = in_color;
    second_uv = in_second_uv;
    tangent = vec4(unit(mat3(view_from_part) * in_tangent.xyz), in_tangent.w * side);
    gl_Position = clip_from_part * vec4(in_position, 1.0);
    gl_PointSize = point_size;
}
