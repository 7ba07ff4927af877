#version 450
#include "fragment.glsl"

void main() {
    color = finish(work(tint, 0.0001), ALPHA);
}
