//! Gathers the [`Footprint`] of each warp while a memory instruction runs.
//!
//! Vector compares drop the addresses that repeat within a quad. The few that are left go through
//! a table with a stamp for each line, which is exact and costs the same however scattered they
//! are. A warp's lines come out in the order of first touch.

use crate::registers::BATCH_VECTORS;
use crate::vector::{Mask, Stored, Words, shuffle_quads};
use crate::{Footprint, Record, VECTOR_LANES};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

/// The smallest cache line. Addresses arrive here divided by this, so that they fit a lane.
pub(crate) const SECTOR_BYTES: u64 = 32;

/// The sector of each lane's offset in bytes from an address.
#[inline(always)]
pub(crate) fn sectors_at<S: Simd>(address: u64, offsets: Words<S>) -> Words<S> {
    ((offsets + (address % SECTOR_BYTES) as u32) >> SECTOR_BYTES.ilog2())
        + (address / SECTOR_BYTES) as u32
}

const QUAD_LANES: usize = 4;

/// Stands for the line of a lane that touches none.
const NO_LINE: u32 = u32::MAX;

#[derive(Debug)]
pub(crate) struct Footprints {
    /// Turns a sector into a line.
    line_shift: u32,
    warps: usize,
    warp_lanes: usize,
    candidates: Vec<Candidates>,
    /// Each quad's filter passes, in all its lanes; zero between instructions.
    passes: [Stored; BATCH_VECTORS],
    /// The lines of this instruction's warps so far, followed by spare room.
    distinct: Vec<u32>,
    /// The last warp to touch each line, indexed by the line's low bits. No resource has more lines
    /// than this has entries.
    stamps: Vec<u16>,
    stamp: u16,
}

/// One warp's lines, some of them repeated.
#[derive(Clone, Debug, Default)]
struct Candidates {
    /// Longer than `count`, so that whole vectors can be stored.
    lines: Vec<u32>,
    count: usize,
}

impl Footprints {
    pub fn new(line_bytes: u32) -> Self {
        assert!(matches!(line_bytes, 32 | 64 | 128 | 256), "a line of {line_bytes} bytes");
        Self {
            line_shift: line_bytes.ilog2() - SECTOR_BYTES.ilog2(),
            warps: 0,
            warp_lanes: 0,
            candidates: vec![Candidates::default(); crate::BATCH_LANES / QUAD_LANES],
            passes: Default::default(),
            distinct: Vec::new(),
            stamps: Vec::new(),
            stamp: 0,
        }
    }

    pub fn start_batch(&mut self, warps: usize, warp_lanes: usize) {
        (self.warps, self.warp_lanes) = (warps, warp_lanes);
    }

    /// Begins an instruction whose addresses all lie in one range of this length.
    #[inline]
    pub fn start(&mut self, span_bytes: u64) {
        let lines = ((span_bytes / SECTOR_BYTES) >> self.line_shift) as usize + 2;
        if self.stamps.len() < lines {
            self.stamps = vec![0; lines.next_power_of_two()];
        }
    }

    /// Notes one address for each of `lanes`.
    #[inline(always)]
    pub fn touch<S: Simd>(&mut self, vector: usize, sectors: Words<S>, lanes: Mask<S>) {
        let lines = self.lines(sectors, lanes);
        self.add(vector, [(lines, lanes & new_in_quad(lines))]);
    }

    /// Notes the addresses of a square of texels, in reading order, for each of `lanes`.
    #[inline(always)]
    pub fn touch_square<S: Simd>(&mut self, vector: usize, sectors: [Words<S>; 4], lanes: Mask<S>) {
        let (a, b) = (self.lines(sectors[0], lanes), self.lines(sectors[1], lanes));
        let (c, d) = (self.lines(sectors[2], lanes), self.lines(sectors[3], lanes));
        let touches = [
            (a, lanes & new_in_quad(a)),
            (b, b.simd_ne(a) & new_in_quad(b)),
            (c, c.simd_ne(a) & new_in_quad(c)),
            (d, d.simd_ne(b) & d.simd_ne(c) & new_in_quad(d)),
        ];
        self.add(vector, touches);
    }

    /// Notes each lane's filter passes: at least one if it is active, and otherwise zero.
    #[inline(always)]
    pub fn charge<S: Simd>(&mut self, vector: usize, passes: Words<S>) {
        let pairs = passes.max(shuffle_quads(passes, [1, 0, 3, 2]));
        let most = pairs.max(shuffle_quads(pairs, [2, 3, 0, 1]));
        // A quad is charged again for each texture that its lanes pick.
        let total = &mut self.passes[vector % BATCH_VECTORS];
        total.store(total.load(passes.simd) + most);
    }

