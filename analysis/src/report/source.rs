//! The source text that a SPIR-V module carries.

use rspirv::dr::{self, Operand};
use rspirv::spirv::Op;
use std::collections::HashMap;

/// Each file's text by its name. It is empty for a module that was built without its source.
pub fn embedded(spirv: &[u32]) -> HashMap<String, String> {
    let debug = dr::load_words(spirv).map(|module| module.debug_string_source).unwrap_or_default();
    let mut names = HashMap::new();
    let mut files: Vec<(u32, String)> = Vec::new();
    for instruction in &debug {
        match (instruction.class.opcode, &instruction.operands[..]) {
            (Op::String, [Operand::LiteralString(name)]) => {
                names.extend(instruction.result_id.map(|id| (id, name)));
            }
            (Op::Source, [_, _, Operand::IdRef(file), Operand::LiteralString(text)]) => {
                files.push((*file, without_preamble(text).into()));
            }
            (Op::SourceContinued, [Operand::LiteralString(more)]) => {
                files.last_mut().into_iter().for_each(|(_, text)| *text += more);
            }
            _ => {}
        }
    }
    let files = files.into_iter().filter(|(_, text)| !text.is_empty());
    files.filter_map(|(id, text)| Some((names.get(&id)?.to_string(), text))).collect()
}

/// For SPIR-V 1.0, glslang puts its options in comments ahead of line 1.
fn without_preamble(text: &str) -> &str {
    let body =
        text.strip_prefix("// OpModuleProcessed").and_then(|rest| rest.split_once("#line 1\n"));
    body.map_or(text, |(_, body)| body)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rspirv::binary::Assemble;
    use rspirv::spirv::SourceLanguage::GLSL;

    #[test]
    fn text_is_joined_and_starts_at_line_one() {
        let mut module = dr::Builder::new();
        let [main, included, bare] = ["a.frag", "b.glsl", "c.glsl"].map(|name| module.string(name));
        module.source(GLSL, 450, Some(main), Some("// OpModuleProcessed client\n#line 1\none\nt"));
        module.source_continued("wo");
        module.source(GLSL, 450, Some(included), Some("three"));
        module.source(GLSL, 450, Some(bare), None::<&str>);
        let expected = [("a.frag", "one\ntwo"), ("b.glsl", "three")];
        assert_eq!(
            embedded(&module.module().assemble()),
            expected.map(|(name, text)| (name.into(), text.into())).into()
        );
    }
}
