#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D image;

void main() {
    vec2 at = 5.0 * uv, along_x = dFdx(at), along_y = dFdy(at);
    color = vec4(0.1, 0.45, 0.05, 1.0);
    if (fract(4.0 * (uv.x + uv.y)) < 0.5) {
#if FIXED
        color = textureGrad(image, at, along_x, along_y);
#else
        color = texture(image, at);
#endif
    }
}
