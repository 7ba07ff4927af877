//! The work that waits for late tests of its pixels, while that of other tiles passes it.

use crate::engine::{Cycle, Payload};
use crate::work::{TileQuads, Token};
use std::collections::VecDeque;

pub struct WaitingWork {
    pub work: Box<TileQuads>,
    pub arrival: Cycle,
    /// How many bins had ended before it came.
    bin: u64,
}

/// A bin that has waiting work.
struct WaitingBin {
    number: u64,
    messages: u32,
    /// Its end, which follows the last of that work, once it has come.
    end: Option<Token>,
}

#[derive(Default)]
pub struct WaitingTiles {
    /// By tile slot, each oldest first.
    queues: Vec<VecDeque<WaitingWork>>,
    quads: u32,
    bins: Vec<WaitingBin>,
    bins_ended: u64,
    /// The ends of bins whose work has all left.
    pub released_ends: VecDeque<Token>,
}

impl WaitingTiles {
    #[inline(always)]
    pub fn quads(&self) -> u32 {
        self.quads
    }

    /// The work that has waited longest in a tile.
    #[inline(always)]
    pub fn first_in(&self, tile: u32) -> Option<&WaitingWork> {
        self.queues.get(tile as usize)?.front()
    }

    pub fn push(&mut self, work: Box<TileQuads>, arrival: Cycle) {
        let (tile, bin) = (work.tile_slot as usize, self.bins_ended);
        match self.bins.last_mut().filter(|last| last.number == bin) {
            Some(last) => last.messages += 1,
            None => self.bins.push(WaitingBin { number: bin, messages: 1, end: None }),
        }
        self.quads += work.size();
        self.queues.resize_with(self.queues.len().max(tile + 1), VecDeque::new);
        self.queues[tile].push_back(WaitingWork { work, arrival, bin });
    }

    pub fn pop(&mut self, tile: u32) -> Option<WaitingWork> {
        let first = self.queues[tile as usize].pop_front()?;
        self.quads -= first.work.size();
        let at = self.bins.partition_point(|bin| bin.number < first.bin);
        self.bins[at].messages -= 1;
        if self.bins[at].messages == 0 {
            self.released_ends.extend(self.bins.remove(at).end);
        }
        Some(first)
    }

    /// Takes the end of a bin, and gives it back unless some of the bin's work waits.
    pub fn end_bin(&mut self, end: Token) -> Option<Token> {
        let number = self.bins_ended;
        self.bins_ended += 1;
        match self.bins.last_mut().filter(|last| last.number == number) {
            Some(last) => last.end.replace(end),
            None => Some(end),
        }
    }
}
