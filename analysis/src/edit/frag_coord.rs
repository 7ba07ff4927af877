//! Rewrites a shader so that `gl_FragCoord` counts the pixels of another resolution.

use super::Edited;
use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{BuiltIn, Op};
use std::collections::HashMap;

/// The module with x and y multiplied by `factors` wherever they are loaded. The module must have
/// compiled, which vouches for its framing.
pub fn scaled(spirv: &[u32], factors: [f32; 2]) -> Edited<Vec<u32>> {
    let module = dr::load_words(spirv).map_err(|error| error.to_string())?;
    let position = Operand::BuiltIn(BuiltIn::FragCoord);
    // Each pointer to the variable, with the index if it is to one component.
    let mut pointers = HashMap::<u32, Option<u32>>::new();
    for mark in module.annotations.iter().filter(|mark| mark.operands.last() == Some(&position)) {
        match (mark.class.opcode, &mark.operands[0]) {
            (Op::Decorate, &Operand::IdRef(variable)) => pointers.insert(variable, None),
            _ => return Err("it reads gl_FragCoord from a block".into()),
        };
    }
    let mut builder = dr::Builder::new_from_module(module);
    let float = builder.type_float(32, None);
    let vector = builder.type_vector(float, 4);
    let parts =
        [factors[0], factors[1], 1.0, 1.0].map(|it| builder.constant_bit32(float, it.to_bits()));
    let whole = builder.constant_composite(vector, parts);

    let mut functions = std::mem::take(&mut builder.module_mut().functions);
    for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
        for mut instruction in std::mem::take(&mut block.instructions) {
            let ids: Vec<_> = instruction.operands.iter().filter_map(Operand::id_ref_any).collect();
            let pointer = ids.iter().find_map(|id| pointers.get(id).copied());
            let Some(index) = pointer else {
                block.instructions.push(instruction);
                continue;
            };
            let (kind, result) = (instruction.result_type, instruction.result_id);
            match (instruction.class.opcode, &ids[..]) {
                (Op::AccessChain | Op::InBoundsAccessChain, &[_, index]) => {
                    pointers.extend(result.map(|pointer| (pointer, Some(index))));
                    block.instructions.push(instruction);
                }
                (Op::Load, _) => {
                    let (loaded, mut factor) = (builder.id(), whole);
                    instruction.result_id = Some(loaded);
                    block.instructions.push(instruction);
                    let mut push = |op, result, operands: [u32; 2]| {
                        let operands = operands.map(Operand::IdRef).into();
                        block.instructions.push(Instruction::new(op, kind, result, operands));
                    };
                    if let Some(index) = index {
                        factor = builder.id();
                        push(Op::VectorExtractDynamic, Some(factor), [whole, index]);
                    }
                    push(Op::FMul, result, [loaded, factor]);
                }
                (op, _) => return Err(format!("it hands gl_FragCoord to Op{op:?}")),
            }
        }
    }
    builder.module_mut().functions = functions;
    Ok(builder.module().assemble())
}
