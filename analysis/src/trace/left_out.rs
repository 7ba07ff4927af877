//! The work that was left out of some frames, by cause.

use crate::table::{grouped, printable};
use fragsim_trace::Omission;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fmt;

/// The draws and commands that were left out for one cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    /// What they need that fragsim lacks.
    pub cause: String,
    /// How many they are.
    pub count: usize,
    /// Where the first is.
    pub first: String,
}

impl LeftOut {
    /// Groups the omissions of frames, each with its number. The commonest cause comes first.
    pub fn by_cause<'a>(frames: impl IntoIterator<Item = (u32, &'a Vec<Omission>)>) -> Vec<Self> {
        let (mut groups, mut known) = (Vec::new(), HashMap::new());
        for (frame, omissions) in frames {
            for Omission { place, cause } in omissions {
                let index = *known.entry(cause).or_insert_with(|| {
                    let first = format!("frame {frame}, {place}");
                    groups.push(Self { cause: cause.clone(), count: 0, first });
                    groups.len() - 1
                });
                groups[index].count += 1;
            }
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        groups
    }

    /// Cautions about results that lack work: a recording's lost end, and then each cause, as far
    /// as `most_causes` lines allow.
    pub fn cautions(groups: &[Self], is_cut_short: bool, most_causes: usize) -> Vec<String> {
        let cut = "The recording was cut short, and holds only the frames that were complete";
        let shown = if groups.len() > most_causes { most_causes - 1 } else { groups.len() };
        let rest = (shown < groups.len()).then(|| {
            let count: usize = groups[shown..].iter().map(|group| group.count).sum();
            format!("Left out {count} more, for {} other causes", groups.len() - shown)
        });
        let causes = groups[..shown].iter().map(|group| format!("Left out {group}"));
        is_cut_short.then(|| cut.into()).into_iter().chain(causes).chain(rest).collect()
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let more = match self.count.saturating_sub(1) {
            0 => String::new(),
            more => format!(" and {} more", grouped(more as f64)),
        };
        out.write_str(&printable(&format!("{}{more}: {}", self.first, self.cause)))
    }
}
