//! Recognises the geometry shader with which Zink draws `GL_QUADS`.
//!
//! A native driver draws two triangles for a quad, with no such stage. The shader is evaluated
//! symbolically, and stands for a triangle list only if all that it does is copy vertices.
//!
//! Hiding geometry shaders from Zink would also spare it this one, but it then drops those of the
//! program without a word.

use super::shader::instructions;
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};
use std::collections::HashMap;

/// Zink gives this name to a variable in each of its shaders.
const ZINK_MARK: &[u8] = b"gfx_pushconst\0";

/// How each four vertices become two triangles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QuadSplit {
    /// The quad's corner for each vertex of the triangles.
    pub corners: [u32; 6],
    /// Whether the shader also converts from OpenGL's clip space.
    pub z_from_minus_one: bool,
}

/// What matches a variable across stages.
#[derive(Clone, Copy, Default, PartialEq)]
struct Interface {
    built_in: Option<BuiltIn>,
    location: Option<u32>,
    component: u32,
}

#[derive(Clone, PartialEq)]
enum Value {
    Constant(u32),
    /// Part of a variable, or a pointer to it. An input's first index is its corner.
    Input(Interface, Vec<u32>),
    Output(Interface, Vec<u32>),
    Composite(Vec<Value>),
    Sum(Vec<Value>),
    Product(Vec<Value>),
}

impl Value {
    fn part(&self, indices: &[u32]) -> Option<Self> {
        match (self, indices) {
            (_, []) => Some(self.clone()),
            (Self::Input(it, path), _) => Some(Self::Input(*it, [path, indices].concat())),
            (Self::Output(it, path), _) => Some(Self::Output(*it, [path, indices].concat())),
            (Self::Composite(parts), [first, rest @ ..]) => parts.get(*first as usize)?.part(rest),
            _ => None,
        }
    }

    fn is_copy_of(&self, original: &Self) -> bool {
        let Self::Composite(parts) = self else { return self == original };
        (0..)
            .zip(parts)
            .all(|(at, part)| original.part(&[at]).is_some_and(|it| part.is_copy_of(&it)))
    }
}

/// The position at a corner, with z moved from −w..w to 0..w.
fn converted(position: Interface, corner: u32) -> Value {
    let [x, y, z, w] = [0, 1, 2, 3].map(|axis| Value::Input(position, vec![corner, axis]));
    let half = Value::Constant(0.5f32.to_bits());
    Value::Composite(vec![x, y, Value::Product(vec![Value::Sum(vec![z, w.clone()]), half]), w])
}

/// The corner that these stores to outputs copy, and whether they convert its position.
fn copied_corner(stores: &[(Value, Value)]) -> Option<(u32, bool)> {
    let writes = |built_in| {
        let is_it =
            |to: &Value| matches!(to, Value::Output(it, _) if it.built_in == Some(built_in));
        stores.iter().any(|(to, _)| is_it(to))
    };
    let is_copy = |(corner, converts): &(u32, bool)| {
        stores.iter().all(|(to, value)| {
            let Value::Output(it, path) = to else { return false };
            match it.built_in {
                Some(BuiltIn::PrimitiveId) => *value == Value::Input(*it, Vec::new()),
                Some(BuiltIn::Position) if *converts => *value == converted(*it, *corner),
                _ => value.is_copy_of(&Value::Input(*it, [&[*corner], &path[..]].concat())),
            }
        })
    };
    let mut candidates = (0..4).flat_map(|corner| [(corner, false), (corner, true)]);
    candidates.find(is_copy).filter(|_| writes(BuiltIn::Position) && writes(BuiltIn::PrimitiveId))
}

#[derive(Default)]
struct Evaluation {
    is_from_zink: bool,
    interfaces: HashMap<u32, Interface>,
    values: HashMap<u32, Value>,
    is_in_function: bool,
    /// Since the last vertex.
    stores: Vec<(Value, Value)>,
    vertices: Vec<(u32, bool)>,
    /// How many vertices there were as each strip ended.
    strip_ends: Vec<usize>,
}

