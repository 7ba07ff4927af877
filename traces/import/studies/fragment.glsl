layout(location = 0) in vec4 tint;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 color;

// vec4 work(vec4 v, float bias): as many multiply-adds as the scene's `length`, in four chains.
#include "work.glsl"

// Uses all four chains, so that none is dead code.
vec4 finish(vec4 v, float alpha) {
    return vec4(v.rgb * v.a, alpha);
}
