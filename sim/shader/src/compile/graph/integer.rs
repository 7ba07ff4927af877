//! Algebra on integers and booleans. All of it is exact.

use super::{Graph, Value};
use crate::ir::AluOp::{self, *};

/// Enough for an offset into nested arrays of matrices.
const ALIGNMENT_DEPTH: u32 = 6;

impl Graph {
    pub(super) fn simplify_integer(&mut self, op: AluOp, a: Value, b: Value) -> Option<Value> {
        Some(match (op, self.definition(a), b.constant()) {
            (Not, Some((Not, [x, ..])), _) => x,
            (Not, Some((comparison, [x, y, _])), _) => match comparison {
                IEqual => self.build((INotEqual, x, y)),
                INotEqual => self.build((IEqual, x, y)),
                FEqual => self.build((FNotEqual, x, y)),
                FNotEqual => self.build((FEqual, x, y)),
                SLess => self.build((SLessEqual, y, x)),
                SLessEqual => self.build((SLess, y, x)),
                ULess => self.build((ULessEqual, y, x)),
                ULessEqual => self.build((ULess, y, x)),
                _ => return None,
            },
            (And | Or | SMin | SMax | UMin | UMax, ..) if a == b => a,
            (Xor | ISub | INotEqual | SLess | ULess, ..) if a == b => Value::ZERO,
            (IEqual | SLessEqual | ULessEqual, ..) if a == b => Value::TRUE,
            (IAdd | Or | Xor | ShiftLeft | SShiftRight | UShiftRight, _, Some(0)) => a,
            (IMul | And, _, Some(0)) | (Or, _, Some(u32::MAX)) => b,
            (And, _, Some(u32::MAX)) => a,
            (Xor, _, Some(u32::MAX)) => self.build((Not, a)),
            (ISub, _, Some(n)) => self.build((IAdd, a, n.wrapping_neg())),
            (
                IAdd | IMul | And | Or | Xor,
                Some((inner, [x, y @ Value::Constant(_), _])),
                Some(_),
            ) if inner == op => self.build((op, x, (op, y, b))),
            (IMul, _, Some(n)) if n.is_power_of_two() => self.build((ShiftLeft, a, n.ilog2())),
            (UDiv, _, Some(n @ 1..)) => self.divide_unsigned(a, n),
            (SDiv, _, Some(n @ 1..)) => self.divide_signed(a, n.cast_signed()),
            (URem, _, Some(n)) if n.is_power_of_two() => self.build((And, a, n - 1)),
            (URem, _, Some(1..)) => self.build((ISub, a, (IMul, (UDiv, a, b), b))),
            (SRem, _, Some(1..)) => self.build((ISub, a, (IMul, (SDiv, a, b), b))),
            _ => return None,
        })
    }

    /// `index × stride`. Zink indexes words by a byte offset that it has divided, and this undoes that.
    pub fn scale_index(&mut self, index: Value, stride: u32) -> Value {
        let undivided = |words: Value| match self.definition(words)? {
            (UShiftRight, [bytes, Value::Constant(2), _]) if stride == 4 => {
                (self.trailing_zeros(bytes, ALIGNMENT_DEPTH) >= 2).then_some(bytes)
            }
            _ => None,
        };
        let (words, further) = match self.definition(index) {
            Some((IAdd, [words, further @ Value::Constant(_), _])) => (words, further),
            _ => (index, Value::ZERO),
        };
        match undivided(words) {
            Some(bytes) => self.build((IAdd, bytes, (IMul, further, stride))),
            None => self.build((IMul, index, stride)),
        }
    }

    /// Low bits that are sure to be zero, as far as `depth` instructions back show.
    fn trailing_zeros(&self, value: Value, depth: u32) -> u32 {
        let of = |value| self.trailing_zeros(value, depth - 1);
        match self.definition(value).filter(|_| depth > 0) {
            Some((IAdd | ISub, [a, b, _])) => of(a).min(of(b)),
            Some((IMul, [a, b, _])) => of(a) + of(b),
            Some((ShiftLeft, [a, Value::Constant(count), _])) => of(a) + count % 32,
            _ => value.constant().map_or(0, u32::trailing_zeros),
        }
    }

    /// Multiplies by a rounded-up reciprocal, which is exact if it has enough bits.
    fn divide_unsigned(&mut self, n: Value, divisor: u32) -> Value {
        let shift = divisor.ilog2();
        if divisor.is_power_of_two() {
            return self.build((UShiftRight, n, shift));
        }
        let (scale, divisor) = (1u128 << (32 + shift), u128::from(divisor));
        let factor = scale.div_ceil(divisor);
        if factor * divisor - scale <= 1 << shift {
            return self.build((UShiftRight, (UMulHigh, n, factor as u32), shift));
        }
        // The factor needs 33 bits. Its top bit adds n, which is halved so as not to overflow.
        let high = self.build((UMulHigh, n, (2 * scale).div_ceil(divisor) as u32));
        self.build((UShiftRight, (IAdd, (UShiftRight, (ISub, n, high), 1), high), shift))
    }

    fn divide_signed(&mut self, n: Value, divisor: i32) -> Value {
        let magnitude = divisor.unsigned_abs();
        let shift = magnitude.ilog2();
        let sign = (SShiftRight, n, 31);
        let quotient = if magnitude == 1 {
            n
        } else if magnitude.is_power_of_two() {
            self.build((SShiftRight, (IAdd, n, (UShiftRight, sign, 32 - shift)), shift))
        } else {
            // The factor's top bit is set, so a signed multiply lacks one n.
            let factor = (1u64 << (32 + shift)).div_ceil(magnitude.into()) as u32;
            self.build((ISub, (SShiftRight, (IAdd, (SMulHigh, n, factor), n), shift), sign))
        };
        if divisor < 0 { self.build((ISub, 0, quotient)) } else { quotient }
    }
}
