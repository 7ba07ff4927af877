//! Functions built from the hardware's reciprocal, square root, exponential and logarithm.
//!
//! Each follows the method of NVIDIA's driver, so that it costs about as much.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI};

use crate::compile::graph::{Expression, Graph, Value};
use crate::ir::AluOp::*;
use crate::vector::SIGN_BIT;

// Least-squares fits of (f(x) − x) ÷ x³, in rising powers of x².
/// On 0..=0.5.
const ASIN: [f32; 6] =
    [0.166_666_61, 0.075_004_67, 0.044_523_027, 0.031_763_934, 0.014_582_704, 0.037_339_83];
/// On 0..=1, over [`ATAN_DENOMINATOR`].
const ATAN_NUMERATOR: [f32; 3] = [-6.520_617_5, -5.649_793_6, -0.822_970_6];
const ATAN_DENOMINATOR: [f32; 4] = [19.561_855, 28.686_375, 11.298_229, 1.0];
/// Up to [`TANH_SERIES_END`].
const TANH: [f32; 4] = [-0.333_326_46, 0.133_138_37, -0.052_242_737, 0.015_653_113];
const TANH_SERIES_END: f32 = 0.6;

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

/// Whatever the power, a negative base gives NaN.
pub fn pow(graph: &mut Graph, [x, y]: [Value; 2]) -> Value {
    graph.build((Exp2, (FMul, (Log2, x), y)))
}

/// `x + x³ × (c₀ + c₁x² + …)`.
fn odd_series(graph: &mut Graph, x: Value, coefficients: &[f32]) -> Value {
    let square = (FMul, x, x);
    let series = polynomial(graph, square, coefficients);
    graph.build((Fma, (FMul, series, square), x, x))
}

/// Whether |x| is above ½, and there half of acos |x|, elsewhere asin |x|.
fn reduced_asin(graph: &mut Graph, x: Value) -> (Value, Value) {
    let is_steep = graph.build((FLess, 0.5, (FAbs, x)));
    let half_chord = (Sqrt, (FMul, (FSub, 1.0, (FAbs, x)), 0.5));
    let sine = graph.build((Select, is_steep, half_chord, (FAbs, x)));
    (is_steep, odd_series(graph, sine, &ASIN))
}

pub fn acos(graph: &mut Graph, [x]: [Value; 1]) -> Value {
    let (is_steep, angle) = reduced_asin(graph, x);
    let angle = graph.build((Select, is_steep, (FAdd, angle, angle), (FSub, FRAC_PI_2, angle)));
    graph.build((Select, (FLess, x, 0.0), (FSub, PI, angle), angle))
}

pub fn asin(graph: &mut Graph, [x]: [Value; 1]) -> Value {
    let (is_steep, angle) = reduced_asin(graph, x);
    with_sign_of(graph, (Select, is_steep, (Fma, angle, -2.0, FRAC_PI_2), angle), x)
}

/// The angle in the first quadrant whose tangent is `ratio`, or where steep its reciprocal.
fn reduced_atan(graph: &mut Graph, ratio: Value, is_steep: Value) -> Value {
    let square = (FMul, ratio, ratio);
    let above = (FMul, (FMul, polynomial(graph, square, &ATAN_NUMERATOR), square), ratio);
    let below = polynomial(graph, square, &ATAN_DENOMINATOR);
    let angle = graph.build((Fma, above, (Reciprocal, below), ratio));
    graph.build((Select, is_steep, (FSub, FRAC_PI_2, angle), angle))
}

pub fn atan(graph: &mut Graph, [x]: [Value; 1]) -> Value {
    let is_steep = graph.build((FLess, 1.0, (FAbs, x)));
    let ratio = graph.build((Select, is_steep, (Reciprocal, (FAbs, x)), (FAbs, x)));
    let angle = reduced_atan(graph, ratio, is_steep);
    with_sign_of(graph, angle, x)
}

/// Zeros, infinities and NaNs give what IEEE 754 says.
pub fn atan2(graph: &mut Graph, [y, x]: [Value; 2]) -> Value {
    let (rise, run) = ((FAbs, y), (FAbs, x));
    let sum = (FAdd, rise, run);
    // The reciprocal of a huge number would be flushed to zero.
    let scaled = |side| (Select, (FLess, 16.0, sum), (FMul, side, 1.0 / 16.0), side);
    let (smaller, larger) = ((FMin, scaled(rise), scaled(run)), (FMax, scaled(rise), scaled(run)));
    let ratio = graph.build((FMul, smaller, (Reciprocal, larger)));
    let is_steep = graph.build((FLess, run, rise));
    let mut angle = reduced_atan(graph, ratio, is_steep);
    let is_left = (SLess, x, 0);
    angle = graph.build((Select, is_left, (FSub, PI, angle), angle));
    for (length, on_right) in [(0.0, 0.0), (f32::INFINITY, FRAC_PI_4)] {
        let both = (And, (FEqual, rise, length), (FEqual, run, length));
        angle = graph.build((Select, both, (Select, is_left, PI - on_right, on_right), angle));
    }
    with_sign_of(graph, (Select, (FNotEqual, sum, sum), sum, angle), y)
}

/// Written so that an exponential that overflows gives ±1.
pub fn tanh(graph: &mut Graph, [x]: [Value; 1]) -> Value {
    let growth = (Exp2, (FMul, x, 2.0 * LOG2_E));
    let far = graph.build((Fma, (Reciprocal, (FAdd, growth, 1.0)), -2.0, 1.0));
    let near = odd_series(graph, x, &TANH);
    graph.build((Select, (FLess, (FAbs, x), TANH_SERIES_END), near, far))
}

pub fn asinh(graph: &mut Graph, [x]: [Value; 1]) -> Value {
    with_sign_of(graph, log((FAdd, (FAbs, x), (Sqrt, (Fma, x, x, 1.0)))), x)
}
