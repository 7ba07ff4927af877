//! The simulator's structs and enums with their doc comments, read from its formatted source.

use crate::files;
use std::collections::HashMap;

#[derive(Clone, Default)]
pub struct Declaration {
    pub doc: String,
    pub is_enum: bool,
    pub members: Vec<Member>,
}

/// A field or a variant.
#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub doc: String,
    /// The field's type, or what the variant holds.
    pub holds: String,
}

/// Every declaration by its name. That takes in the enums which `policies!` makes.
pub fn read() -> HashMap<String, Declaration> {
    let mut all = HashMap::<String, Declaration>::new();
    for path in files("sim/src/**/*.rs") {
        let (mut doc, mut open, mut is_for_tests) = (Vec::new(), None::<String>, false);
        for line in std::fs::read_to_string(path).unwrap().lines().map(str::trim) {
            if let Some(text) = line.strip_prefix("///") {
                doc.push(text.trim());
                continue;
            } else if line.starts_with("#[") {
                is_for_tests |= line == "#[cfg(test)]";
                continue;
            }
            let words: Vec<_> =
                line.split([' ', ':', '(', ')', ',']).filter(|it| !it.is_empty()).collect();
            let doc = std::mem::take(&mut doc).join(" ");
            let member = |name: &str, holds: &str| Member {
                name: name.into(),
                doc: doc.clone(),
                holds: holds.into(),
            };
            let is_skipped = std::mem::take(&mut is_for_tests);
            match (&words[..], open.as_ref().and_then(|name| all.get_mut(name))) {
                (["pub", kind @ ("struct" | "enum"), name, ..], _) => {
                    let declared =
                        Declaration { doc, is_enum: *kind == "enum", members: Vec::new() };
                    all.insert(name.to_string(), declared);
                    open = line.ends_with('{').then(|| name.to_string());
                }
                (["}"], _) => open = None,
                _ if is_skipped => {}
                (["pub", name, holds, ..] | [name, holds, ..], Some(it)) if !it.is_enum => {
                    it.members.push(member(name, holds));
                }
                ([_, policy], Some(it)) if line.contains("::") => {
                    it.members.push(member(policy, policy))
                }
                ([name, rest @ ..], Some(it)) => {
                    it.members.push(member(name, rest.first().unwrap_or(&"")))
                }
                _ => {}
            }
        }
    }
    all
}
