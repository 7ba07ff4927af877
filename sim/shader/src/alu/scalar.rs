//! The arithmetic that host SIMD lacks, done lane by lane.

use crate::VECTOR_LANES;
use crate::ir::{AluOp, AtomicOp};
use crate::vector::NAN_BITS;
use half::f16;

type Vector = [u32; VECTOR_LANES];

const HALF_NAN_BITS: u32 = 0x7fff;

pub(super) fn apply(op: AluOp, a: Vector, b: Vector) -> Vector {
    match op {
        AluOp::SMulHigh => {
            each(a, b, |a, b| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32)
        }
        AluOp::UMulHigh => each(a, b, |a, b| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        AluOp::SDiv => divide(a, b, |a, b| (a as i32).wrapping_div(b as i32) as u32),
        AluOp::UDiv => divide(a, b, |a, b| a / b),
        AluOp::SRem => divide(a, b, |a, b| (a as i32).wrapping_rem(b as i32) as u32),
        AluOp::URem => divide(a, b, |a, b| a % b),
        AluOp::FloatToHalf => a.map(|bits| match f32::from_bits(bits) {
            value if value.is_nan() => HALF_NAN_BITS,
            value => f16::from_f32(value).to_bits().into(),
        }),
        AluOp::HalfToFloat => a.map(|bits| match f16::from_bits(bits as u16) {
            value if value.is_nan() => NAN_BITS,
            value => value.to_f32().to_bits(),
        }),
        AluOp::LeadingZeros => a.map(u32::leading_zeros),
        _ => unreachable!("{op:?} has a vector form"),
    }
}

impl AtomicOp {
    /// The word that replaces `old`.
    pub(crate) fn apply(self, old: u32, value: u32, expected: u32) -> u32 {
        match self {
            Self::Add => old.wrapping_add(value),
            Self::SMin => (old as i32).min(value as i32) as u32,
            Self::SMax => (old as i32).max(value as i32) as u32,
            Self::UMin => old.min(value),
            Self::UMax => old.max(value),
            Self::And => old & value,
            Self::Or => old | value,
            Self::Xor => old ^ value,
            Self::CompareExchange if old != expected => old,
            Self::Exchange | Self::CompareExchange => value,
        }
    }
}

fn each(a: Vector, b: Vector, function: impl Fn(u32, u32) -> u32) -> Vector {
    std::array::from_fn(|lane| function(a[lane], b[lane]))
}

fn divide(a: Vector, b: Vector, function: impl Fn(u32, u32) -> u32) -> Vector {
    each(a, b, |a, b| if b == 0 { u32::MAX } else { function(a, b) })
}
