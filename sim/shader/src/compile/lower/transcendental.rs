//! Functions built from the hardware's reciprocal, square root, exponential and logarithm.

use std::f32::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use crate::compile::graph::{Expression, Graph, Value};
use crate::ir::AluOp::*;

const SIGN_BIT: u32 = 1 << 31;
/// Larger whole powers cost less through the logarithm.
const LARGEST_MULTIPLIED_POWER: f32 = 8.0;

/// Abramowitz and Stegun 4.4.46: acos(x) ÷ √(1 − x) on 0..=1, in rising powers of x.
const ACOS: [f32; 8] = [
    FRAC_PI_2,
    -0.214_598_8,
    0.088_978_99,
    -0.050_174_303,
    0.030_891_88,
    -0.017_088_126,
    0.006_670_09,
    -0.001_262_491,
];
/// Abramowitz and Stegun 4.4.49: atan(x) ÷ x on 0..=1, in rising powers of x².
const ATAN: [f32; 9] = [
    1.0,
    -0.333_331_45,
    0.199_935_51,
    -0.142_089,
    0.106_562_64,
    -0.075_289_64,
    0.042_909_615,
    -0.016_165_737,
    0.002_866_226,
];

fn polynomial(graph: &mut Graph, x: impl Expression, coefficients: &[f32]) -> Value {
    let (x, terms) = (graph.build(x), coefficients.iter().rev().map(|&term| Value::float(term)));
    terms.reduce(|sum, term| graph.build((Fma, sum, x, term))).unwrap_or(Value::ZERO)
}

fn with_sign_of(graph: &mut Graph, magnitude: impl Expression, signed: Value) -> Value {
    graph.build((Or, (FAbs, magnitude), (And, signed, SIGN_BIT)))
}

pub fn exp(x: impl Expression + Copy) -> impl Expression + Copy {
    (Exp2, (FMul, x, LOG2_E))
}

pub fn log(x: impl Expression) -> impl Expression {
    (FMul, (Log2, x), LN_2)
}

pub fn pow(graph: &mut Graph, [x, y]: [Value; 2]) -> Value {
    match y.constant().map(f32::from_bits) {
        Some(0.0) => Value::float(1.0),
        Some(0.5) => graph.build((Sqrt, x)),
        Some(-0.5) => graph.build((InverseSqrt, x)),
        Some(-1.0) => graph.build((Reciprocal, x)),
        Some(power @ 1.0..=LARGEST_MULTIPLIED_POWER) if power.fract() == 0.0 => {
            let power = power as u32;
            (0..power.ilog2()).rev().fold(x, |so_far, bit| {
                let square = graph.build((FMul, so_far, so_far));
                if power >> bit & 1 == 1 { graph.build((FMul, square, x)) } else { square }
            })
        }
        _ => graph.build((Exp2, (FMul, (Log2, x), y))),
    }
}

fn acos_of_magnitude(graph: &mut Graph, x: Value) -> Value {
    let series = polynomial(graph, (FAbs, x), &ACOS);
    graph.build((FMul, series, (Sqrt, (FSub, 1.0, (FAbs, x)))))
}

pub fn acos(graph: &mut Graph, [x]: [Value; 1]) -> Value {
    let angle = acos_of_magnitude(graph, x);
    graph.build((Select, (FLess, x, 0.0), (FSub, PI, angle), angle))
}

pub fn asin(graph: &mut Graph, [x]: [Value; 1]) -> Value {
    let angle = acos_of_magnitude(graph, x);
    with_sign_of(graph, (FSub, FRAC_PI_2, angle), x)
}

/// At the origin, where it is undefined, this gives 0 as hardware does.
pub fn atan2(graph: &mut Graph, [y, x]: [Value; 2]) -> Value {
    let (rise, run) = ((FAbs, y), (FAbs, x));
    let larger = (FMax, (FMax, run, f32::MIN_POSITIVE), rise);
    let ratio = graph.build((FMul, (FMin, rise, run), (Reciprocal, larger)));
    let octant = (FMul, polynomial(graph, (FMul, ratio, ratio), &ATAN), ratio);
    let quadrant = graph.build((Select, (FLess, run, rise), (FSub, FRAC_PI_2, octant), octant));
    with_sign_of(graph, (Select, (FLess, x, 0.0), (FSub, PI, quadrant), quadrant), y)
}

/// Written so that an exponential that overflows gives ±1.
pub fn tanh(graph: &mut Graph, [x]: [Value; 1]) -> Value {
    graph.build((Fma, (Reciprocal, (FAdd, (Exp2, (FMul, x, 2.0 * LOG2_E)), 1.0)), -2.0, 1.0))
}

pub fn asinh(graph: &mut Graph, [x]: [Value; 1]) -> Value {
    with_sign_of(graph, log((FAdd, (FAbs, x), (Sqrt, (Fma, x, x, 1.0)))), x)
}
