//! The source text that a SPIR-V module carries.

use fragsim_trace::spirv::{instructions, string};
use rspirv::spirv::Op;
use std::collections::{BTreeMap, HashMap};

/// Each file's text by its name. It is empty for a module that was built without its source. The
/// module need not be well formed.
pub fn embedded(spirv: &[u32]) -> BTreeMap<String, String> {
    let mut names = HashMap::new();
    let mut files: Vec<(u32, Vec<u8>)> = Vec::new();
    for (opcode, operands) in instructions(spirv).flatten() {
        match (Op::from_u32(opcode), operands) {
            (Some(Op::String), [id, name @ ..]) => _ = names.insert(id, string(name)),
            (Some(Op::Source), [_, _, file, text @ ..]) => files.push((*file, string(text))),
            (Some(Op::SourceContinued), more) => {
                files.last_mut().into_iter().for_each(|(_, text)| text.extend(string(more)));
            }
            (Some(Op::Function), _) => break,
            _ => {}
        }
    }
    let named = files.iter().filter(|(_, text)| !text.is_empty()).filter_map(|(id, text)| {
        let [name, text] = [names.get(id)?, text].map(|bytes| String::from_utf8_lossy(bytes));
        Some((name.into(), without_preamble(&text).into()))
    });
    named.collect()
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
        let mut module = rspirv::dr::Builder::new();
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
