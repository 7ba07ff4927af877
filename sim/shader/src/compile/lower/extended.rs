//! The GLSL.std.450 instructions.

use std::f32::consts::PI;

use rspirv::spirv::GlslStd450Op as Glsl;

use super::packing::{self, Field};
use super::transcendental::{self, exp, log};
use super::{Lowering, geometry, mismatch};
use crate::compile::graph::{Graph, Value};
use crate::compile::spirv::Instruction;
use crate::compile::{Fallible, unsupported};
use crate::ir::AluOp::*;

type Function<const N: usize> = fn(&mut Graph, [Value; N]) -> Value;

fn unary(op: Glsl) -> Option<Function<1>> {
    Some(match op {
        Glsl::Round | Glsl::RoundEven => |g, [x]| g.build((RoundEven, x)),
        Glsl::Trunc => |g, [x]| g.build((Trunc, x)),
        Glsl::Floor => |g, [x]| g.build((Floor, x)),
        Glsl::Ceil => |g, [x]| g.build((Ceil, x)),
        Glsl::Fract => |g, [x]| g.build((FSub, x, (Floor, x))),
        Glsl::FAbs => |g, [x]| g.build((FAbs, x)),
        Glsl::SAbs => |g, [x]| g.build((SMax, x, (ISub, 0, x))),
        // As an integer, true is −1.
        Glsl::FSign => |g, [x]| {
            g.build((SignedToFloat, (IAdd, (UShiftRight, (FLess, 0.0, x), 31), (FLess, x, 0.0))))
        },
        Glsl::SSign => |g, [x]| g.build((SMin, (SMax, x, u32::MAX), 1)),
        Glsl::Radians => |g, [x]| g.build((FMul, x, PI / 180.0)),
        Glsl::Degrees => |g, [x]| g.build((FMul, x, 180.0 / PI)),
        Glsl::Sin => |g, [x]| g.build((Sin, x)),
        Glsl::Cos => |g, [x]| g.build((Cos, x)),
        Glsl::Tan => |g, [x]| g.build((FMul, (Sin, x), (Reciprocal, (Cos, x)))),
        Glsl::Asin => transcendental::asin,
        Glsl::Acos => transcendental::acos,
        Glsl::Atan => transcendental::atan,
        Glsl::Sinh => |g, [x]| g.build((FMul, (FSub, exp(x), exp((FNeg, x))), 0.5)),
        Glsl::Cosh => |g, [x]| g.build((FMul, (FAdd, exp(x), exp((FNeg, x))), 0.5)),
        Glsl::Tanh => transcendental::tanh,
        Glsl::Asinh => transcendental::asinh,
        Glsl::Acosh => |g, [x]| g.build(log((FAdd, x, (Sqrt, (Fma, x, x, -1.0))))),
        Glsl::Atanh => {
            |g, [x]| g.build((FMul, log((FMul, (FAdd, 1.0, x), (Reciprocal, (FSub, 1.0, x)))), 0.5))
        }
        Glsl::Exp => |g, [x]| g.build(exp(x)),
        Glsl::Log => |g, [x]| g.build(log(x)),
        Glsl::Exp2 => |g, [x]| g.build((Exp2, x)),
        Glsl::Log2 => |g, [x]| g.build((Log2, x)),
        Glsl::Sqrt => |g, [x]| g.build((Sqrt, x)),
        Glsl::InverseSqrt => |g, [x]| g.build((InverseSqrt, x)),
        Glsl::FindUMsb => |g, [x]| g.build((ISub, 31, (LeadingZeros, x))),
        Glsl::FindSMsb => {
            |g, [x]| g.build((ISub, 31, (LeadingZeros, (Xor, x, (SShiftRight, x, 31)))))
        }
        Glsl::FindILsb => |g, [x]| g.build((ISub, 31, (LeadingZeros, (And, x, (ISub, 0, x))))),
        _ => return None,
    })
}

fn binary(op: Glsl) -> Option<Function<2>> {
    Some(match op {
        Glsl::FMin | Glsl::NMin => |g, [a, b]| g.build((FMin, a, b)),
        Glsl::FMax | Glsl::NMax => |g, [a, b]| g.build((FMax, a, b)),
        Glsl::UMin => |g, [a, b]| g.build((UMin, a, b)),
        Glsl::UMax => |g, [a, b]| g.build((UMax, a, b)),
        Glsl::SMin => |g, [a, b]| g.build((SMin, a, b)),
        Glsl::SMax => |g, [a, b]| g.build((SMax, a, b)),
        Glsl::Step => |g, [edge, x]| g.build((Select, (FLess, x, edge), 0.0, 1.0)),
        Glsl::Atan2 => transcendental::atan2,
        Glsl::Pow => transcendental::pow,
        Glsl::Ldexp => packing::ldexp,
        _ => return None,
    })
}

fn ternary(op: Glsl) -> Option<Function<3>> {
    Some(match op {
        Glsl::FClamp | Glsl::NClamp => {
            |g, [x, low, high]| match (low, high) == (Value::ZERO, Value::float(1.0)) {
                true => g.build((FSaturate, x)),
                false => g.build((FMin, (FMax, x, low), high)),
            }
        }
        Glsl::UClamp => |g, [x, low, high]| g.build((UMin, (UMax, x, low), high)),
        Glsl::SClamp => |g, [x, low, high]| g.build((SMin, (SMax, x, low), high)),
        Glsl::Fma => |g, [a, b, c]| g.build((Fma, a, b, c)),
        // The second form gives x and y exactly at the ends; the first folds to one instruction.
        Glsl::FMix => |g, [x, y, t]| match x.constant().and(y.constant()) {
            Some(_) => g.build((FAdd, x, (FMul, (FSub, y, x), t))),
            None => g.build((FAdd, (FSub, x, (FMul, x, t)), (FMul, y, t))),
        },
        Glsl::SmoothStep => smooth_step,
        _ => return None,
    })
}

