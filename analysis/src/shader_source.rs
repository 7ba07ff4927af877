//! The source text that a SPIR-V module carries.

use rspirv::spirv::Op;
use std::collections::{BTreeMap, HashMap};

const HEADER_WORDS: usize = 5;

/// Each file's text by its name. It is empty for a module that was built without its source. The
/// module need not be well formed.
pub fn embedded(spirv: &[u32]) -> BTreeMap<String, String> {
    let mut names = HashMap::new();
    let mut files: Vec<(u32, Vec<u8>)> = Vec::new();
    let mut rest = spirv.get(HEADER_WORDS..).unwrap_or_default();
    while let Some(([first, operands @ ..], after)) =
        rest.first().and_then(|first| rest.split_at_checked((first >> 16) as usize))
    {
        match (Op::from_u32(first & 0xffff), operands) {
            (Some(Op::String), [id, name @ ..]) => _ = names.insert(id, literal(name)),
            (Some(Op::Source), [_, _, file, text @ ..]) => files.push((*file, literal(text))),
            (Some(Op::SourceContinued), more) => {
                files.last_mut().into_iter().for_each(|(_, text)| text.extend(literal(more)));
            }
            (Some(Op::Function), _) => break,
            _ => {}
        }
        rest = after;
    }
    let named = files.iter().filter(|(_, text)| !text.is_empty()).filter_map(|(id, text)| {
        let [name, text] = [names.get(id)?, text].map(|bytes| String::from_utf8_lossy(bytes));
        Some((name.into(), without_preamble(&text).into()))
    });
    named.collect()
}

fn literal(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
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
