//! Contents that the GPU copies out for the recorder, just before or after a batch.

use crate::program::{ImageObject, Placement, Plane};
use ash::vk;
use fragsim_trace::{BufferId, BufferRange};
use rangemap::RangeSet;
use std::collections::{BTreeMap, HashMap};
use std::{ops::Range, sync::Arc};

/// An allocation of device memory, and a byte in it. Until a frame is complete, the [`BufferId`] of
/// a range names an allocation, so that buffers which share memory share their contents.
pub type Address = (usize, usize);

pub fn addresses(range: BufferRange) -> Range<Address> {
    (range.buffer.0, range.offset)..(range.buffer.0, range.offset + range.length)
}

pub fn range_of(addresses: &Range<Address>) -> BufferRange {
    let (allocation, offset) = addresses.start;
    BufferRange { buffer: BufferId(allocation), offset, length: addresses.end.1 - offset }
}

/// A set of bytes of device memory.
#[derive(Default)]
pub struct Ranges(RangeSet<Address>);

impl Ranges {
    pub fn insert(&mut self, range: BufferRange) {
        if range.length > 0 {
            self.0.insert(addresses(range));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = BufferRange> {
        self.0.iter().map(range_of)
    }

    /// The unbroken run that `range` starts in.
    pub fn around(&self, range: BufferRange) -> Option<BufferRange> {
        self.0.get(&addresses(range).start).map(range_of)
    }

    /// The parts of `range` that are in the set.
    pub fn within(&self, range: BufferRange) -> impl Iterator<Item = BufferRange> {
        let Range { start, end } = addresses(range);
        let runs = self.0.overlapping(start..end);
        runs.map(move |run| range_of(&(run.start.max(start)..run.end.min(end))))
            .filter(|part| part.length > 0)
    }

    pub fn overlaps(&self, range: BufferRange) -> bool {
        self.within(range).next().is_some()
    }

    /// The parts of `range` that are not in the set.
    pub fn gaps(&self, range: BufferRange) -> Vec<BufferRange> {
        self.0.gaps(&addresses(range)).map(|gap| range_of(&gap)).collect()
    }
}

/// The contents of some runs of device memory.
#[derive(Default)]
pub struct Memory(BTreeMap<Address, Vec<u8>>);

impl Memory {
    pub fn insert(&mut self, range: BufferRange, bytes: Vec<u8>) {
        self.0.insert(addresses(range).start, bytes);
    }

    pub fn runs(&self) -> impl Iterator<Item = (BufferRange, &[u8])> {
        self.0.iter().map(|(&(allocation, offset), bytes)| {
            (BufferRange { buffer: BufferId(allocation), offset, length: bytes.len() }, &bytes[..])
        })
    }

    /// The range must lie in one run, as all that a batch uses do.
    pub fn bytes(&mut self, range: BufferRange) -> &mut [u8] {
        match self.0.range_mut(..=addresses(range).start).next_back() {
            Some((start, bytes)) if range.length > 0 => {
                &mut bytes[range.offset - start.1..][..range.length]
            }
            _ => &mut [],
        }
    }
}

/// What to copy at one moment.
#[derive(Default)]
pub struct Wanted {
    pub memory: Ranges,
    /// The buffers through which that memory can be reached.
    pub buffers: HashMap<vk::Buffer, Placement>,
    pub planes: Vec<WantedPlane>,
}

pub struct WantedPlane {
    pub image: Arc<ImageObject>,
    pub plane: Plane,
    pub layout: vk::ImageLayout,
    /// The aspects that share the layout, and so must leave it together.
    pub aspects: vk::ImageAspectFlags,
}

/// What was copied.
#[derive(Default)]
pub struct Snapshot {
    pub memory: Memory,
    /// Texels, packed as a copy into a buffer packs them.
    pub planes: HashMap<Plane, Vec<u8>>,
}
