//! The tags of a set-associative cache that evicts the least recently used line.

use super::Client;
use crate::engine::{Time, Within};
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

pub struct Cache {
    /// By set, each from its most recently used line.
    lines: Vec<Line>,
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
            sets: sets.into(),
            ways: ways as usize,
            holds_everything,
        }
    }

    /// Makes a line the most recently used of its set. If it was absent, the line that it replaced
    /// comes back too, and the caller fills it.
    #[inline(always)]
    pub fn access(&mut self, number: u32) -> (&mut Line, Option<Line>) {
        // Hashed, as GPUs do, so that the rows of a wide image do not share a set.
        let hashed = (u64::from(number.wrapping_mul(0x9e37_79b9)) * self.sets) >> 32;
        let set = if self.holds_everything { u64::from(number).min(self.sets - 1) } else { hashed };
        let set = &mut self.lines[set as usize * self.ways..][..self.ways];
        let mut moving = set[0];
        for line in &mut set[1..] {
            if moving.number == number {
                break;
            }
            std::mem::swap(line, &mut moving);
        }
        let evicted = (moving.number != number).then_some(moving);
        set[0] = if evicted.is_some() { Line { number, ..Line::EMPTY } } else { moving };
        (&mut set[0], evicted)
    }

    /// Marks every line clean, and returns those that were written.
    pub fn clean(&mut self) -> impl Iterator<Item = (u32, Client)> {
        self.lines.iter_mut().filter_map(|line| Some((line.number, line.written_by.take()?)))
    }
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
