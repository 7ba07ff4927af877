#version 450
// Sixty-four multiply-adds, after a discard that no fragment takes.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
#if DISCARD
    if (uv.x > 2.0) discard;
#endif
    color = vec4(uv, 1.0 - uv);
    for (int turn = 0; turn < 16; turn++) color = color * color.yzwx + 0.1;
}
