//! Inputs and outputs. They are private variables, filled at the start or read at the end.

use rspirv::spirv::{BuiltIn, Decoration};

use super::memory::{Home, Pointer};
use super::types::{Sequence, Shape};
use super::{Lowering, enumerant};
use crate::compile::graph::{Export, Value, intern};
use crate::compile::spirv::{Id, Instruction};
use crate::compile::{Fallible, damaged, unsupported};
use crate::ir::{
    Input, Interpolation, Location, MAX_DISTANCES, Op, Output, Sampling, SourceLine, Stage,
};

const MAX_LOCATIONS: u32 = 64;

/// Where one word of an input or output connects.
#[derive(Clone, Copy)]
pub struct Port {
    built_in: Option<u32>,
    /// For a built-in, the component counts its words.
    location: Location,
    interpolation: Interpolation,
    sampling: Sampling,
    invariant: bool,
    is_second_source: bool,
    pub written_at: Option<SourceLine>,
}

impl Port {
    fn refusal(self, direction: &str) -> String {
        let number = self.built_in.unwrap_or_default();
        unsupported(format!(
            "the built-in {direction} {}",
            enumerant(BuiltIn::from_u32(number), number)
        ))
    }

    fn input(self, stage: Stage) -> Fallible<Input> {
        let component = self.location.component;
        Ok(match (stage, self.built_in.map(BuiltIn::from_u32), component) {
            (Stage::Vertex, None, _) => Input::Attribute(self.location),
            (Stage::Vertex, Some(Some(BuiltIn::VertexIndex)), 0) => Input::VertexIndex,
            (Stage::Vertex, Some(Some(BuiltIn::InstanceIndex)), 0) => Input::InstanceIndex,
            (Stage::Vertex, Some(Some(BuiltIn::BaseVertex)), 0) => Input::BaseVertex,
            (Stage::Vertex, Some(Some(BuiltIn::BaseInstance)), 0) => Input::BaseInstance,
            (Stage::Vertex, Some(Some(BuiltIn::DrawIndex)), 0) => Input::DrawId,
            (Stage::Fragment, None, _) => {
                Input::Varying(self.location, self.interpolation, self.sampling)
            }
            (Stage::Fragment, Some(Some(built_in)), _) => match (built_in, component) {
                (BuiltIn::FragCoord, 0..4) => Input::FragCoord(component),
                (BuiltIn::PointCoord, 0..2) => Input::PointCoord(component),
                (BuiltIn::ClipDistance, 0..MAX_DISTANCES) => Input::ClipDistance(component),
                (BuiltIn::CullDistance, 0..MAX_DISTANCES) => Input::CullDistance(component),
                (BuiltIn::FrontFacing, 0) => Input::FrontFacing,
                (BuiltIn::PrimitiveId, 0) => Input::PrimitiveId,
                (BuiltIn::SampleId, 0) => Input::SampleId,
                (BuiltIn::SamplePosition, 0..2) => Input::SamplePosition(component),
                (BuiltIn::SampleMask, 0) => Input::SampleMask,
                _ => return Err(self.refusal("input")),
            },
            _ => return Err(self.refusal("input")),
        })
    }

    /// `None` for an output that has no effect with this value.
    fn output(self, stage: Stage, value: Value) -> Fallible<Option<Output>> {
        let Some(built_in) = self.built_in else {
            return Ok(Some(match (self.is_second_source, self.location.index) {
                (false, _) => Output::Location(self.location),
                (true, 0) => Output::SecondColor(self.location.component),
                (true, _) => return Err(unsupported("a second blend source past location 0")),
            }));
        };
        Ok(Some(match (stage, BuiltIn::from_u32(built_in), self.location.component) {
            (Stage::Vertex, Some(BuiltIn::Position), component @ 0..4) => {
                Output::Position(component)
            }
            (Stage::Vertex, Some(BuiltIn::PointSize), 0) => Output::PointSize,
            // A pass has one layer.
            (Stage::Vertex, Some(BuiltIn::Layer), _) => return Ok(None),
            (Stage::Vertex, ..) if value == Value::ZERO => return Ok(None),
            (Stage::Vertex, Some(BuiltIn::ClipDistance), index @ 0..MAX_DISTANCES) => {
                Output::ClipDistance(index)
            }
            (Stage::Vertex, Some(BuiltIn::CullDistance), index @ 0..MAX_DISTANCES) => {
                Output::CullDistance(index)
            }
            (Stage::Fragment, Some(BuiltIn::FragDepth), 0) => Output::Depth,
            (Stage::Fragment, Some(BuiltIn::SampleMask), 0) => Output::SampleMask,
            (Stage::Fragment, Some(BuiltIn::FragStencilRefEXT), 0) => Output::StencilReference,
            _ => return Err(self.refusal("output")),
        }))
    }
}

