#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D image;

void main() {
    vec2 smooth_uv = 0.4 * uv + 0.2;
#if FIXED
    color = textureGrad(image, fract(smooth_uv), dFdx(smooth_uv), dFdy(smooth_uv));
#else
    color = texture(image, fract(smooth_uv));
#endif
}
