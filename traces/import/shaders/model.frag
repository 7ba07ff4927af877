#version 450
// A metallic-roughness surface under one light and a plain sky. Each material specialises the
// constants, so that its draws run only the code and read only the inputs that it needs.

// Of each texture: 0 if there is none, or else a sum of these.
const int PRESENT = 1, SECOND_UV = 2, TRANSFORMED = 4;
layout(constant_id = 0) const int BASE_COLOR = 0;
layout(constant_id = 1) const int METALLIC_ROUGHNESS = 0;
layout(constant_id = 2) const int NORMAL = 0;
layout(constant_id = 3) const int OCCLUSION = 0;
layout(constant_id = 4) const int EMISSIVE = 0;
layout(constant_id = 5) const int OPACITY = 0;
layout(constant_id = 6) const bool MASKED = false;
layout(constant_id = 7) const bool BLENDED = false;
layout(constant_id = 8) const bool LIT = false;
layout(constant_id = 9) const bool DOUBLE_SIDED = false;
layout(constant_id = 10) const bool HAS_COLORS = false;
layout(constant_id = 11) const bool HAS_TANGENTS = false;
layout(constant_id = 12) const bool ORTHOGRAPHIC = false;

layout(binding = 0) uniform sampler2D base_color_texture;
layout(binding = 1) uniform sampler2D metallic_roughness_texture;
layout(binding = 2) uniform sampler2D normal_texture;
layout(binding = 3) uniform sampler2D occlusion_texture;
layout(binding = 4) uniform sampler2D emissive_texture;
layout(binding = 5) uniform sampler2D opacity_texture;
layout(binding = 6) uniform Material {
    vec4 base_color;
    vec3 emissive;
    float alpha_cutoff;
    float metallic;
    float roughness;
    float normal_scale;
    float occlusion_strength;
    mat2x3 uv_transforms[6];
};

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 position;
layout(location = 3) in vec4 color;
layout(location = 4) in vec2 second_uv;
layout(location = 5) in vec4 tangent;
layout(location = 0) out vec4 result;

const vec3 TO_LIGHT = vec3(-0.36, 0.48, 0.8);
const float LIGHT = 0.7, SKY = 0.3, GROUND = 0.1;

vec2 coordinates(int binding, int use) {
    vec2 place = (use & SECOND_UV) != 0 ? second_uv : uv;
    return (use & TRANSFORMED) != 0 ? vec3(place, 1.0) * uv_transforms[binding] : place;
}

#define FETCH(image, binding, use) (use != 0 ? texture(image, coordinates(binding, use)) : vec4(1.0))

vec3 unit(vec3 direction) {
    return direction * inversesqrt(max(dot(direction, direction), 1e-30));
}

vec3 surface_normal() {
    vec3 outward = unit(normal);
    if (NORMAL != 0) {
        vec3 right, up;
        if (HAS_TANGENTS) {
            right = unit(tangent.xyz);
            up = cross(outward, right) * tangent.w;
        } else {
            vec2 place = coordinates(2, NORMAL), uv_x = dFdx(place), uv_y = dFdy(place);
            vec3 step_x = dFdx(position), step_y = dFdy(position);
            float side = sign(uv_x.x * uv_y.y - uv_x.y * uv_y.x);
            right = unit(step_x * uv_y.y - step_y * uv_x.y) * side;
            // A normal map's green points up its image, against v.
            up = unit(step_x * uv_y.x - step_y * uv_x.x) * side;
        }
        vec3 bent = FETCH(normal_texture, 2, NORMAL).xyz * 2.0 - 1.0;
        outward = unit((right * bent.x + up * bent.y) * normal_scale + outward * bent.z);
    }
    return DOUBLE_SIDED && !gl_FrontFacing ? -outward : outward;
}

float sky(vec3 direction) {
    return mix(GROUND, SKY, direction.y * 0.5 + 0.5);
}

// Lambert's diffuse term, and GGX highlights with Smith's masking and Schlick's Fresnel term.
vec3 shade(vec3 albedo) {
    vec4 finish = FETCH(metallic_roughness_texture, 1, METALLIC_ROUGHNESS);
    float metal = metallic * finish.b, rough = clamp(roughness * finish.g, 0.05, 1.0);
    vec3 outward = surface_normal(), to_eye = ORTHOGRAPHIC ? vec3(0.0, 0.0, 1.0) : unit(-position);
    vec3 halfway = unit(to_eye + TO_LIGHT);
    float lit = max(dot(outward, TO_LIGHT), 0.0), seen = max(dot(outward, to_eye), 1e-4);
    float aligned = max(dot(outward, halfway), 0.0), width = rough * rough * rough * rough;

    float spread = aligned * aligned * (width - 1.0) + 1.0;
    float masking = (lit + sqrt(mix(lit * lit, 1.0, width)))
        * (seen + sqrt(mix(seen * seen, 1.0, width)));
    float highlight = width / (spread * spread * masking);
    float grazing = 1.0 - max(dot(to_eye, halfway), 0.0);
    vec3 head_on = mix(vec3(0.04), albedo, metal), diffuse = albedo * (1.0 - metal);
    vec3 fresnel = mix(head_on, vec3(1.0), grazing * grazing * grazing * grazing * grazing);
    vec3 direct = mix(diffuse, vec3(highlight), fresnel) * (lit * LIGHT);

    vec3 ambient = diffuse * sky(outward) + head_on * sky(reflect(-to_eye, outward));
    if (OCCLUSION != 0) {
        ambient *= mix(1.0, FETCH(occlusion_texture, 3, OCCLUSION).r, occlusion_strength);
    }
    return direct + ambient + emissive * FETCH(emissive_texture, 4, EMISSIVE).rgb;
}

void main() {
    vec4 surface = base_color * FETCH(base_color_texture, 0, BASE_COLOR);
    surface *= HAS_COLORS ? color : vec4(1.0);
    surface.a *= FETCH(opacity_texture, 5, OPACITY).r;
    // Shading precedes the discard, so that its derivatives are defined.
    result = vec4(LIT ? shade(surface.rgb) : surface.rgb, BLENDED ? surface.a : 1.0);
    if (MASKED && surface.a < alpha_cutoff) {
        discard;
    }
}
