//! Instructions that rearrange words, and products of vectors and matrices.

use rspirv::spirv::Op;

use super::geometry::{dot, transpose};
use super::{Lowered, Lowering, mismatch};
use crate::compile::Fallible;
use crate::compile::graph::Value;
use crate::compile::spirv::{Id, Instruction};
use crate::ir::AluOp::{IEqual, Select};

impl Lowering<'_> {
    pub(super) fn composite(&mut self, instruction: &Instruction) -> Lowered {
        let i = instruction;
        Ok(Some(match i.op {
            Op::Undef => vec![Value::ZERO; self.types.size(i.ty)?],
            Op::CopyObject | Op::CopyLogical => self.operand(i, 0)?.words.to_vec(),
            Op::CompositeConstruct => {
                let (mut words, size) = (Vec::new(), self.types.size(i.ty)?);
                for &part in i.operands {
                    words.extend_from_slice(&self.object(part)?.words);
                    if words.len() > size {
                        return Err(mismatch(i));
                    }
                }
                words
            }
            Op::CompositeExtract => {
                let whole = self.operand(i, 0)?;
                whole.words[self.locate(whole.ty, i.rest(1))?].to_vec()
            }
            Op::CompositeInsert => {
                let whole = self.operand(i, 1)?;
                let (mut words, part) = (whole.words.to_vec(), self.locate(whole.ty, i.rest(2))?);
                words[part.clone()].copy_from_slice(&self.sized(i, 0, part.len())?);
                words
            }
            Op::VectorShuffle => {
                let both = [self.operand(i, 0)?.words, self.operand(i, 1)?.words].concat();
                let pick = |&index: &u32| both.get(index as usize).copied().unwrap_or(Value::ZERO);
                i.rest(2).iter().map(pick).collect()
            }
            Op::VectorExtractDynamic => {
                let (vector, index) = (self.vector(i, 0)?, self.scalar(i, 1)?);
                let pick = |so_far, (at, &word)| {
                    self.graph.build((Select, (IEqual, index, at), word, so_far))
                };
                vec![(0..).zip(&vector).fold(vector[0], pick)]
            }
            Op::VectorInsertDynamic => {
                let (new, index) = (self.scalar(i, 1)?, self.scalar(i, 2)?);
                let words = (0..).zip(self.vector(i, 0)?);
                words
                    .map(|(at, old)| self.graph.build((Select, (IEqual, index, at), new, old)))
                    .collect()
            }
            Op::Transpose => {
                let matrix = self.operand(i, 0)?;
                transpose(&matrix.words, self.types.matrix(matrix.ty)?.0)
            }
            Op::Dot | Op::VectorTimesMatrix => self.product(i, 1)?,
            Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                self.product(i, self.types.matrix(self.operand(i, 0)?.ty)?.0)?
            }
            Op::OuterProduct => self.product(i, self.vector(i, 0)?.len())?,
            _ => return Ok(None),
        }))
    }

    /// An operand with one to four scalars.
    pub(super) fn vector(&self, instruction: &Instruction, index: usize) -> Fallible<Vec<Value>> {
        let words = self.operand(instruction, index)?.words;
        if (1..=4).contains(&words.len()) { Ok(words.to_vec()) } else { Err(mismatch(instruction)) }
    }

    /// The words of a composite that literal indices lead to.
    fn locate(&self, mut ty: Id, path: &[u32]) -> Fallible<std::ops::Range<usize>> {
        self.types.size(ty)?;
        let mut first = 0;
        for &index in path {
            let (part, offset) = self.types.part(ty, index)?;
            (ty, first) = (part, first + offset);
        }
        Ok(first..first + self.types.size(ty)?)
    }

    /// Multiplies two operands as column-major matrices, of which the left has `rows`.
    fn product(&mut self, instruction: &Instruction, rows: usize) -> Fallible<Vec<Value>> {
        let (left, right) =
            (self.operand(instruction, 0)?.words, self.operand(instruction, 1)?.words);
        let inner = left.len() / rows;
        if !(1..=4).contains(&inner) || right.len() > 16 || right.len() % inner != 0 {
            return Err(mismatch(instruction));
        }
        let left = transpose(&left, rows);
        let pairs =
            right.chunks(inner).flat_map(|column| left.chunks(inner).map(move |row| (row, column)));
        Ok(pairs.map(|(row, column)| dot(&mut self.graph, row, column)).collect())
    }
}
