//! The named inputs, outputs and uniforms of a module that one of our compilers made.

use fragsim_trace::Slot;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass};
use std::collections::HashMap;

/// The most scalars of a uniform block that can be given by name, and locations of a varying.
const SCALARS: usize = 1 << 14;

#[derive(Default)]
pub struct Interface {
    pub inputs: Vec<Varying>,
    pub outputs: Vec<Varying>,
    pub uniforms: Vec<Uniform>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Float,
    Int,
    Uint,
}

/// An input or output that is not built in.
pub struct Varying {
    pub id: u32,
    pub name: String,
    pub location: Option<u32>,
    /// The type and number of its components at each location.
    pub shape: Vec<(Scalar, u32)>,
    pub is_used: bool,
}

/// A descriptor, or an array of them.
pub struct Uniform {
    pub id: u32,
    pub name: String,
    pub slot: Slot,
    /// Its length, if it is an array.
    pub count: Option<u32>,
    /// What a uniform block holds, or `None` if it is something else or too large.
    pub fields: Option<Vec<Field>>,
    /// Whether it is the block that gathers the uniforms declared outside any.
    pub is_loose: bool,
    pub is_used: bool,
}

/// A number, vector or matrix in a block, or an array of them.
pub struct Field {
    /// As the source would write it, such as `lights[1].color`.
    pub name: String,
    pub scalar: Scalar,
    /// Of each scalar in the block, matrices column by column.
    pub offsets: Vec<u32>,
    pub is_used: bool,
}

pub fn reflect(module: &dr::Module) -> Interface {
    let index = Index::new(module);
    let mut interface = Interface::default();
    for variable in module.types_global_values.iter().filter(|it| it.class.opcode == Op::Variable) {
        let (Some(id), Some(pointer)) = (variable.result_id, variable.result_type) else {
            continue;
        };
        let kind = word(&index.definitions[&pointer].operands[1]);
        let (name, is_used) = (index.name(id, None).to_string(), index.is_used(id, &[]));
        let is_built_in = [(id, None), (kind, Some(0))]
            .iter()
            .any(|&(id, member)| index.decoration(id, member, Decoration::BuiltIn).is_some());
        let varyings = match variable.operands[0].unwrap_storage_class() {
            StorageClass::Input => &mut interface.inputs,
            StorageClass::Output => &mut interface.outputs,
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer => {
                interface.uniforms.push(index.uniform(id, kind));
                continue;
            }
            _ => continue,
        };
        let (location, mut shape) = (index.decoration(id, None, Decoration::Location), Vec::new());
        index.add_shape(kind, &mut shape);
        varyings.extend((!is_built_in).then_some(Varying { id, name, location, shape, is_used }));
    }
    interface
}

/// An operand's id or number. Any other reads as 0.
fn word(operand: &Operand) -> u32 {
    match *operand {
        Operand::IdRef(word) | Operand::LiteralBit32(word) => word,
        _ => 0,
    }
}

#[derive(Default)]
struct Index<'a> {
    definitions: HashMap<u32, &'a Instruction>,
    /// By id and member.
    names: HashMap<(u32, Option<u32>), &'a str>,
    decorations: HashMap<(u32, Option<u32>, Decoration), u32>,
    /// For each variable, the indices that lead to each part that is read or written. An index that
    /// is not constant is `None`.
    uses: HashMap<u32, Vec<Vec<Option<u32>>>>,
}

/// A part of a block.
#[derive(Clone, Default)]
struct Place {
    name: String,
    indices: Vec<u32>,
    offset: u32,
    /// Between the columns of a matrix, and between its rows.
    strides: [u32; 2],
}

