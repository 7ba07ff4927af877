//! SPIR-V's own arithmetic.

use rspirv::spirv::Op;

use super::{Lowered, Lowering};
use crate::compile::graph::{Graph, Value};
use crate::compile::spirv::Instruction;
use crate::ir::AluOp::{self, *};
use crate::vector::SIGN_BIT;

fn unary(op: Op) -> Option<AluOp> {
    Some(match op {
        Op::Bitcast | Op::UConvert | Op::SConvert | Op::FConvert => Move,
        Op::FNegate => FNeg,
        Op::Not | Op::LogicalNot => Not,
        Op::ConvertFToS => FloatToSigned,
        Op::ConvertFToU => FloatToUnsigned,
        Op::ConvertSToF => SignedToFloat,
        Op::ConvertUToF => UnsignedToFloat,
        Op::BitCount => BitCount,
        Op::BitReverse => BitReverse,
        _ => return None,
    })
}

fn binary(op: Op) -> Option<AluOp> {
    Some(match op {
        Op::FAdd => FAdd,
        Op::FSub => FSub,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => FMul,
        Op::IAdd => IAdd,
        Op::ISub => ISub,
        Op::IMul => IMul,
        Op::SDiv => SDiv,
        Op::UDiv => UDiv,
        Op::SRem => SRem,
        Op::UMod => URem,
        Op::BitwiseAnd | Op::LogicalAnd => And,
        Op::BitwiseOr | Op::LogicalOr => Or,
        Op::BitwiseXor | Op::LogicalNotEqual => Xor,
        Op::ShiftLeftLogical => ShiftLeft,
        Op::ShiftRightLogical => UShiftRight,
        Op::ShiftRightArithmetic => SShiftRight,
        Op::IEqual | Op::LogicalEqual => IEqual,
        Op::INotEqual => INotEqual,
        Op::SLessThan => SLess,
        Op::SLessThanEqual => SLessEqual,
        Op::ULessThan => ULess,
        Op::ULessThanEqual => ULessEqual,
        Op::FOrdEqual => FEqual,
        Op::FUnordNotEqual => FNotEqual,
        Op::FOrdLessThan => FLess,
        Op::FOrdLessThanEqual => FLessEqual,
        _ => return None,
    })
}

fn compound_binary(op: Op) -> Option<fn(&mut Graph, [Value; 2]) -> Value> {
    Some(match op {
        Op::SGreaterThan => |g, [a, b]| g.build((SLess, b, a)),
        Op::SGreaterThanEqual => |g, [a, b]| g.build((SLessEqual, b, a)),
        Op::UGreaterThan => |g, [a, b]| g.build((ULess, b, a)),
        Op::UGreaterThanEqual => |g, [a, b]| g.build((ULessEqual, b, a)),
        Op::FOrdGreaterThan => |g, [a, b]| g.build((FLess, b, a)),
        Op::FOrdGreaterThanEqual => |g, [a, b]| g.build((FLessEqual, b, a)),
        Op::FOrdNotEqual => |g, [a, b]| g.build((Or, (FLess, a, b), (FLess, b, a))),
        Op::FUnordEqual => |g, [a, b]| g.build((Not, (Or, (FLess, a, b), (FLess, b, a)))),
        Op::FUnordLessThan => |g, [a, b]| g.build((Not, (FLessEqual, b, a))),
        Op::FUnordLessThanEqual => |g, [a, b]| g.build((Not, (FLess, b, a))),
        Op::FUnordGreaterThan => |g, [a, b]| g.build((Not, (FLessEqual, a, b))),
        Op::FUnordGreaterThanEqual => |g, [a, b]| g.build((Not, (FLess, a, b))),
        Op::FDiv => |g, [a, b]| divide(g, a, b),
        Op::FMod => |g, [a, b]| remainder(g, Floor, a, b),
        Op::FRem => |g, [a, b]| remainder(g, Trunc, a, b),
        Op::SMod => |g, [a, b]| signed_modulo(g, a, b),
        _ => return None,
    })
}

/// Hardware has no divider. Only constants divide exactly.
pub fn divide(graph: &mut Graph, a: Value, b: Value) -> Value {
    match (a, b) {
        (Value::Constant(a), Value::Constant(b)) => {
            Value::float(f32::from_bits(a) / f32::from_bits(b))
        }
        _ => graph.build((FMul, a, (Reciprocal, b))),
    }
}

fn remainder(graph: &mut Graph, round: AluOp, a: Value, b: Value) -> Value {
    let quotient = divide(graph, a, b);
    graph.build((FSub, a, (FMul, b, (round, quotient))))
}

