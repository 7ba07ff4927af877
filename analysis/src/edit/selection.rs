//! Which draws an edit means.

use super::Edited;
use crate::Result;
use fragsim_import::Setting;
use fragsim_trace::Frame;
use serde::Deserialize;

/// Draws by their number in the frame, or by their own or their pass's name.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a draw's number, \"A..B\", a \"name\", or a list of them")]
pub enum Selection {
    Number(usize),
    /// `A..B`, or a name in which `*` stands for any text.
    Text(String),
    List(Vec<Selection>),
}

impl Selection {
    /// `None` for `None`, and for an empty list.
    pub fn read(setting: &Setting) -> Result<Option<Self>> {
        let selection: Option<Self> = setting.read()?;
        Ok(selection.filter(|selection| !matches!(selection, Self::List(all) if all.is_empty())))
    }

    /// For each draw of the frame, whether it is meant. Each part must mean at least one.
    pub fn choose(&self, frame: &Frame) -> Edited<Vec<bool>> {
        let names =
            frame.passes().flat_map(|pass| pass.draws.iter().map(|draw| [&pass.name, &draw.name]));
        let numbers = frame.draw_numbers();
        let mut chosen = vec![false; frame.draws().count()];
        let (meant, text): (Vec<bool>, _) = match self {
            Self::List(parts) => {
                for part in parts {
                    chosen.iter_mut().zip(part.choose(frame)?).for_each(|(all, one)| *all |= one);
                }
                return Ok(chosen);
            }
            Self::Number(number) => (numbers.map(|at| at == *number).collect(), number.to_string()),
            Self::Text(text) => {
                let range = (text.split_once(".."))
                    .and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
                let is_meant = |(at, names): (usize, [&String; 2])| match &range {
                    Some(range) => range.contains(&at),
                    None => names.iter().any(|name| fits(text, name)),
                };
                (numbers.zip(names).map(is_meant).collect(), format!("`{text}`"))
            }
        };
        if meant.contains(&true) {
            return Ok(meant);
        }
        let (frame, count) = (frame.number, chosen.len());
        Err(format!(
            "frame {frame} has no draw {text} among its {count}; `fragsim info` lists them"
        ))
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    let pieces: Vec<_> = pattern.split('*').filter(|piece| !piece.is_empty()).collect();
    let middle = pieces.iter().map(|piece| glob::Pattern::escape(piece)).collect::<Vec<_>>();
    let star = |is_there: bool| if is_there { "*" } else { "" };
    let (before, after) = (pattern.starts_with('*'), pattern.ends_with('*') && !pieces.is_empty());
    glob::Pattern::new(&[star(before), &middle.join("*"), star(after)].concat())
        .is_ok_and(|pattern| pattern.matches(name))
}
