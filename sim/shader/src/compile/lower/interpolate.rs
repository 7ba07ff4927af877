//! Varyings at a centroid, a sample or an offset.

use rspirv::spirv::{GlslStd450Op, Op as SpirvOp};

use super::Lowering;
use super::memory::Home;
use crate::compile::graph::{Graph, Kind, Value};
use crate::compile::spirv::Instruction;
use crate::compile::{Fallible, damaged, unsupported};
use crate::ir::AluOp::{FAdd, FMul, FSub, IAdd, IMul, Reciprocal};
use crate::ir::{Axis, BufferSource, Granularity, Input, Interpolation, Location, Op, Sampling};

impl Lowering<'_> {
    fn input_of(&self, value: Value) -> Option<Input> {
        let Kind::Op(Op::Input(index)) = self.graph.nodes[value.node()?].kind else { return None };
        Some(self.graph.program.inputs[index as usize])
    }

    /// A varying at the invocation's own position, and its slopes, all times the weight that makes it linear.
    fn linear_plane(
        &mut self,
        location: Option<Location>,
        interpolation: Interpolation,
    ) -> [Value; 3] {
        let weight = match interpolation {
            Interpolation::Perspective => self.input(Input::FragCoord(3)),
            _ => Value::float(1.0),
        };
        let varying = |location| Input::Varying(location, interpolation, Sampling::Center);
        let value = location.map_or(Value::float(1.0), |location| self.input(varying(location)));
        let value = self.graph.build((FMul, value, weight));
        let slope = |axis| self.graph.op(Op::Derivative(axis, Granularity::Fine), &[value]);
        let [along_x, along_y] = [Axis::X, Axis::Y].map(slope);
        [value, along_x, along_y]
    }

    /// Interpolating at an offset or a sample needs derivatives, which are right only while whole quads run. Taking
    /// them at the start lets value numbering find them later.
    pub(super) fn prepare_offset_interpolation(&mut self) {
        let blocks = self.module.functions.values().flat_map(|function| &function.blocks);
        let is_needed = blocks.flat_map(|block| &block.body).any(|instruction| {
            instruction.op == SpirvOp::ExtInst
                && matches!(
                    instruction.operands.get(1).and_then(|&op| GlslStd450Op::from_u32(op)),
                    Some(GlslStd450Op::InterpolateAtOffset | GlslStd450Op::InterpolateAtSample)
                )
        });
        for input in self.graph.program.inputs.clone().into_iter().filter(|_| is_needed) {
            if let Input::Varying(location, interpolation, _) = input {
                self.linear_plane(Some(location), interpolation);
                self.linear_plane(None, interpolation);
            }
        }
    }

    /// From where the invocation's inputs are evaluated to the place that an instruction names.
    fn offset_from_invocation(
        &mut self,
        op: GlslStd450Op,
        instruction: &Instruction,
    ) -> Fallible<[Value; 2]> {
        let is_sample = op == GlslStd450Op::InterpolateAtSample;
        let given = self.sized(instruction, 1, if is_sample { 1 } else { 2 })?;
        Ok([0, 1].map(|axis| {
            let place = if is_sample {
                let positions = self.buffer(BufferSource::SamplePositions, "");
                match self.graph.build((IAdd, (IMul, given[0], 8), 4 * axis)) {
                    Value::Constant(offset) => Value::Uniform(positions, offset),
                    offset => self.graph.op(Op::Load(positions), &[offset]),
                }
            } else {
                self.graph.build((FAdd, given[axis as usize], 0.5))
            };
            let own = self.input(Input::SamplePosition(axis));
            self.graph.build((FSub, place, own))
        }))
    }

    pub(super) fn interpolate(
        &mut self,
        op: GlslStd450Op,
        instruction: &Instruction,
    ) -> Fallible<Vec<Value>> {
        let pointer = self.pointer(instruction.operand(0)?)?;
        if !matches!(self.variables[pointer.variable].home, Home::Registers) {
            return Err(unsupported(format!(
                "{op:?} on a large array that is indexed at run time"
            )));
        }
        let declared = self.contents[pointer.variable].clone();
        let mut moved = Vec::new();
        for &value in declared.iter() {
            let Some(Input::Varying(location, interpolation, _)) = self.input_of(value) else {
                return Err(damaged(format!("{op:?} needs a varying")));
            };
            let at = |sampling| Input::Varying(location, interpolation, sampling);
            moved.push(match op {
                _ if interpolation == Interpolation::Flat => value,
                GlslStd450Op::InterpolateAtCentroid => self.input(at(Sampling::Centroid)),
                GlslStd450Op::InterpolateAtSample
                    if self.input_of(self.scalar(instruction, 1)?) == Some(Input::SampleId) =>
                {
                    self.input(at(Sampling::Sample))
                }
                _ => {
                    let offset = self.offset_from_invocation(op, instruction)?;
                    let planes =
                        [Some(location), None].map(|of| self.linear_plane(of, interpolation));
                    let [value, weight] =
                        planes.map(|plane| evaluate_plane(&mut self.graph, plane, &offset));
                    self.graph.build((FMul, value, (Reciprocal, weight)))
                }
            });
        }
        self.contents[pointer.variable] = moved.into();
        let words = self.load(&pointer);
        self.contents[pointer.variable] = declared;
        words
    }
}

fn evaluate_plane(
    graph: &mut Graph,
    [centre, along_x, along_y]: [Value; 3],
    offset: &[Value],
) -> Value {
    graph.build((FAdd, (FAdd, centre, (FMul, along_x, offset[0])), (FMul, along_y, offset[1])))
}