impl<'a> Index<'a> {
    fn new(module: &'a dr::Module) -> Self {
        let mut index = Self::default();
        for instruction in module.global_inst_iter() {
            let (target, rest) = match &instruction.operands[..] {
                [Operand::IdRef(id), Operand::LiteralBit32(member), rest @ ..] => {
                    ((*id, Some(*member)), rest)
                }
                [Operand::IdRef(id), rest @ ..] => ((*id, None), rest),
                _ => ((0, None), &[][..]),
            };
            match rest {
                [Operand::LiteralString(name)] => _ = index.names.insert(target, name),
                [Operand::Decoration(kind), value @ ..] => {
                    index
                        .decorations
                        .insert((target.0, target.1, *kind), value.first().map_or(0, word));
                }
                _ => index.definitions.extend(instruction.result_id.map(|id| (id, instruction))),
            }
        }
        let mut pointers: HashMap<_, _> = (index.definitions.iter())
            .filter(|(_, definition)| definition.class.opcode == Op::Variable)
            .map(|(&id, _)| (id, (id, Vec::new())))
            .collect();
        for instruction in module.functions.iter().flat_map(dr::Function::all_inst_iter) {
            let mut ids = instruction.operands.iter().filter_map(Operand::id_ref_any);
            if let (Op::AccessChain, Some(result)) =
                (instruction.class.opcode, instruction.result_id)
            {
                if let Some((variable, mut path)) =
                    ids.next().and_then(|id| pointers.get(&id).cloned())
                {
                    path.extend(ids.map(|id| index.constant(id)));
                    pointers.insert(result, (variable, path));
                }
                continue;
            }
            for (variable, path) in ids.filter_map(|id| pointers.get(&id)) {
                index.uses.entry(*variable).or_default().push(path.clone());
            }
        }
        for paths in index.uses.values_mut() {
            paths.sort();
            paths.dedup();
        }
        index
    }

    fn name(&self, id: u32, member: Option<u32>) -> &str {
        self.names.get(&(id, member)).copied().unwrap_or_default()
    }

    fn decoration(&self, id: u32, member: Option<u32>, kind: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, kind)).copied()
    }

    fn constant(&self, id: u32) -> Option<u32> {
        let definition = self.definitions.get(&id).filter(|it| it.class.opcode == Op::Constant)?;
        definition.operands.first().map(word)
    }

    fn is_used(&self, variable: u32, indices: &[u32]) -> bool {
        let overlaps = |path: &Vec<Option<u32>>| {
            path.iter().zip(indices).all(|(step, &index)| step.is_none_or(|step| step == index))
        };
        self.uses.get(&variable).is_some_and(|paths| paths.iter().any(overlaps))
    }

    /// The opcode of a type, the type of its elements and their number.
    fn parts(&self, kind: u32) -> (Op, u32, u32) {
        let Instruction { class, operands, .. } = self.definitions[&kind];
        let [element, count] = [0, 1].map(|at| operands.get(at).map_or(0, word));
        let is_array = class.opcode == Op::TypeArray;
        (class.opcode, element, if is_array { self.constant(count).unwrap_or(1) } else { count })
    }

    fn members(&self, structure: u32) -> impl Iterator<Item = u32> {
        self.definitions[&structure].operands.iter().map(word)
    }

    /// The scalar at the bottom of a type, unless that is a struct.
    fn scalar(&self, kind: u32) -> Option<Scalar> {
        match self.parts(kind) {
            (Op::TypeFloat, ..) => Some(Scalar::Float),
            (Op::TypeInt, _, signed) => Some(if signed == 1 { Scalar::Int } else { Scalar::Uint }),
            (Op::TypeVector | Op::TypeMatrix | Op::TypeArray, element, _) => self.scalar(element),
            _ => None,
        }
    }

    fn add_shape(&self, kind: u32, shape: &mut Vec<(Scalar, u32)>) {
        match self.parts(kind) {
            _ if shape.len() > SCALARS => {}
            (Op::TypeStruct, ..) => self.members(kind).for_each(|it| self.add_shape(it, shape)),
            (Op::TypeMatrix | Op::TypeArray, element, count) => {
                (0..count.min(SCALARS as u32)).for_each(|_| self.add_shape(element, shape));
            }
            (Op::TypeVector, _, count) => shape.extend(self.scalar(kind).map(|it| (it, count))),
            _ => shape.extend(self.scalar(kind).map(|it| (it, 1))),
        }
    }

    fn uniform(&self, id: u32, kind: u32) -> Uniform {
        let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding]
            .map(|kind| self.decoration(id, None, kind).unwrap_or(0));
        let (opcode, _, count) = self.parts(kind);
        let (own_name, type_name) = (self.name(id, None), self.name(kind, None));
        let storage = self.definitions[&id].operands[0].unwrap_storage_class();
        let mut walk = Walk { index: self, variable: id, fields: Vec::new(), room: SCALARS };
        let is_block = (opcode, storage) == (Op::TypeStruct, StorageClass::Uniform);
        let root = Place { name: own_name.into(), ..Place::default() };
        Uniform {
            id,
            name: if own_name.is_empty() { type_name } else { own_name }.into(),
            slot: Slot { set, binding, element: 0 },
            count: (opcode == Op::TypeArray).then_some(count),
            fields: is_block.then(|| walk.add_fields(kind, root)).flatten().map(|()| walk.fields),
            is_loose: type_name == super::webgl::LOOSE_BLOCK,
            is_used: self.is_used(id, &[]),
        }
    }
}

