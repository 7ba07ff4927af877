//! Functions that work on the bits of floats.

use super::arithmetic::{extract_signed, extract_unsigned};
use crate::compile::graph::{Graph, Value};
use crate::ir::AluOp::*;
use crate::vector::SIGN_BIT;

const MANTISSA_BITS: u32 = 23;
const EXPONENT_MASK: u32 = 0xff << MANTISSA_BITS;
const EXPONENT_BIAS: u32 = 127;

/// How each float is stored in its share of a word.
#[derive(Clone, Copy)]
pub enum Field {
    Signed,
    Unsigned,
    Half,
}

pub fn pack(graph: &mut Graph, field: Field, vector: &[Value]) -> Value {
    let bits = 32 / vector.len() as u32;
    let mask = u32::MAX >> (32 - bits);
    (0..).zip(vector).fold(Value::ZERO, |word, (index, &x)| {
        let packed = match field {
            Field::Signed => {
                let scaled = (FMul, (FMin, (FMax, x, -1.0), 1.0), (mask / 2) as f32);
                graph.build((And, (FloatToSigned, (RoundEven, scaled)), mask))
            }
            Field::Unsigned => {
                graph.build((FloatToUnsigned, (RoundEven, (FMul, (FSaturate, x), mask as f32))))
            }
            Field::Half => graph.build((FloatToHalf, x)),
        };
        graph.build((Or, word, (ShiftLeft, packed, index * bits)))
    })
}

pub fn unpack(graph: &mut Graph, field: Field, word: Value, count: u32) -> Vec<Value> {
    let bits = 32 / count;
    let mask = u32::MAX >> (32 - bits);
    let component = |index| {
        let place = [word, Value::Constant(index * bits), Value::Constant(bits)];
        let unsigned = extract_unsigned(graph, place);
        match field {
            Field::Signed => {
                let number = (SignedToFloat, extract_signed(graph, place));
                graph.build((FMax, (FMul, number, 1.0 / (mask / 2) as f32), -1.0))
            }
            Field::Unsigned => graph.build((FMul, (UnsignedToFloat, unsigned), 1.0 / mask as f32)),
            Field::Half => graph.build((HalfToFloat, unsigned)),
        }
    };
    (0..count).map(component).collect()
}

/// The significand and the exponent. Denormals count as zero, as GLSL allows.
pub fn frexp(graph: &mut Graph, x: Value) -> (Value, Value) {
    let biased = (UShiftRight, (And, x, EXPONENT_MASK), MANTISSA_BITS);
    let is_zero = (IEqual, biased, 0);
    let significand = (Or, (And, x, !EXPONENT_MASK), 0.5);
    (
        graph.build((Select, is_zero, (And, x, SIGN_BIT), significand)),
        graph.build((Select, is_zero, 0, (ISub, biased, EXPONENT_BIAS - 1))),
    )
}

/// Scales in two steps, since the whole power of two may not be a float.
pub fn ldexp(graph: &mut Graph, [x, exponent]: [Value; 2]) -> Value {
    let exponent = graph.build((SMin, (SMax, exponent, (-252i32).cast_unsigned()), 254));
    let half = graph.build((SShiftRight, exponent, 1));
    let rest = graph.build((ISub, exponent, half));
    let power = |exponent| (ShiftLeft, (IAdd, exponent, EXPONENT_BIAS), MANTISSA_BITS);
    graph.build((FMul, (FMul, x, power(half)), power(rest)))
}