/// The remainder with the divisor's sign.
fn signed_modulo(graph: &mut Graph, a: Value, b: Value) -> Value {
    let positive = b.constant().filter(|bits| bits.cast_signed() > 0);
    if let Some(divisor) = positive.filter(|divisor| divisor.is_power_of_two()) {
        return graph.build((And, a, divisor - 1));
    }
    let rest = graph.build((SRem, a, b));
    let has_wrong_sign = match positive {
        Some(_) => graph.build((SLess, rest, 0)),
        None => graph.build((And, (INotEqual, rest, 0), (SLess, (Xor, rest, b), 0))),
    };
    graph.build((Select, has_wrong_sign, (IAdd, rest, b), rest))
}

/// The lowest `count` bits, for a count from 0 to 32.
pub fn low_bits(graph: &mut Graph, count: Value) -> Value {
    graph.build((Select, (ULess, count, 32), (IAdd, (ShiftLeft, 1, count), u32::MAX), u32::MAX))
}

pub fn extract_unsigned(graph: &mut Graph, [base, offset, count]: [Value; 3]) -> Value {
    let mask = low_bits(graph, count);
    graph.build((And, (UShiftRight, base, offset), mask))
}

pub fn extract_signed(graph: &mut Graph, [base, offset, count]: [Value; 3]) -> Value {
    let spare = (ISub, 32, count);
    let field = (SShiftRight, (ShiftLeft, base, (ISub, spare, offset)), spare);
    graph.build((Select, (IEqual, count, 0), 0, field))
}

fn insert(graph: &mut Graph, [base, field, offset, count]: [Value; 4]) -> Value {
    let mask = (ShiftLeft, low_bits(graph, count), offset);
    graph.build((Or, (And, base, (Not, mask)), (And, (ShiftLeft, field, offset), mask)))
}

/// The two halves of a result that needs more than 32 bits.
fn extended(op: Op, graph: &mut Graph, a: Value, b: Value) -> [Value; 2] {
    match op {
        Op::IAddCarry => {
            [graph.build((IAdd, a, b)), graph.build((And, (ULess, (IAdd, a, b), a), 1))]
        }
        Op::ISubBorrow => [graph.build((ISub, a, b)), graph.build((And, (ULess, a, b), 1))],
        Op::UMulExtended => [graph.build((IMul, a, b)), graph.build((UMulHigh, a, b))],
        _ => [graph.build((IMul, a, b)), graph.build((SMulHigh, a, b))],
    }
}

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self, instruction: &Instruction) -> Lowered {
        let i = instruction;
        match i.op {
            op if let Some(op) = unary(op) => self.componentwise(i, |g, [a]| g.build((op, a))),
            op if let Some(op) = binary(op) => {
                self.componentwise(i, |g, [a, b]| g.build((op, a, b)))
            }
            op if let Some(apply) = compound_binary(op) => self.componentwise(i, apply),
            Op::Select => self.componentwise(i, |g, [a, b, c]| g.build((Select, a, b, c))),
            Op::SNegate => self.componentwise(i, |g, [a]| g.build((ISub, 0, a))),
            Op::IsNan => self.componentwise(i, |g, [a]| g.build((FNotEqual, a, a))),
            Op::IsInf => {
                self.componentwise(i, |g, [a]| g.build((FEqual, (FAbs, a), f32::INFINITY)))
            }
            Op::QuantizeToF16 => self.componentwise(i, |g, [a]| {
                let rounded = (HalfToFloat, (FloatToHalf, a));
                let is_denormal = (FLess, (FAbs, rounded), half::f16::MIN_POSITIVE.to_f32());
                g.build((Select, is_denormal, (And, a, SIGN_BIT), rounded))
            }),
            Op::BitFieldUExtract => self.componentwise(i, extract_unsigned),
            Op::BitFieldSExtract => self.componentwise(i, extract_signed),
            Op::BitFieldInsert => self.componentwise(i, insert),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let a = self.operand(i, 0)?.words;
                let b = self.sized(i, 1, a.len())?;
                let halves =
                    a.iter().zip(&*b).map(|(&a, &b)| extended(i.op, &mut self.graph, a, b));
                let (low, high): (Vec<_>, Vec<_>) = halves.map(<(_, _)>::from).unzip();
                Ok([low, high].concat())
            }
            Op::Any | Op::All => {
                let (op, start) =
                    if i.op == Op::Any { (Or, Value::ZERO) } else { (And, Value::TRUE) };
                let words = self.operand(i, 0)?.words;
                Ok(vec![
                    words.iter().fold(start, |so_far, &word| self.graph.build((op, so_far, word))),
                ])
            }
            _ => return Ok(None),
        }
        .map(Some)
    }
}
