//! GLSL ES 3.00 as WebGL runs it: inputs are matched by name, and uniforms have no bindings.

use super::interface::{Interface, Scalar, Varying};
use super::{Inputs, Module, Stage};
use crate::{ImportError, wording};
use fragsim_trace::Slot;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Decoration, Op};

/// glslang's name for the block in which it gathers loose uniforms.
pub const LOOSE_BLOCK: &str = "gl_DefaultUniformBlock";
/// The inputs that a mesh offers, by location, with their components.
const ATTRIBUTES: [(&str, u32); 3] = [("position", 4), ("normal", 4), ("uv", 4)];
/// The outputs of `built-in.vert`, by location.
const BUILT_IN_VARYINGS: [&str; 3] = ["uv", "normal", "position"];

/// Macros that measure y up the target, as WebGL does.
pub fn macros(target_height: u32) -> [(String, String); 2] {
    let position =
        format!("vec4(gl_FragCoord.x, {target_height}.0 - gl_FragCoord.y, gl_FragCoord.zw)");
    [("gl_FragCoord".into(), position), ("dFdy(value)".into(), "(-dFdy(value))".into())]
}

/// Whether `name` is one of the usual ways to write `plain`, such as `a_position` or `vTexCoord`.
pub fn is_customary(name: &str, plain: &str) -> bool {
    const PREFIXES: [&str; 9] = ["", "a", "v", "u", "i", "in", "frag", "vertex", "avertex"];
    let synonyms: &[&str] = match plain {
        "position" => &["pos"],
        "uv" => &["uv0", "texcoord", "texcoord0", "texcoords", "texturecoord"],
        "second_uv" => &["uv1", "texcoord1"],
        _ => &[],
    };
    let [name, plain] = [name, plain].map(|text| text.replace('_', "").to_lowercase());
    let mut stems = PREFIXES.iter().filter_map(|prefix| name.strip_prefix(prefix));
    stems.any(|stem| stem == plain || synonyms.contains(&stem))
}

/// Gives a location to each output, and a slot to each uniform that no resource of a draw has.
/// Returns the slots that the uniforms had.
pub fn allocate(interface: &mut Interface, stage: Stage) -> Vec<Slot> {
    let outputs = &mut interface.outputs;
    let mut next = if stage == Stage::Vertex { BUILT_IN_VARYINGS.len() as u32 } else { 0 };
    next = next.max(end_of(outputs));
    for at in 0..outputs.len() {
        let Varying { name, shape, location: None, .. } = &outputs[at] else { continue };
        // So that it can feed the built-in fragment shader.
        let usual = (0..).zip(BUILT_IN_VARYINGS).find(|&(location, plain)| {
            let is_free = outputs.iter().all(|other| !range(other).contains(&location));
            stage == Stage::Vertex && shape.len() == 1 && is_free && is_customary(name, plain)
        });
        outputs[at].location = Some(usual.map_or(next, |(location, _)| location));
        next = next.max(range(&outputs[at]).end);
    }
    let set = if stage == Stage::Vertex { 2 } else { 3 };
    let slots = (0..).map(|binding| Slot { set, binding, element: 0 });
    let uniforms = interface.uniforms.iter_mut().zip(slots);
    uniforms.map(|(uniform, slot)| std::mem::replace(&mut uniform.slot, slot)).collect()
}

fn range(varying: &Varying) -> std::ops::Range<u32> {
    varying.location.map_or(0..0, |first| first..first + varying.shape.len() as u32)
}

fn end_of(varyings: &[Varying]) -> u32 {
    varyings.iter().map(|varying| range(varying).end).max().unwrap_or(0)
}

/// Writes the locations and slots of `module` into its `code`.
pub fn link(module: &Module, code: &mut dr::Module, inputs: Inputs) -> Result<(), ImportError> {
    let Interface { inputs: wanted, outputs, uniforms } = &module.interface;
    let attributes = (0..).zip(ATTRIBUTES).map(|(location, (name, components))| Varying {
        id: 0,
        name: name.into(),
        location: Some(location),
        shape: vec![(Scalar::Float, components)],
        is_used: true,
    });
    let offered = match inputs {
        Inputs::Mesh => &attributes.collect::<Vec<_>>()[..],
        Inputs::BuiltIn(vertex) | Inputs::Shader(vertex) => &vertex.interface.outputs,
        Inputs::Unknown => &[],
    };
    let (mut decorations, mut spare) = (Vec::new(), end_of(offered).max(end_of(wanted)));
    for input in wanted {
        let location = match input.location {
            Some(location) => location,
            None if input.is_used => {
                find(input, offered, inputs).map_err(|cause| module.error(&input.name, cause))?
            }
            None => {
                spare += input.shape.len() as u32;
                spare - input.shape.len() as u32
            }
        };
        decorations.push((input.id, Decoration::Location, location));
    }
    decorations.extend(outputs.iter().map(|it| (it.id, Decoration::Location, range(it).start)));
    let mut taken = std::collections::HashSet::new();
    for (uniform, declared) in uniforms.iter().zip(&module.declared_slots) {
        let slot = match inputs {
            Inputs::Unknown if uniform.is_loose && uniform.is_used => {
                let fields = uniform.fields.iter().flatten();
                let name =
                    fields.filter(|it| it.is_used).map(|it| &*it.name).next().unwrap_or_default();
                let cause =
                    format!("only a scene or a model can give the uniform `{name}` a value");
                return Err(module.error(name, cause));
            }
            Inputs::Unknown if uniform.is_used && !taken.insert(declared) => {
                let cause = format!(
                    "`{}` would read the same resource as another uniform; give each a `layout(binding = N)`",
                    uniform.name
                );
                return Err(module.error(&uniform.name, cause));
            }
            Inputs::Unknown => declared,
            _ => &uniform.slot,
        };
        decorations.push((uniform.id, Decoration::DescriptorSet, slot.set));
        decorations.push((uniform.id, Decoration::Binding, slot.binding));
    }
    code.annotations.retain(|annotation| {
        use Decoration::{Binding, DescriptorSet, Location};
        !matches!(annotation.operands[1], Operand::Decoration(Location | DescriptorSet | Binding))
    });
    code.annotations.extend(decorations.into_iter().map(|(id, kind, value)| {
        let operands = vec![Operand::IdRef(id), Operand::Decoration(kind), value.into()];
        Instruction::new(Op::Decorate, None, None, operands)
    }));
    Ok(())
}

/// The location that feeds `input`.
fn find(input: &Varying, offered: &[Varying], inputs: Inputs) -> Result<u32, String> {
    let (name, is_exact) = (&input.name, matches!(inputs, Inputs::Shader(_)));
    let is_match = |it: &&Varying| it.name == *name || !is_exact && is_customary(name, &it.name);
    let Some(source) = offered.iter().find(is_match) else {
        let advice = "give it a `layout(location = N)`";
        return Err(match offered {
            [] => format!("nothing feeds the input `{name}` by name; {advice}"),
            _ => wording::unknown("input", name, offered.iter().map(|it| &*it.name)),
        });
    };
    let mut pairs = input.shape.iter().zip(&source.shape);
    let fits = pairs.all(|(wanted, given)| wanted.0 == given.0 && wanted.1 <= given.1);
    if !fits || input.shape.len() != source.shape.len() {
        return Err(format!(
            "the input `{name}` differs in type from the `{}` that feeds it",
            source.name
        ));
    }
    Ok(range(source).start)
}