impl Evaluation {
    /// `None` if the instruction could do more than copy.
    fn step(&mut self, op: Op, operands: &[u32]) -> Option<()> {
        let all = |ids: &[u32]| -> Option<Vec<_>> {
            ids.iter().map(|id| self.values.get(id).cloned()).collect()
        };
        let value = match (op, operands) {
            (Op::Constant, &[_, _, bits]) => Value::Constant(bits),
            (Op::Variable, &[_, id, class]) => {
                let interface = self.interfaces.get(&id).copied();
                match StorageClass::from_u32(class)? {
                    StorageClass::Input => Value::Input(interface?, Vec::new()),
                    StorageClass::Output => Value::Output(interface?, Vec::new()),
                    _ => return Some(()),
                }
            }
            (Op::AccessChain, [_, _, base, indices @ ..]) => {
                let constant = |it| if let Value::Constant(bits) = it { Some(bits) } else { None };
                let indices: Option<Vec<_>> = all(indices)?.into_iter().map(constant).collect();
                self.values.get(base)?.part(&indices?)?
            }
            (Op::CompositeExtract, [_, _, base, indices @ ..]) => {
                self.values.get(base)?.part(indices)?
            }
            (Op::Load | Op::Bitcast, [_, _, source, ..]) => self.values.get(source)?.clone(),
            (Op::CompositeConstruct, [_, _, parts @ ..]) => Value::Composite(all(parts)?),
            (Op::FAdd, [_, _, terms @ ..]) => Value::Sum(all(terms)?),
            (Op::FMul, [_, _, factors @ ..]) => Value::Product(all(factors)?),
            _ => return self.act(op, operands),
        };
        self.values.insert(operands[1], value);
        Some(())
    }

    /// Likewise, for an instruction with no value.
    fn act(&mut self, op: Op, operands: &[u32]) -> Option<()> {
        match (op, operands) {
            (Op::Name, [_, name @ ..]) => {
                let name = Vec::from_iter(name.iter().flat_map(|word| word.to_le_bytes()));
                self.is_from_zink |= name.starts_with(ZINK_MARK);
            }
            (Op::ExecutionMode, [_, mode, arguments @ ..]) => {
                use ExecutionMode::*;
                match (ExecutionMode::from_u32(*mode)?, arguments) {
                    (InputLinesAdjacency | OutputTriangleStrip, []) => {}
                    (Invocations, [1]) | (OutputVertices, [6]) => {}
                    _ => return None,
                }
            }
            (Op::Decorate, &[id, decoration, value]) => {
                let interface = self.interfaces.entry(id).or_default();
                match Decoration::from_u32(decoration)? {
                    Decoration::BuiltIn => interface.built_in = Some(BuiltIn::from_u32(value)?),
                    Decoration::Location => interface.location = Some(value),
                    Decoration::Component => interface.component = value,
                    _ => {}
                }
            }
            (Op::Store, [to, value, ..]) => {
                self.stores.push((self.values.get(to)?.clone(), self.values.get(value)?.clone()));
            }
            (Op::EmitVertex, _) => {
                self.vertices.push(copied_corner(&std::mem::take(&mut self.stores))?);
            }
            (Op::EndPrimitive, _) => self.strip_ends.push(self.vertices.len()),
            (Op::Function, _) if !self.is_in_function => self.is_in_function = true,
            (Op::Label | Op::Branch | Op::Return | Op::FunctionEnd, _) => {}
            _ if self.is_in_function => return None,
            _ => {}
        }
        Some(())
    }
}

