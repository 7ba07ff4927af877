//! Makes a frame's buffers from the memory that its batches use.
//!
//! Each unbroken run of used memory is a buffer. When the host rewrites part of a run between two
//! batches, the later one gets a new buffer, so that the change costs no simulated time.

use super::references::{Reference, references};
use crate::snapshot::{Address, Memory, Ranges, addresses};
use fragsim_trace::{Buffer, BufferId, BufferRange, Command, MemoryAddress};
use std::collections::HashMap;
use std::ops::Range;

/// Runs start and end at multiples of this, so that data keeps its place in a cache line.
const ALIGNMENT_BYTES: usize = 256;

pub struct BatchMemory {
    pub commands: Range<usize>,
    /// What the batch reads, as it stood before.
    pub read: Memory,
    /// What it writes, as it stood after.
    pub written: Memory,
}

/// The buffer that stands for a run at present.
struct Version {
    id: BufferId,
    /// What the simulator will hold, where `known`.
    latest: Vec<u8>,
    known: Ranges,
}

fn inside(run: BufferRange, range: BufferRange) -> Range<usize> {
    BufferRange { offset: range.offset - run.offset, ..range }.bytes()
}

fn each_range(commands: &mut [Command], mut visit: impl FnMut(&mut BufferRange)) {
    for command in commands {
        references(command, &mut |reference| {
            if let Reference::Source(range) | Reference::Destination(range) = reference {
                visit(range);
            }
        });
    }
}

/// Also points the commands at the buffers, and gives the address of each.
pub fn make(
    commands: &mut [Command],
    batches: &[BatchMemory],
) -> (Vec<Buffer>, Vec<MemoryAddress>) {
    let mut runs = Ranges::default();
    each_range(commands, |range| {
        let offset = range.offset - range.offset % ALIGNMENT_BYTES;
        let end = (range.offset + range.length.max(1)).next_multiple_of(ALIGNMENT_BYTES);
        runs.insert(BufferRange { offset, length: end - offset, ..*range });
    });
    let run_of = |range| runs.around(range).expect("the runs hold every range");
    let key = |run| addresses(run).start;

    let mut buffers: Vec<Vec<u8>> = Vec::new();
    let mut starts = Vec::new();
    let mut versions: HashMap<Address, Version> = HashMap::new();
    for batch in batches {
        for (range, bytes) in batch.read.runs() {
            let run = run_of(range);
            let is_changed = versions.get(&key(run)).is_some_and(|version| {
                let mut known = version.known.within(range);
                known.any(|part| version.latest[inside(run, part)] != bytes[inside(range, part)])
            });
            if is_changed {
                versions.remove(&key(run));
            }
        }
        each_range(&mut commands[batch.commands.clone()], |range| {
            let run = run_of(*range);
            let version = versions.entry(key(run)).or_insert_with(|| {
                buffers.push(vec![0; run.length]);
                starts.push(MemoryAddress {
                    allocation: run.buffer.0 as u64,
                    offset: run.offset as u64,
                });
                let (latest, known) = (vec![0; run.length], Ranges::default());
                Version { id: BufferId(buffers.len() - 1), latest, known }
            });
            *range =
                BufferRange { buffer: version.id, offset: range.offset - run.offset, ..*range };
        });
        for (contents, is_initial) in [(&batch.read, true), (&batch.written, false)] {
            for (range, bytes) in contents.runs() {
                // An omitted command may have written memory that nothing in the frame uses.
                for part in runs.within(range) {
                    let run = run_of(part);
                    let Some(version) = versions.get_mut(&key(run)) else { continue };
                    for gap in version.known.gaps(part).into_iter().filter(|_| is_initial) {
                        buffers[version.id.0][inside(run, gap)]
                            .copy_from_slice(&bytes[inside(range, gap)]);
                    }
                    version.latest[inside(run, part)].copy_from_slice(&bytes[inside(range, part)]);
                    version.known.insert(part);
                }
            }
        }
    }
    (buffers.into_iter().map(Buffer::from).collect(), starts)
}