    #[inline(always)]
    fn lines<S: Simd>(&self, sectors: Words<S>, lanes: Mask<S>) -> Words<S> {
        lanes.select(sectors >> self.line_shift, Words::splat(sectors.simd, NO_LINE))
    }

    #[inline(always)]
    fn add<S: Simd, const N: usize>(&mut self, vector: usize, touches: [(Words<S>, Mask<S>); N]) {
        let mut warp = (vector * VECTOR_LANES) >> self.warp_lanes.trailing_zeros();
        if self.warp_lanes >= VECTOR_LANES {
            return self.candidates[warp].add(&touches);
        }
        let mut warp_bits = (1u64 << self.warp_lanes) - 1;
        while warp_bits < 1 << VECTOR_LANES {
            let mut own = touches;
            for (lines, wanted) in &mut own {
                *wanted &= Mask::from_bitmask(lines.simd, warp_bits);
            }
            self.candidates[warp].add(&own);
            warp += 1;
            warp_bits <<= self.warp_lanes;
        }
    }

    /// Ends the instruction, adding one footprint for each warp.
    #[simd]
    pub fn finish<S: Simd>(&mut self, simd: S, record: &mut Record) {
        let first = record.lines.len();
        let mut count = 0;
        for warp in 0..self.warps {
            let start = (first + count) as u32;
            count = self.keep_distinct(warp, count);
            let passes: &[[u32; QUAD_LANES]] = bytemuck::cast_slice(&self.passes);
            let warp_quads = self.warp_lanes / QUAD_LANES;
            let (mut quads, mut quad_passes) = (0, 0);
            for &[passes, ..] in &passes[warp * warp_quads..][..warp_quads] {
                quads += u16::from(passes > 0);
                quad_passes += passes as u16;
            }
            record.footprints.push(Footprint {
                lines: start..(first + count) as u32,
                quads,
                quad_passes,
            });
        }
        record.lines.extend_from_slice(&self.distinct[..count]);
        for passes in &mut self.passes[..(self.warps * self.warp_lanes).div_ceil(VECTOR_LANES)] {
            passes.store(Words::splat(simd, 0));
        }
    }

    /// Moves a warp's lines to follow the `count` distinct ones so far, and returns the new count.
    #[inline(always)]
    fn keep_distinct(&mut self, warp: usize, mut count: usize) -> usize {
        let candidates = &mut self.candidates[warp];
        let lines = &candidates.lines[..std::mem::take(&mut candidates.count)];
        if self.distinct.len() < count + lines.len() {
            grow(&mut self.distinct, count + lines.len());
        }
        if self.stamp == u16::MAX {
            self.stamps.fill(0);
            self.stamp = 0;
        }
        self.stamp += 1;
        let (distinct, stamps, stamp) = (&mut self.distinct[..], &mut self.stamps[..], self.stamp);
        let low_bits = stamps.len().checked_sub(1).expect("the instruction was started");
        for &line in lines {
            let last = std::mem::replace(&mut stamps[line as usize & low_bits], stamp);
            distinct[count] = line;
            count += usize::from(last != stamp);
        }
        count
    }
}

impl Candidates {
    #[inline(always)]
    fn add<S: Simd, const N: usize>(&mut self, touches: &[(Words<S>, Mask<S>); N]) {
        if self.lines.len() < self.count + N * VECTOR_LANES {
            grow(&mut self.lines, self.count + N * VECTOR_LANES);
        }
        let (room, mut added) = (&mut self.lines[self.count..][..N * VECTOR_LANES], 0);
        for &(lines, wanted) in touches {
            lines.compress(wanted).store_slice(&mut room[added..added + VECTOR_LANES]);
            added += (wanted.to_bitmask() as u16).count_ones() as usize;
        }
        self.count += added;
    }
}

#[cold]
fn grow(lines: &mut Vec<u32>, length: usize) {
    lines.resize(length.next_power_of_two(), 0);
}

/// The lanes whose line differs from those of the lanes to their left and above.
#[inline(always)]
fn new_in_quad<S: Simd>(lines: Words<S>) -> Mask<S> {
    // The first lane has no such neighbours, and compares with something that cannot be equal.
    let first = Words::block_splat([1, 0, 0, 0].simd_into(lines.simd));
    let (left, above) = (shuffle_quads(lines, [0, 0, 0, 2]), shuffle_quads(lines, [0, 0, 0, 1]));
    lines.simd_ne(left ^ first) & lines.simd_ne(above ^ first)
}