fn smooth_step(graph: &mut Graph, [low, high, x]: [Value; 3]) -> Value {
    let width = graph.build((FSub, high, low));
    let share = match width.constant().map(f32::from_bits) {
        Some(width) if width.is_normal() => {
            let slope = width.recip();
            graph.build((Fma, x, slope, (FMul, low, -slope)))
        }
        _ => graph.build((FMul, (FSub, x, low), (Reciprocal, width))),
    };
    let t = (FSaturate, share);
    graph.build((FMul, (FMul, t, t), (Fma, t, -2.0, 3.0)))
}

/// The fields of a packing instruction, and whether it packs them or unpacks them.
fn fields(op: Glsl) -> Option<(Field, u32, bool)> {
    Some(match op {
        Glsl::PackSnorm4x8 => (Field::Signed, 4, true),
        Glsl::PackUnorm4x8 => (Field::Unsigned, 4, true),
        Glsl::PackSnorm2x16 => (Field::Signed, 2, true),
        Glsl::PackUnorm2x16 => (Field::Unsigned, 2, true),
        Glsl::PackHalf2x16 => (Field::Half, 2, true),
        Glsl::UnpackSnorm4x8 => (Field::Signed, 4, false),
        Glsl::UnpackUnorm4x8 => (Field::Unsigned, 4, false),
        Glsl::UnpackSnorm2x16 => (Field::Signed, 2, false),
        Glsl::UnpackUnorm2x16 => (Field::Unsigned, 2, false),
        Glsl::UnpackHalf2x16 => (Field::Half, 2, false),
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn extended(&mut self, instruction: &Instruction) -> Fallible<Vec<Value>> {
        let (set, number) = (self.module.name(instruction.operand(0)?), instruction.operand(1)?);
        let Some(op) = Glsl::from_u32(number).filter(|_| set == "GLSL.std.450") else {
            return Err(unsupported(format!("instruction {number} of the set `{set}`")));
        };
        let i = &Instruction { operands: instruction.rest(2), ..*instruction };
        match op {
            _ if let Some(apply) = unary(op) => self.componentwise(i, apply),
            _ if let Some(apply) = binary(op) => self.componentwise(i, apply),
            _ if let Some(apply) = ternary(op) => self.componentwise(i, apply),
            _ if let Some((field, count, packs)) = fields(op) => {
                let words = self.sized(i, 0, if packs { count as usize } else { 1 })?;
                Ok(match packs {
                    true => vec![packing::pack(&mut self.graph, field, &words)],
                    false => packing::unpack(&mut self.graph, field, words[0], count),
                })
            }
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => self.split(op, i),
            Glsl::Determinant | Glsl::MatrixInverse => {
                let matrix = self.operand(i, 0)?;
                match self.types.matrix(matrix.ty)? {
                    (rows, columns) if rows != columns => Err(mismatch(i)),
                    (size, _) if op == Glsl::Determinant => {
                        Ok(vec![geometry::determinant(&mut self.graph, &matrix.words, size)])
                    }
                    (size, _) => Ok(geometry::inverse(&mut self.graph, &matrix.words, size)),
                }
            }
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                self.interpolate(op, i)
            }
            _ => self.geometric(op, i),
        }
    }

    /// Splits floats in two. The second parts are either stored or returned after the first.
    fn split(&mut self, op: Glsl, instruction: &Instruction) -> Fallible<Vec<Value>> {
        let parts = self.vector(instruction, 0)?.into_iter().map(|x| match op {
            Glsl::Frexp | Glsl::FrexpStruct => packing::frexp(&mut self.graph, x),
            _ => (self.graph.build((FSub, x, (Trunc, x))), self.graph.build((Trunc, x))),
        });
        let (mut first, second): (Vec<_>, Vec<_>) = parts.unzip();
        match op {
            Glsl::Modf | Glsl::Frexp => self.store(instruction, 1, &second)?,
            _ => first.extend(second),
        }
        Ok(first)
    }

    fn geometric(&mut self, op: Glsl, instruction: &Instruction) -> Fallible<Vec<Value>> {
        let a = self.vector(instruction, 0)?;
        let (b, c) = (self.sized(instruction, 1, a.len()), self.sized(instruction, 2, a.len()));
        let (eta, graph) = (self.scalar(instruction, 2), &mut self.graph);
        Ok(match op {
            Glsl::Length => vec![geometry::length(graph, &a)],
            Glsl::Normalize => geometry::normalize(graph, &a),
            Glsl::Distance => vec![geometry::distance(graph, &a, &b?)],
            Glsl::Cross if a.len() == 3 => geometry::cross(graph, &a, &b?),
            Glsl::Reflect => geometry::reflect(graph, &a, &b?),
            Glsl::Refract => geometry::refract(graph, &a, &b?, eta?),
            Glsl::FaceForward => geometry::face_forward(graph, &a, &b?, &c?),
            _ => return Err(unsupported(format!("{op:?} with these operands"))),
        })
    }
}
