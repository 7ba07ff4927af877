//! The tags of a set-associative cache that evicts the least recently used line.

use super::Client;
use crate::engine::{Time, Within};
use crate::prefetch::prefetch;
use serde::{Deserialize, Serialize};

/// The shape of a cache.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CacheConfig {
    /// Its capacity.
    pub bytes: Within<32, { 1 << 30 }>,
    /// Lines in each set.
    pub ways: Within<1, 64>,
}

/// One line in a cache.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    /// Its address divided by the line size.
    pub number: u32,
    /// Who wrote to it since it was filled.
    pub written_by: Option<Client>,
    /// When its data arrives or arrived.
    pub ready: Time,
}

impl Line {
    const EMPTY: Self = Self { number: u32::MAX, written_by: None, ready: Time::ZERO };
}

/// What a cache gave up for a line that was absent.
#[derive(Clone, Copy)]
pub struct Evicted {
    pub number: u32,
    pub written_by: Option<Client>,
}

pub struct Cache {
    /// By set. A set is a ring in order of use, so that a miss moves no line.
    lines: Vec<Line>,
    /// By set: the way of its most recently used line.
    newest: Vec<u8>,
    sets: u64,
    ways: usize,
    /// Whether all of memory fits, so that each line has a place of its own.
    holds_everything: bool,
}

impl Cache {
    /// An empty cache in front of `memory_lines` lines.
    pub fn new(config: CacheConfig, line_bytes: u32, memory_lines: u32) -> Self {
        let capacity = config.bytes.get() / line_bytes;
        let holds_everything = memory_lines <= capacity;
        let (sets, ways) = if holds_everything {
            (memory_lines, 1)
        } else {
            (capacity / config.ways.get(), config.ways.get())
        };
        Self {
            lines: vec![Line::EMPTY; (sets * ways) as usize],
            newest: vec![0; if holds_everything { 0 } else { sets as usize }],
            sets: sets.into(),
            ways: ways as usize,
            holds_everything,
        }
    }

    #[inline(always)]
    fn set_of(&self, number: u32) -> usize {
        // Hashed, as GPUs do, so that the rows of a wide image do not share a set.
        let hashed = (u64::from(number.wrapping_mul(0x9e37_79b9)) * self.sets) >> 32;
        (if self.holds_everything { u64::from(number).min(self.sets - 1) } else { hashed }) as usize
    }

    /// Has the host fetch the set of a line that is about to be accessed.
    #[inline(always)]
    pub fn prefetch(&self, number: u32) {
        prefetch(&self.lines[self.set_of(number) * self.ways]);
    }

    /// Makes a line the most recently used of its set. If it was absent, the line that it replaced
    /// comes back too, and the caller fills it.
    #[inline(always)]
    pub fn access(&mut self, number: u32) -> (&mut Line, Option<Evicted>) {
        let set = self.set_of(number);
        let line = if self.holds_everything {
            &mut self.lines[set]
        } else {
            promote(&mut self.lines[set * self.ways..][..self.ways], &mut self.newest[set], number)
        };
        if line.number == number {
            return (line, None);
        }
        let evicted = Evicted { number: line.number, written_by: line.written_by };
        *line = Line { number, ..Line::EMPTY };
        (line, Some(evicted))
    }

    /// Marks every line clean, and tells `write` of those that were written, newest first in a set.
    pub fn clean(&mut self, mut write: impl FnMut(u32, Client)) {
        let mut clean = |line: &mut Line| {
            line.written_by.take().inspect(|&client| write(line.number, client));
        };
        if self.holds_everything {
            return self.lines.iter_mut().for_each(clean);
        }
        for (set, &newest) in self.lines.chunks_mut(self.ways).zip(&self.newest) {
            let (older, newer) = set.split_at_mut(newest.into());
            newer.iter_mut().chain(older).for_each(&mut clean);
        }
    }
}

/// Makes a set's line of this number the newest, or else its oldest line.
#[inline(always)]
fn promote<'a>(set: &'a mut [Line], newest: &mut u8, number: u32) -> &'a mut Line {
    let (mut way, last) = (usize::from(*newest), set.len() - 1);
    let before = |way: usize| if way == 0 { last } else { way - 1 };
    if set[way].number != number {
        match set.iter().position(|line| line.number == number) {
            Some(mut found) => {
                let line = set[found];
                while found != way {
                    set[found] = set[before(found)];
                    found = before(found);
                }
                set[way] = line;
            }
            None => {
                way = before(way);
                *newest = way as u8;
            }
        }
    }
    &mut set[way]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_set_misses_exactly_when_a_plain_list_by_recency_does() {
        let config = CacheConfig { bytes: Within::new(4 * 64), ways: Within::new(4) };
        let (mut cache, mut recent) = (Cache::new(config, 64, 1000), Vec::new());
        for step in 0..500u32 {
            let number = step.wrapping_mul(2_654_435_761) >> 7 & step >> 2 & 7;
            let was_held = recent.iter().rev().take(4).any(|&held| held == number);
            assert_eq!(cache.access(number).1.is_none(), was_held, "step {step}");
            recent.retain(|&held| held != number);
            recent.push(number);
        }
    }
}
