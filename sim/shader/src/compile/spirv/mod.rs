//! Splits a module into instructions and indexes them. Operands stay words, checked where used.

mod flow;

use foldhash::{HashMap, HashSet};

use fragsim_trace::Shader;
use fragsim_trace::spirv::{HEADER_WORDS, instructions, string};
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::{Decoration, MAGIC_NUMBER, Op};

use super::{Fallible, damaged, unsupported};
use crate::ir::SourceLine;
pub use flow::{Block, Function};

/// A SPIR-V result id.
pub type Id = u32;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    /// The result's type, or 0.
    pub ty: Id,
    /// The result, or 0.
    pub id: Id,
    pub operands: &'a [u32],
    pub source: SourceLine,
}

impl<'a> Instruction<'a> {
    fn decode(opcode: u32, operands: &'a [u32]) -> Fallible<Self> {
        let grammar = INSTRUCTION_TABLE
            .lookup_opcode(opcode)
            .ok_or_else(|| damaged(format!("unknown opcode {opcode}")))?;
        let (op, source) = (grammar.opcode, SourceLine::default());
        let mut instruction = Self { op, ty: 0, id: 0, operands, source };
        for operand in grammar.operands {
            match operand.kind {
                OperandKind::IdResultType => instruction.ty = instruction.operand(0)?,
                OperandKind::IdResult => instruction.id = instruction.operand(0)?,
                _ => break,
            }
            instruction.operands = instruction.rest(1);
        }
        Ok(instruction)
    }

    pub fn operand(&self, index: usize) -> Fallible<u32> {
        let missing = || damaged(format!("Op{:?} has too few operands", self.op));
        self.operands.get(index).copied().ok_or_else(missing)
    }

    /// The operands from `first` on.
    pub fn rest(&self, first: usize) -> &'a [u32] {
        self.operands.get(first..).unwrap_or_default()
    }

    /// The string that starts at operand `first`, and the operands after it.
    pub fn string(&self, first: usize) -> (String, &'a [u32]) {
        let bytes = string(self.rest(first));
        (String::from_utf8_lossy(&bytes).into_owned(), self.rest(first + bytes.len() / 4 + 1))
    }
}

#[derive(Default)]
pub struct Module<'a> {
    pub entry_points: Vec<Instruction<'a>>,
    pub execution_modes: Vec<Instruction<'a>>,
    /// Types, constants and variables, in order.
    pub globals: Vec<Instruction<'a>>,
    pub functions: HashMap<Id, Function<'a>>,
    /// What [`SourceLine::file`] indexes.
    pub files: Vec<String>,
    global_ids: HashSet<Id>,
    file_indices: HashMap<Id, u32>,
    /// Debug names, strings and the names of extended instruction sets.
    names: HashMap<Id, String>,
    decorations: HashMap<(Id, Option<u32>, u32), u32>,
}

impl<'a> Module<'a> {
    pub fn read(shader: &'a Shader) -> Fallible<Self> {
        if shader.spirv.len() < HEADER_WORDS || shader.spirv[0] != MAGIC_NUMBER {
            return Err(damaged("the header is missing"));
        }
        let mut module = Self { files: vec![shader.name.clone()], ..Self::default() };
        let mut source = SourceLine::default();
        let mut body: Vec<Instruction> = Vec::new();
        for framed in instructions(&shader.spirv) {
            let wrong_length =
                |at| damaged(format!("the instruction at word {at} has a wrong length"));
            let (opcode, operands) = framed.map_err(wrong_length)?;
            let instruction = Instruction { source, ..Instruction::decode(opcode, operands)? };
            match instruction.op {
                // A line holds until the next, so that exits and loop headers have one too.
                Op::Line => {
                    let file = module.file(instruction.operand(0)?);
                    source = SourceLine { file, line: instruction.operand(1)? };
                }
                Op::NoLine | Op::Nop => {}
                Op::ExtInst if module.name(instruction.operand(0)?).starts_with("NonSemantic.") => {
                }
                Op::FunctionEnd if !body.is_empty() => {
                    module.functions.insert(body[0].id, Function::analyse(&body)?);
                    body.clear();
                    source = SourceLine::default();
                }
                op if op == Op::Function || !body.is_empty() => body.push(instruction),
                _ => module.declare(instruction)?,
            }
        }
        if !body.is_empty() {
            return Err(damaged("the module ends inside a function"));
        }
        Ok(module)
    }

    fn declare(&mut self, instruction: Instruction<'a>) -> Fallible {
        match instruction.op {
            Op::EntryPoint => self.entry_points.push(instruction),
            Op::ExecutionMode | Op::ExecutionModeId => self.execution_modes.push(instruction),
            Op::String | Op::ExtInstImport => {
                self.names.insert(instruction.id, instruction.string(0).0);
            }
            Op::Name => {
                self.names.entry(instruction.operand(0)?).or_insert(instruction.string(1).0);
            }
            Op::Source => {
                let file = instruction.operands.get(2).map_or("", |&file| self.name(file));
                if !file.is_empty() && self.file_indices.is_empty() {
                    self.files[0] = file.to_owned();
                    self.file_indices.insert(instruction.operands[2], 0);
                }
            }
            Op::Decorate | Op::MemberDecorate => {
                let is_member = instruction.op == Op::MemberDecorate;
                let at = 1 + usize::from(is_member);
                let decoration = instruction.operand(at)?;
                let member = is_member.then_some(instruction.operands[1]);
                let value = instruction.operands.get(at + 1).copied().unwrap_or(0);
                self.decorations.insert((instruction.operands[0], member, decoration), value);
            }
            Op::DecorationGroup => return Err(unsupported("decoration groups")),
            // Capabilities are judged where they are used, since many are declared and never are.
            Op::Capability | Op::Extension | Op::MemoryModel | Op::ModuleProcessed => {}
            Op::SourceContinued | Op::SourceExtension | Op::MemberName => {}
            Op::DecorateId | Op::DecorateString | Op::MemberDecorateString => {}
            _ => {
                self.global_ids.insert(instruction.id);
                self.globals.push(instruction);
            }
        }
        Ok(())
    }

    fn file(&mut self, string: Id) -> u32 {
        let Some(name) = self.names.get(&string).filter(|name| !name.is_empty()) else { return 0 };
        *self.file_indices.entry(string).or_insert_with(|| {
            self.files.push(name.clone());
            self.files.len() as u32 - 1
        })
    }

    pub fn is_global(&self, id: Id) -> bool {
        self.global_ids.contains(&id)
    }

    /// Empty if there is none.
    pub fn name(&self, id: Id) -> &str {
        self.names.get(&id).map_or("", String::as_str)
    }

    /// The first operand of a decoration on an id or one of its members, or 0 if it takes none.
    pub fn decoration(&self, id: Id, member: Option<u32>, which: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, which as u32)).copied()
    }

    pub fn is_decorated(&self, id: Id, which: Decoration) -> bool {
        self.decoration(id, None, which).is_some()
    }
}
