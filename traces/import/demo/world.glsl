// The layout of the garden. y points up, and the eye looks along -z.
const float TAU = 6.2831853;
const vec3 EYE = vec3(0.0, 1.7, 7.0);
const vec2 FOCAL_LENGTH = vec2(1.125, 2.0);
const vec3 SUN = vec3(0.2, 0.14, -0.97);
const vec3 KNOT_CENTER = vec3(-1.55, 2.0, 0.6);
const vec3 ORB_CENTER = vec3(2.15, 1.15, 1.3);
const float ORB_RADIUS = 1.15;
