//! Writes a setting into a scene's text, so that it is read and checked like the rest.

use super::source::offset_in;
use crate::{ImportError, Setting, wording};
use ron::value::RawValue;
use serde::de::{self, Deserialize, Deserializer};
use std::ops::Range;

/// What one setting changed.
pub struct Edit {
    pub place: String,
    /// Byte ranges of the text before, each with the range that took its place; in order.
    splices: Vec<(Range<usize>, Range<usize>)>,
}

impl Edit {
    /// Applies `setting` to `text`, whose one value is `root`, and returns the new text.
    pub fn apply(
        text: &str,
        root: &RawValue,
        setting: &Setting,
    ) -> Result<(String, Self), ImportError> {
        let mut changes = Vec::new();
        find(root, setting, 0, &mut changes).map_err(|cause| setting.error(cause))?;
        let (mut edited, mut copied, mut splices) = (String::new(), 0, Vec::new());
        for (old, new) in changes {
            let start = offset_in(text, old);
            edited += &text[copied..start];
            copied = start + old.len();
            splices.push((start..copied, edited.len()..edited.len() + new.len()));
            edited += &new;
        }
        Ok((edited + &text[copied..], Self { place: setting.place.clone(), splices }))
    }

    /// Where an offset lay before the edit, unless it is in what the edit wrote.
    pub fn undo(&self, offset: usize) -> Option<usize> {
        match self.splices[..self.splices.partition_point(|(_, new)| new.start < offset)].last() {
            Some((old, new)) => Some(old.end + offset.checked_sub(new.end)?),
            None => Some(offset),
        }
    }

    /// Whether the edit wrote anything in this range of the text after it.
    pub fn touches(&self, range: &Range<usize>) -> bool {
        self.splices.iter().any(|(_, new)| range.contains(&new.start))
    }
}

/// Collects the slices of text to replace, and their replacements, for the path from `depth` on.
/// Replacements are padded, so that a fault at either end of a value lies inside them.
fn find<'a>(
    value: &'a RawValue,
    setting: &Setting,
    depth: usize,
    changes: &mut Vec<(&'a str, String)>,
) -> Result<(), String> {
    let text = value.trim().get_ron();
    let Some(&key) = setting.path.get(depth) else {
        changes.push((text, format!(" {} ", setting.value)));
        return Ok(());
    };
    let parent = setting.path[..depth].join(".");
    let is_last = depth + 1 == setting.path.len();
    match ron::from_str(text) {
        Ok(Parts::Items(items)) if key == "*" => {
            let outcomes = items.iter().map(|item| find(item, setting, depth + 1, changes));
            // It is enough that one item has the field. Failing that, a near miss is the best news.
            let best = outcomes
                .min_by_key(|outcome| outcome.as_ref().err().map(|cause| !cause.ends_with('?')));
            best.unwrap_or(Err(format!("`{parent}` is empty")))
        }
        Ok(Parts::Items(items)) => match key.parse().ok().and_then(|at: usize| items.get(at)) {
            Some(item) => find(item, setting, depth + 1, changes),
            None => Err(format!(
                "`{parent}` has no item `{key}`; it has {}, counted from 0, and `*` means all",
                items.len()
            )),
        },
        Ok(Parts::Fields(fields)) => match fields.iter().find(|field| field.0 == key) {
            Some(field) => find(field.1, setting, depth + 1, changes),
            // The schema will check a struct's new field. Nothing would notice a mistyped define.
            None if is_last && key != "*" && !text.starts_with('{') && !fields.is_empty() => {
                changes.push((&fields[0].0[..0], format!(" {key}: {}, ", setting.value)));
                Ok(())
            }
            None => {
                let names = fields.iter().map(|field| field.0);
                Err(match wording::closest(key, names.clone()) {
                    None if depth > 0 && !is_last => {
                        format!("`{parent}` has no `{key}`; set it as a whole")
                    }
                    _ => wording::unknown("field", key, names),
                })
            }
        },
        Err(_) => Err(format!("`{parent}` is `{text}`, which has no `{key}`; set it as a whole")),
    }
}

/// The inside of a list, a struct or a map, unparsed.
enum Parts<'a> {
    Items(Vec<&'a RawValue>),
    Fields(Vec<(&'a str, &'a RawValue)>),
}

impl<'de> Deserialize<'de> for Parts<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::Items(Vec::new()))
    }
}

impl<'de> de::Visitor<'de> for Parts<'de> {
    type Value = Self;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("brackets")
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Self, D::Error> {
        Self::deserialize(inner)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Self, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.collect::<Result<_, _>>().map(Self::Items)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let fields = std::iter::from_fn(|| map.next_entry().transpose());
        fields.collect::<Result<_, _>>().map(Self::Fields)
    }
}
