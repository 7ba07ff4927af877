//! The lists of triangles that pass from the binner to the partitions.

use super::{BinLayout, LowResolutionZ};
use crate::engine::Payload;
use crate::work::BinEnd;
use crate::work::geometry::PrimitiveRef;
use std::ops::Range;
use std::rc::Rc;

/// The lines of a triangle's record: any that an earlier record began, and new ones.
pub type RecordLines = (Option<u32>, Range<u32>);

/// A triangle in a bin's list.
pub struct BinEntry {
    pub primitive: PrimitiveRef,
    pub record: RecordLines,
    /// The line of the list that this entry starts, if it does.
    pub list_line: Option<u32>,
}

/// One filling of the parameter buffer. Most passes need only one.
pub struct BinRound {
    /// How many came before it in its pass.
    pub index: usize,
    pub layout: BinLayout,
    /// The lines of the buffer.
    pub buffer: Range<u32>,
    /// The last draw that it holds any of.
    pub last_draw: usize,
    /// Whether the buffer filled up before the pass ended.
    pub is_partial: bool,
    pub low_resolution_z: Option<LowResolutionZ>,
}

/// The triangle that fills a buffer may run past its end, and then goes to the start.
pub fn wrap_line(buffer: &Range<u32>, line: u32) -> u32 {
    if line < buffer.end {
        line
    } else {
        buffer.start + (line - buffer.start) % buffer.len() as u32
    }
}

/// What the binner sends the tile scheduler.
pub struct BinLists {
    pub round: Rc<BinRound>,
    /// By bin.
    pub lists: Vec<Vec<BinEntry>>,
}

impl Payload for BinLists {
    fn size(&self) -> u32 {
        1
    }

    fn draw(&self) -> usize {
        self.round.last_draw
    }
}

/// One bin, for a partition to draw.
pub struct BinJob {
    pub entries: Vec<BinEntry>,
    pub end: BinEnd,
}

impl Payload for BinJob {
    fn size(&self) -> u32 {
        1
    }

    fn draw(&self) -> usize {
        self.end.draw
    }
}

/// Stands for the tile memory that one bin holds, until it is stored.
pub struct BinSlot;

impl Payload for BinSlot {
    fn size(&self) -> u32 {
        1
    }

    fn draw(&self) -> usize {
        0
    }
}
