//! Messages about mistyped names, unreadable files and malformed RON, for every kind of input.

use std::{io, path::Path};

/// The candidate that `found` is most likely a slip for, if any is close.
pub fn closest<S: AsRef<str>>(found: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let found = found.to_lowercase();
    let allowed_edits = (found.chars().count() / 3).clamp(1, 3);
    let scored = candidates.into_iter().filter_map(|candidate| {
        let name = candidate.as_ref().to_lowercase();
        let edits = strsim::osa_distance(&found, &name);
        let shortened = found.len() >= 4 && name.contains(&found);
        (edits <= allowed_edits || shortened).then_some(((edits, name), candidate))
    });
    scored.min_by(|a, b| a.0.cmp(&b.0)).map(|(_, candidate)| candidate)
}

/// Says that there is no `kind` called `found`, and offers the closest name or else all of them.
pub fn unknown<'a>(kind: &str, found: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    let hint = match closest(found, &known) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "none is expected here".into(),
        None => format!("the choices are `{}`", known.join("`, `")),
    };
    format!("unknown {kind} `{found}`; {hint}")
}

/// Says why a file could not be read. For a missing one, offers the closest name beside it.
pub fn unreadable(path: &Path, error: &io::Error) -> String {
    if error.kind() != io::ErrorKind::NotFound {
        return error.to_string();
    }
    let folder = Path::new(".").join(path.parent().unwrap_or(path));
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let found = path.file_name().unwrap_or_default().to_string_lossy();
    match closest(&found, names.filter(|name| *name != found)) {
        Some(name) => format!("no such file; did you mean `{name}`?"),
        None => "no such file".into(),
    }
}

/// Says what is wrong with a piece of RON.
pub fn ron_cause(error: &ron::Error) -> String {
    use ron::Error::*;
    match error {
        NoSuchStructField { expected, found, .. } => {
            unknown("field", found, expected.iter().copied())
        }
        NoSuchEnumVariant { expected, found, .. } => {
            unknown("value", found, expected.iter().copied())
        }
        MissingStructField { field, .. } => format!("the field `{field}` is missing"),
        DuplicateStructField { field, .. } => format!("the field `{field}` is given twice"),
        ExpectedStructLikeEnd | ExpectedOptionEnd => "expected a comma or a closing `)`".into(),
        ExpectedNamedStructLike(_) => "expected an opening `(`".into(),
        ExpectedString => "expected a string in double quotes".into(),
        ExpectedIdentifier => "expected a name, without quotes".into(),
        ExpectedBoolean => "expected `true` or `false`".into(),
        ExpectedInteger | InvalidIntegerDigit { .. } => "expected a whole number".into(),
        ExpectedFloat => "expected a number".into(),
        IntegerOutOfBounds => "the number is out of range".into(),
        ExceededRecursionLimit => "brackets nest too deeply".into(),
        Eof => "the text ends too soon".into(),
        other => {
            let mut text = other.to_string();
            if let Some(first) = text.get_mut(..1) {
                first.make_ascii_lowercase();
            }
            text
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offers_only_close_names() {
        let known = ["warp_width", "count", "alu_lanes"];
        assert_eq!(closest("warp_widht", known), Some("warp_width"));
        assert_eq!(closest("COUNT", known), Some("count"));
        assert_eq!(closest("width", known), Some("warp_width"));
        assert_eq!(closest("clock", known), None);
    }
}