impl Lowering<'_> {
    fn ports(&self, variable: &Instruction) -> Fallible<Vec<Port>> {
        if self.module.is_decorated(variable.id, Decoration::PerVertexKHR) {
            return Err(unsupported("inputs for each vertex"));
        }
        let ty = self.types.pointee(variable.ty)?;
        let mut ports = Vec::with_capacity(self.types.size(ty)?);
        let index = self.module.decoration(variable.id, None, Decoration::Index);
        let plain = Port {
            built_in: None,
            location: Location { index: 0, component: 0 },
            interpolation: Interpolation::Perspective,
            sampling: Sampling::Center,
            invariant: false,
            is_second_source: index.is_some_and(|index| index != 0),
            written_at: None,
        };
        self.list_ports(ty, &mut self.qualify(plain, variable.id, None), &mut ports)?;
        Ok(ports)
    }

    fn qualify(&self, mut port: Port, id: Id, member: Option<u32>) -> Port {
        let find = |which| self.module.decoration(id, member, which);
        port.built_in = find(Decoration::BuiltIn);
        port.location.index = find(Decoration::Location).unwrap_or(port.location.index);
        port.location.component = find(Decoration::Component).unwrap_or(0);
        port.invariant |= find(Decoration::Invariant).is_some();
        if find(Decoration::Flat).is_some() {
            port.interpolation = Interpolation::Flat;
        } else if find(Decoration::NoPerspective).is_some() {
            port.interpolation = Interpolation::Linear;
        }
        if find(Decoration::Sample).is_some() {
            port.sampling = Sampling::Sample;
        } else if find(Decoration::Centroid).is_some() {
            port.sampling = Sampling::Centroid;
        }
        port
    }

    /// Adds a port for each word of a type, and advances `next` past its locations.
    fn list_ports(&self, ty: Id, next: &mut Port, ports: &mut Vec<Port>) -> Fallible {
        match *self.types.shape(ty)? {
            Shape::Struct(ref members) => {
                for (member, &(member_type, _)) in (0..).zip(members) {
                    let mut own = self.qualify(*next, ty, Some(member));
                    self.list_ports(member_type, &mut own, ports)?;
                    next.location.index = own.location.index;
                }
            }
            Shape::Sequence(kind, element, count)
                if kind != Sequence::Vector && next.built_in.is_none() =>
            {
                (0..count).try_for_each(|_| self.list_ports(element, next, ports))?;
            }
            _ => {
                let Location { index, component: first } = next.location;
                let end = first.saturating_add(self.types.size(ty)? as u32);
                if first > 3 || next.built_in.is_none() && end > 4 {
                    return Err(damaged(format!("location {index} has more than four components")));
                }
                if index >= MAX_LOCATIONS {
                    return Err(unsupported(format!("locations above {}", MAX_LOCATIONS - 1)));
                }
                let at = |component| Port { location: Location { index, component }, ..*next };
                ports.extend((first..end).map(at));
                next.location.index += u32::from(next.built_in.is_none());
            }
        }
        Ok(())
    }

    pub(super) fn declare_input(&mut self, variable: &Instruction) -> Fallible {
        let built_in = self.module.decoration(variable.id, None, Decoration::BuiltIn);
        let words = match built_in.and_then(BuiltIn::from_u32) {
            Some(BuiltIn::HelperInvocation) => {
                return self.add_variable(variable, Home::HelperInvocation).map(drop);
            }
            Some(
                BuiltIn::Layer | BuiltIn::ViewportIndex | BuiltIn::ViewIndex | BuiltIn::DeviceIndex,
            ) => Some(vec![Value::ZERO]),
            other => other.and_then(|built_in| self.subgroup_input(built_in)),
        };
        if let Some(words) = words {
            return match self.types.size(self.types.pointee(variable.ty)?) {
                Ok(size) if size != words.len() => Err(super::mismatch(variable)),
                _ => self.declare_private(variable, Some(words.into())),
            };
        }
        let inputs = self.ports(variable).and_then(|ports| {
            ports.iter().map(|port| port.input(self.options.stage)).collect::<Fallible<Vec<_>>>()
        });
        let inputs = match inputs {
            Ok(inputs) => inputs,
            Err(cause) => return self.add_variable(variable, Home::Refused(cause)).map(drop),
        };
        self.graph.program.per_sample |= inputs.iter().any(|input| {
            matches!(
                input,
                Input::SampleId | Input::SamplePosition(_) | Input::Varying(.., Sampling::Sample)
            )
        });
        let words = inputs.into_iter().map(|input| self.input(input)).collect();
        self.declare_private(variable, Some(words))
    }

    /// Inputs start out in the first block, and sink once their uses are known.
    pub(super) fn input(&mut self, input: Input) -> Value {
        let index = intern(&mut self.graph.program.inputs, input, PartialEq::eq);
        let cursor = self.graph.cursor;
        self.graph.cursor.block = 0;
        let value = self.graph.op(Op::Input(index), &[]);
        self.graph.cursor = cursor;
        value
    }

    pub(super) fn declare_output(&mut self, variable: &Instruction) -> Fallible {
        let mut ports = match self.ports(variable) {
            Ok(ports) => ports,
            Err(cause) => return self.add_variable(variable, Home::Refused(cause)).map(drop),
        };
        if variable.operands.len() > 1 {
            ports.iter_mut().for_each(|port| port.written_at = Some(variable.source));
        }
        let index = self.variables.len();
        self.declare_private(variable, None)?;
        self.variables[index].ports = ports;
        Ok(())
    }

    pub(super) fn export_outputs(&mut self) -> Fallible {
        for variable in 0..self.variables.len() {
            let ports = std::mem::take(&mut self.variables[variable].ports);
            if ports.is_empty() {
                continue;
            }
            let words = self.load(&Pointer { variable, path: Vec::new() })?;
            for (port, value) in ports.into_iter().zip(words) {
                let Some(source) = port.written_at else { continue };
                self.graph.cursor.source = source;
                let Some(output) = port.output(self.options.stage, value)? else { continue };
                if self.graph.exports.iter().any(|export| export.output == output) {
                    return Err(format!("two variables write the output {output:?}"));
                }
                self.graph.exports.push(Export { output, value, invariant: port.invariant });
            }
        }
        self.graph.exports.sort_by_key(|export| match export.output {
            Output::Location(location) => Some(location),
            _ => None,
        });
        Ok(())
    }
}
