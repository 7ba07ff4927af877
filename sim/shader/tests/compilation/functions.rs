//! GLSL's built-in functions and operators, against closed forms.

use crate::harness::*;

#[track_caller]
fn check(expression: &str, expected: impl Fn([f32; 4]) -> [f32; 4]) {
    Machine::new().check_color(&body(&format!("color = vec4({expression});")), |v, _| expected(v));
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn functions_of_one_float() {
    type Case = (&'static str, fn(f32) -> f32);
    let cases: [Case; 34] = [
        ("roundEven(v * 9)", |x| (x * 9.0).round_ties_even()),
        ("trunc(v * 9) + ceil(v * 5)", |x| (x * 9.0).trunc() + (x * 5.0).ceil()),
        ("fract(v * 9)", |x| (x * 9.0).rem_euclid(1.0)),
        ("mod(v * 9, -2.0)", |x| (x * 9.0).rem_euclid(2.0) - 2.0),
        ("sign(trunc(v * 2)) + abs(v)", |x| (x * 2.0).trunc() + x.abs()),
        ("radians(v) + degrees(v)", |x| x.to_radians() + x.to_degrees()),
        ("sin(v * 3) + 2 * cos(v)", |x| (x * 3.0).sin() + 2.0 * x.cos()),
        ("tan(v)", f32::tan),
        ("asin(v)", f32::asin),
        ("acos(v)", f32::acos),
        ("atan(v * 5)", |x| (x * 5.0).atan()),
        ("sinh(v * 4)", |x| (x * 4.0).sinh()),
        ("cosh(v * 4)", |x| (x * 4.0).cosh()),
        ("tanh(v * v * v * 200)", |x| (x * x * x * 200.0).tanh()),
        ("asinh(v * 50)", |x| (x * 50.0).asinh()),
        ("acosh(v + 2.5)", |x| (x + 2.5).acosh()),
        ("atanh(v * 0.9)", |x| (x * 0.9).atanh()),
        ("exp(v) + exp2(v)", |x| x.exp() + x.exp2()),
        ("log(v + 2) + log2(v + 3)", |x| (x + 2.0).ln() + (x + 3.0).log2()),
        ("sqrt(v + 1) + inversesqrt(v + 2)", |x| (x + 1.0).sqrt() + (x + 2.0).powf(-0.5)),
        ("1 / sqrt(v + 2)", |x| (x + 2.0).powf(-0.5)),
        ("pow(v + 1, v + 2)", |x| (x + 1.0).powf(x + 2.0)),
        ("pow(v + 1, vec4(5)) + pow(v + 1, vec4(6))", |x| (x + 1.0).powi(5) + (x + 1.0).powi(6)),
        ("pow(v + 2, vec4(-1)) + pow(v + 2, vec4(0.5))", |x| (x + 2.0).recip() + (x + 2.0).sqrt()),
        ("clamp(v * 2, 0, 1) + clamp(v, -0.5, 0.2)", |x| {
            (x * 2.0).clamp(0.0, 1.0) + x.clamp(-0.5, 0.2)
        }),
        ("max(min(v * 2, 1), 0)", |x| (x * 2.0).clamp(0.0, 1.0)),
        ("mix(v, v * v, 0.25) + mix(vec4(2), vec4(5), v)", |x| 3.75 * x + 0.25 * x * x + 2.0),
        ("step(0.3, v)", |x| f32::from(x >= 0.3)),
        ("smoothstep(-0.5, 0.5, v)", |x| {
            let t = (x + 0.5).clamp(0.0, 1.0);
            3.0 * t * t - 2.0 * t * t * t
        }),
        ("3 - v * v", |x| 3.0 - x * x),
        ("v * v - 3", |x| x * x - 3.0),
        ("ldexp(v, ivec4(v * 30))", |x| x * 2f32.powi((x * 30.0) as i32)),
        ("isnan(sqrt(v))", |x| f32::from(x < 0.0)),
        ("isinf(exp2(v * 200))", |x| f32::from(x * 200.0 >= 128.0)),
    ];
    for (expression, expected) in cases {
        check(expression, |v| v.map(expected));
    }
}

#[test]
fn special_values_of_powers_and_angles() {
    let program = body("color = vec4(atan(v.x, v.y), pow(v.x, 2), sign(v.x), atan(v.x));");
    let values = [0.0, -0.0, 2.0, -2.0, 3e38, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let mut machine = Machine::new();
    for (at, (v, _)) in machine.lanes.iter_mut().enumerate() {
        (v[0], v[1]) = (values[at % 8], values[at / 8 % 8]);
    }
    for (outcome, &([y, x, ..], _)) in machine.run(&program).iter().zip(&machine.lanes) {
        let square = if y < 0.0 { f32::NAN } else { y * y };
        let expected = [y.atan2(x), square, f32::from(y > 0.0) - f32::from(y < 0.0), y.atan()];
        for (a, b) in outcome.unwrap().color.into_iter().zip(expected) {
            let agrees = a == b || (a - b).abs() < 1e-6 || a.is_nan() && b.is_nan();
            assert!(agrees, "{a} for {b} at {y}, {x}");
        }
    }
}

#[test]
fn functions_of_vectors() {
    check("atan(v.x, v.y), length(v), distance(v.xy, v.zw), length(v.x)", |v @ [x, y, z, w]| {
        [x.atan2(y), dot(&v, &v).sqrt(), (x - z).hypot(y - w), x.abs()]
    });
    check("normalize(v)", |v| v.map(|x| x / dot(&v, &v).sqrt()));
    check("cross(v.xyz, vec3(1, 2, 3)), 0", |[x, y, z, _]| {
        [3.0 * y - 2.0 * z, z - 3.0 * x, 2.0 * x - y, 0.0]
    });
    check("reflect(v.xy, vec2(0, 1)), faceforward(v.xy, v.zw, vec2(1, 0))", |[x, y, z, _]| {
        [x, -y, -x * z.signum(), -y * z.signum()]
    });
    // Snell's law, with total reflection beyond the critical angle.
    check("refract(vec2(sin(v.x), -cos(v.x)), vec2(0, 1), 1.5).x, 0, 0, 0", |[angle, ..]| {
        let sine = 1.5 * angle.sin();
        [if sine.abs() > 1.0 { 0.0 } else { sine }, 0.0, 0.0, 0.0]
    });
    check(
        "any(lessThan(v, vec4(-0.5))), all(greaterThan(v.xy, v.zw)), v[int(v.z < 0)] < 0, v == v.yxzw",
        |v| {
            [
                v.iter().any(|&x| x < -0.5),
                v[0] > v[2] && v[1] > v[3],
                v[usize::from(v[2] < 0.0)] < 0.0,
                false,
            ]
            .map(f32::from)
        },
    );
}

#[test]
fn matrices() {
    check("mat2(v) * vec2(2, 3), vec2(2, 3) * mat2(v)", |[a, b, c, d]| {
        [2.0 * a + 3.0 * c, 2.0 * b + 3.0 * d, 2.0 * a + 3.0 * b, 2.0 * c + 3.0 * d]
    });
    check("mat3x2(v, 1, 2) * transpose(mat3x2(1, 0, 0, 2, v.xy))", |[a, b, c, d]| {
        [a + a, b + 2.0 * a, 2.0 * c + b, 2.0 * d + 2.0 * b]
    });
    check("outerProduct(v.xyz, v.zw)[1], determinant(mat2(v))", |[a, b, c, d]| {
        [a * d, b * d, c * d, a * d - b * c]
    });
    check("determinant(mat4(v, 0, 2, v.xy, 0, 0, 3, v.z, 0, 0, 0, 4))", |[x, ..]| [24.0 * x; 4]);
    for size in 2..=4 {
        let m = format!("(mat{size}(5) + mat{size}(mat4(v, v.wxzy, v * v, v.yyxz)))");
        check(&format!("mat4(inverse({m}) * {m}) * vec4(1, 2, 3, 4)"), |_| [1.0, 2.0, 3.0, 4.0]);
    }
}

#[test]
fn floats_split_and_pack() {
    let program =
        body("int e; color.x = modf(v.x * 9, color.y); color.z = frexp(v.y * 99, e); color.w = e;");
    Machine::new().check_color(&program, |[x, y, ..], _| {
        let exponent = (y * 99.0).abs().log2().floor() + 1.0;
        [(x * 9.0).fract(), (x * 9.0).trunc(), y * 99.0 / exponent.exp2(), exponent]
    });
    let program = body(
        "words = uvec4(packUnorm4x8(v), packSnorm4x8(v), packSnorm2x16(v.xy), packHalf2x16(v.xy));",
    );
    Machine::new().check_words(&program, |v, _| {
        let pair =
            |convert: fn(f32) -> u16| u32::from(convert(v[0])) | u32::from(convert(v[1])) << 16;
        [
            u32::from_le_bytes(v.map(|x| (x * 255.0).round_ties_even() as u8)),
            u32::from_le_bytes(v.map(|x| (x * 127.0).round_ties_even() as i8 as u8)),
            pair(|x| (x * 32767.0).round_ties_even() as i16 as u16),
            pair(|x| half::f16::from_f32(x).to_bits()),
        ]
    });
    let program = body(
        "color = vec4(unpackUnorm4x8(u.x).z, unpackSnorm4x8(u.x).y, unpackUnorm2x16(u.x).y,
                      unpackHalf2x16(u.x & 0xbfffffffu).y);",
    );
    Machine::new().check_color(&program, |_, [x, ..]| {
        let (bytes, high) = (x.to_le_bytes(), (x >> 16) as u16);
        let signed = (f32::from(bytes[1] as i8) / 127.0).max(-1.0);
        [
            f32::from(bytes[2]) / 255.0,
            signed,
            f32::from(high) / 65535.0,
            half::f16::from_bits(high & 0xbfff).to_f32(),
        ]
    });
}

#[test]
fn bits_and_wide_arithmetic() {
    let program = body(
        "int count = int(u.z % 33), offset = int(u.w % (33 - count));
         words = uvec4(bitfieldExtract(u.x, offset, count), bitfieldExtract(int(u.x), offset, count),
                       bitfieldInsert(u.x, u.y, offset, count), bitfieldReverse(u.x) + bitCount(u.y));",
    );
    Machine::new().check_words(&program, |_, [x, y, z, w]| {
        let (count, offset) = (z % 33, w % (33 - z % 33));
        let mask = (1u64 << count) - 1;
        let field = u64::from(x) >> offset & mask;
        let signed = if field > mask / 2 { field | !mask } else { field };
        let inserted = u64::from(x) & !(mask << offset) | (u64::from(y) & mask) << offset;
        [
            field as u32,
            signed as u32,
            inserted as u32,
            x.reverse_bits().wrapping_add(y.count_ones()),
        ]
    });
    let program = body(
        "int i = int(u.x) >> (u.y & 31);
         words = uvec4(findLSB(i), findMSB(i), findMSB(uint(i)), abs(i) + sign(i) + clamp(i, -3, 9));",
    );
    Machine::new().check_words(&program, |_, [x, y, ..]| {
        let i = x.cast_signed() >> (y & 31);
        let top = |bits: i32| bits.cast_unsigned().checked_ilog2().unwrap_or(u32::MAX);
        [
            top(i & -i),
            top(i.max(!i)),
            top(i),
            (i.abs() + i.signum() + i.clamp(-3, 9)).cast_unsigned(),
        ]
    });
    let program = body(
        "uint low; int high, rest; uaddCarry(u.x, u.y, words.x); usubBorrow(u.x, u.y, words.y);
         umulExtended(u.x, u.y, words.z, low); imulExtended(int(u.x), int(u.y), high, rest); words.w = high ^ low;",
    );
    Machine::new().check_words(&program, |_, [x, y, ..]| {
        let (wide, signed) =
            (u64::from(x) * u64::from(y), i64::from(x as i32) * i64::from(y as i32));
        [
            x.overflowing_add(y).1.into(),
            (x < y).into(),
            (wide >> 32) as u32,
            (signed >> 32) as u32 ^ wide as u32,
        ]
    });
}

#[test]
fn division_by_any_constant_is_exact() {
    let mut shader = fragment_module(
        "layout(constant_id = 0) const int d = 1;
         void main() { words = uvec4(u.x / uint(d), u.x % uint(d), int(u.x) / d, int(u.x) % d); }",
    );
    let mut random = Random::new(2);
    let random =
        (0..200).map(|_| (random.bits() >> random.index(31)).cast_signed().wrapping_add(1));
    for divisor in (-40..=130).chain([i32::MAX, i32::MIN, 641]).chain(random).filter(|&d| d != 0) {
        let unsigned = divisor.cast_unsigned();
        shader.specialization = vec![(0, unsigned)];
        let mut machine = Machine::new();
        // The dividends next to the largest multiples are the first to go wrong.
        let edges = [
            0,
            1 << 31,
            unsigned,
            u32::MAX / unsigned * unsigned,
            (i32::MAX / divisor * divisor) as u32,
        ];
        let edges = edges
            .into_iter()
            .flat_map(|edge| [edge, edge.wrapping_sub(1), edge.wrapping_neg(), !edge]);
        machine.lanes.iter_mut().zip(edges).for_each(|(lane, edge)| lane.1[0] = edge);
        machine.check_words(&build(&shader, &Default::default()), |_, [x, ..]| {
            let (n, d) = (i64::from(x.cast_signed()), i64::from(divisor));
            [x / unsigned, x % unsigned, (n / d) as u32, ((n % d + d) % d) as u32]
        });
    }
}
