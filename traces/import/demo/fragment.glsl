// The inputs and lighting that the demo's fragment shaders share.
#include "world.glsl"

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 position;
layout(location = 0) out vec4 color;

const vec3 HAZE = vec3(0.93, 0.56, 0.42);

vec3 sky(vec3 direction) {
    float height = max(direction.y, 0.0);
    vec3 glow = mix(HAZE, vec3(0.47, 0.3, 0.52), smoothstep(0.03, 0.28, height));
    glow = mix(glow, vec3(0.1, 0.15, 0.36), smoothstep(0.18, 0.55, height));
    return glow + vec3(0.6, 0.42, 0.15) * exp2(30.0 * (dot(direction, SUN) - 1.0));
}

vec4 hazy(vec3 surface) {
    float away = (EYE.z - position.z) / 85.0;
    return vec4(mix(surface, 0.82 * HAZE, away * (1.4 - 0.6 * away)), 1.0);
}

// A polished surface, lit by the sky and by a lamp behind the eye.
vec4 polished(vec3 base) {
    const vec3 LAMP = vec3(-0.36, 0.64, 0.68);
    vec3 n = normalize(normal);
    vec3 view = normalize(position - EYE);
    vec3 mirrored = reflect(view, n);
    float rim = pow(clamp(1.0 + dot(view, n), 0.0, 1.0), 3.0);
    vec3 around = mix(vec3(0.14, 0.11, 0.13), sky(mirrored), smoothstep(-0.25, 0.05, mirrored.y));
    vec3 lit = base * (0.18 + 0.62 * max(dot(n, LAMP), 0.0)) + around * mix(0.1 + 0.5 * base, vec3(1.0), rim);
    return vec4(lit + 0.7 * exp2(70.0 * (dot(mirrored, LAMP) - 1.0)), 1.0);
}