/// Gathers the fields of a block. Its functions give `None` once it runs out of room.
struct Walk<'a> {
    index: &'a Index<'a>,
    variable: u32,
    fields: Vec<Field>,
    room: usize,
}

impl Walk<'_> {
    fn add_fields(&mut self, kind: u32, place: Place) -> Option<()> {
        let index = self.index;
        if let Some(scalar) = index.scalar(kind) {
            let mut offsets = Vec::new();
            self.add_offsets(kind, place.offset, place.strides, &mut offsets)?;
            let is_used = index.is_used(self.variable, &place.indices);
            self.fields.push(Field { name: place.name, scalar, offsets, is_used });
            return Some(());
        }
        let step = |at: u32, name, offset: u32, strides| Place {
            name,
            indices: [&place.indices[..], &[at]].concat(),
            offset: place.offset.saturating_add(offset),
            strides,
        };
        match index.parts(kind) {
            (Op::TypeArray, element, count) => (0..count).try_for_each(|at| {
                let offset =
                    at.saturating_mul(index.decoration(kind, None, Decoration::ArrayStride)?);
                self.add_fields(element, step(at, format!("{}[{at}]", place.name), offset, [0; 2]))
            }),
            (Op::TypeStruct, ..) => (0..).zip(index.members(kind)).try_for_each(|(at, member)| {
                let decoration = |wanted| index.decoration(kind, Some(at), wanted);
                let stride = decoration(Decoration::MatrixStride).unwrap_or(0);
                let strides = decoration(Decoration::RowMajor).map_or([stride, 4], |_| [4, stride]);
                let name =
                    [&*place.name, index.name(kind, Some(at))].join(".").trim_matches('.').into();
                self.add_fields(member, step(at, name, decoration(Decoration::Offset)?, strides))
            }),
            _ => None,
        }
    }

    fn add_offsets(
        &mut self,
        kind: u32,
        start: u32,
        strides: [u32; 2],
        offsets: &mut Vec<u32>,
    ) -> Option<()> {
        let (opcode, element, count) = self.index.parts(kind);
        let stride = match opcode {
            Op::TypeArray => self.index.decoration(kind, None, Decoration::ArrayStride)?,
            Op::TypeMatrix => strides[0],
            Op::TypeVector => strides[1],
            _ => {
                self.room = self.room.checked_sub(1).filter(|_| start < 64 * SCALARS as u32)?;
                offsets.push(start);
                return Some(());
            }
        };
        (0..count).try_for_each(|at| {
            self.add_offsets(element, start.checked_add(at.checked_mul(stride)?)?, strides, offsets)
        })
    }
}
