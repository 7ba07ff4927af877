//! The cache lines that a transfer moves, and how long that takes.

use crate::driver::Resources;
use crate::engine::{Time, set_bits};
use crate::memory::Memory;
use crate::work::screen::{PixelBounds, TILE_LANES, TILE_SIDE, occupied_groups};
use crate::work::{Client, Surface, stored_grid, stored_texel_bytes};
use fragsim_trace::{Aspect, BufferRange, BufferTexels, Region, Transfer};
use std::ops::Range;

/// Reads or writes runs of bytes, all asked for at once.
struct Mover<'a> {
    memory: &'a mut Memory,
    from: Time,
    draw: usize,
    done: Time,
    /// Runs may share a line, which then moves once.
    last: Option<(u32, Direction)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Read,
    Write,
}

impl<'a> Mover<'a> {
    fn new(memory: &'a mut Memory, from: Time, draw: usize) -> Self {
        Self { memory, from, draw, done: from, last: None }
    }

    fn bytes(&mut self, bytes: Range<u64>, direction: Direction) {
        for line in self.memory.lines_of(bytes.clone()).filter(|_| !bytes.is_empty()) {
            if self.last.replace((line, direction)) != Some((line, direction)) {
                self.done = self.done.max(match direction {
                    Direction::Read => self.memory.read(self.from, line, Client::Copy, self.draw),
                    Direction::Write => self.memory.write(self.from, line, Client::Copy, self.draw),
                });
            }
        }
    }

    fn buffer(&mut self, resources: &Resources, range: BufferRange, direction: Direction) {
        let start = resources.addresses.buffer(range.buffer) + range.offset as u64;
        self.bytes(start..start + range.length as u64, direction);
    }

    /// The rows of a buffer that hold a region, without what lies between them.
    fn rows(
        &mut self,
        resources: &Resources,
        texels: BufferTexels,
        (region, aspect): (Region, Aspect),
        direction: Direction,
    ) {
        let format = resources.frame.images[region.part.image.0].format;
        let [columns, rows, slices] = format.blocks(region.size);
        for row in 0..rows * slices {
            let offset = row / rows * texels.slice_bytes + row % rows * texels.row_bytes;
            let (offset, length) =
                (texels.range.offset + offset, columns * format.buffer_bytes(aspect));
            self.buffer(resources, BufferRange { offset, length, ..texels.range }, direction);
        }
    }

    /// The lines of an image that hold any of a region. It lies in tiles, as an attachment does.
    fn region(&mut self, resources: &Resources, region: Region, direction: Direction) {
        let image = &resources.frame.images[region.part.image.0];
        let blocks = |texels: [u32; 3]| image.format.blocks(texels).map(|count| count as u32);
        let area = PixelBounds::of_region(Region {
            corner: blocks(region.corner),
            size: blocks(region.size),
            ..region
        });
        let (grid, texel_bytes) =
            (stored_grid(image, region.part.level), stored_texel_bytes(image));
        let line_lanes = (self.memory.line_bytes() / texel_bytes).clamp(1, 64);
        let start = resources.addresses.attachment(resources.frame, region.part).start;
        let [columns, rows] = area.cells([TILE_SIDE; 2]);
        for slice in (region.corner[2]..).take(region.size[2] as usize) {
            let tiles = rows.clone().flat_map(|y| columns.clone().map(move |x| grid.tile(x, y)));
            for tile in tiles {
                let first = (slice as usize * grid.tiles() + tile.index as usize) * TILE_LANES;
                for (word, lanes) in area.lanes_in(tile).0.into_iter().enumerate() {
                    for lane in set_bits(occupied_groups(lanes, line_lanes)) {
                        let at = start + (first + 64 * word + lane) as u64 * u64::from(texel_bytes);
                        self.bytes(at..at + u64::from(line_lanes * texel_bytes), direction);
                    }
                }
            }
        }
    }
}

/// Moves a transfer's lines, and returns when the last is done.
pub fn transfer_traffic(
    transfer: Transfer,
    resources: &Resources,
    from: Time,
    draw: usize,
    memory: &mut Memory,
) -> Time {
    use Direction::{Read, Write};
    let mut mover = Mover::new(memory, from, draw);
    match transfer {
        Transfer::CopyBuffer { from, to } => {
            mover.buffer(resources, from, Read);
            mover.buffer(resources, to, Write);
        }
        Transfer::CopyImage { from, to, .. } | Transfer::Blit { from, to, .. } => {
            mover.region(resources, from, Read);
            mover.region(resources, to, Write);
        }
        Transfer::Upload { from, to, aspect } => {
            mover.rows(resources, from, (to, aspect), Read);
            mover.region(resources, to, Write);
        }
        Transfer::Download { from, to, aspect } => {
            mover.region(resources, from, Read);
            mover.rows(resources, to, (from, aspect), Write);
        }
        Transfer::Clear { to, aspect, .. } => {
            let (frame, addresses) = (resources.frame, resources.addresses);
            let image = &frame.images[to.part.image.0];
            // A fast clear, like that of a pass. The other aspect still has to be read later.
            if to != Region::whole(to.part, image) {
                mover.region(resources, to, Write);
            } else if image.format.is_all(aspect) {
                mover.memory.discard(addresses.attachment(frame, to.part));
            }
        }
    }
    mover.done
}

/// Moves the lines of the resolves that end a pass off chip, and returns when the last is done.
pub fn resolve_traffic(surfaces: &[Surface], from: Time, draw: usize, memory: &mut Memory) -> Time {
    let mut mover = Mover::new(memory, from, draw);
    for surface in surfaces {
        if let Some(resolved) = &surface.resolved {
            mover.bytes(surface.bytes.clone(), Direction::Read);
            mover.bytes(resolved.clone(), Direction::Write);
        }
    }
    mover.done
}