impl QuadSplit {
    /// What a geometry shader does, if it is Zink's for quads.
    pub fn of(spirv: &[u32]) -> Option<Self> {
        let mut shader = Evaluation::default();
        instructions(spirv).try_for_each(|(op, operands)| shader.step(op, operands))?;
        let vertices: [_; 6] = shader.vertices.try_into().ok()?;
        let (_, z_from_minus_one) = vertices[0];
        let is_uniform = vertices.iter().all(|&(_, converts)| converts == z_from_minus_one);
        (shader.is_from_zink && is_uniform && shader.strip_ends == [3, 6])
            .then(|| Self { corners: vertices.map(|(corner, _)| corner), z_from_minus_one })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CORNERS: [u32; 6] = [0, 1, 3, 1, 2, 3];
    // The constants 0 to 3 have themselves as ids.
    const POSITION: [u32; 2] = [10, 11];
    const COLOR: [u32; 2] = [12, 13];
    const PRIMITIVE: [u32; 2] = [14, 15];

    /// A shader in Zink's form, without its types.
    fn shader() -> Vec<(Op, Vec<u32>)> {
        let name = [*b"gfx_", *b"push", *b"cons", *b"t\0\0\0"].map(u32::from_le_bytes);
        let mut code = vec![(Op::Name, [&[9], &name[..]].concat())];
        for (ids, decoration, value) in [
            (POSITION, Decoration::BuiltIn, BuiltIn::Position as u32),
            (COLOR, Decoration::Location, 0),
            (PRIMITIVE, Decoration::BuiltIn, BuiltIn::PrimitiveId as u32),
        ] {
            for (id, class) in ids.into_iter().zip([StorageClass::Input, StorageClass::Output]) {
                code.push((Op::Decorate, vec![id, decoration as u32, value]));
                code.push((Op::Variable, vec![0, id, class as u32]));
            }
        }
        code.extend((0..4).map(|value| (Op::Constant, vec![0, value, value])));
        code.push((Op::Function, Vec::new()));
        for triangle in CORNERS.chunks(3) {
            for &corner in triangle {
                for (ids, index) in
                    [(POSITION, Some(corner)), (COLOR, Some(corner)), (PRIMITIVE, None)]
                {
                    code.push((Op::AccessChain, [&[0, 20, ids[0]], index.as_slice()].concat()));
                    code.extend([(Op::Load, vec![0, 21, 20]), (Op::Store, vec![ids[1], 21])]);
                }
                code.push((Op::EmitVertex, Vec::new()));
            }
            code.push((Op::EndPrimitive, Vec::new()));
        }
        code
    }

    /// With the first instruction that is `old` replaced.
    fn split(old: (Op, &[u32]), new: (Op, &[u32])) -> Option<QuadSplit> {
        let mut code = shader();
        let at = code.iter().position(|(op, operands)| *op == old.0 && operands.starts_with(old.1));
        code[at.unwrap()] = (new.0, new.1.into());
        let mut words = vec![spirv::MAGIC_NUMBER, 0x1_0000, 0, 22, 0];
        for (op, operands) in code {
            words.push((operands.len() as u32 + 1) << 16 | op as u32);
            words.extend(operands);
        }
        QuadSplit::of(&words)
    }

    #[test]
    fn only_a_shader_of_zink_that_copies_whole_vertices_is_a_split() {
        let (emit, nothing) = ((Op::EmitVertex, &[][..]), (Op::Label, &[][..]));
        assert_eq!(
            split(emit, emit),
            Some(QuadSplit { corners: CORNERS, z_from_minus_one: false })
        );
        let color = (Op::AccessChain, &[0, 20, COLOR[0], 0][..]);
        assert_eq!(split(color, (Op::AccessChain, &[0, 20, COLOR[0], 2])), None);
        assert_eq!(split(color, (Op::AccessChain, &[0, 20, POSITION[0], 0])), None);
        assert_eq!(split((Op::Load, &[]), (Op::FNegate, &[0, 21, 20])), None);
        assert_eq!(split((Op::EndPrimitive, &[]), nothing), None);
        assert_eq!(split((Op::Name, &[]), nothing), None);
    }
}
