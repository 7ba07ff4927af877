//! Gathers the [`Footprint`] of each warp while a memory instruction runs.
//!
//! Vector compares drop the addresses that repeat within a quad. The few that are left go through
//! a table with a stamp for each line, which is exact and costs the same however scattered they
//! are. A warp's lines come out in the order of first touch.

use crate::registers::BATCH_VECTORS;
use crate::vector::{Mask, Stored, Words, shuffle_quads};
use crate::{Footprint, Record, VECTOR_LANES};
use fearless_simd::prelude::*;

/// The smallest cache line. Addresses arrive here divided by this, so that they fit a lane.
pub(crate) const SECTOR_BYTES: u64 = 32;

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
    /// In the first lane of each quad, its filter passes; zero between instructions.
    passes: [Stored; BATCH_VECTORS],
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
        self.passes[vector % BATCH_VECTORS].store(pairs.max(shuffle_quads(pairs, [2, 3, 0, 1])));
    }

    #[inline(always)]
    fn lines<S: Simd>(&self, sectors: Words<S>, lanes: Mask<S>) -> Words<S> {
        lanes.select(sectors >> self.line_shift, Words::splat(sectors.simd, NO_LINE))
    }

    #[inline(always)]
    fn add<S: Simd, const N: usize>(&mut self, vector: usize, touches: [(Words<S>, Mask<S>); N]) {
        let mut warp = (vector * VECTOR_LANES) >> self.warp_lanes.trailing_zeros();
        let width = self.warp_lanes.min(VECTOR_LANES);
        let mut warp_bits = (1u64 << width) - 1;
        while warp_bits < 1 << VECTOR_LANES {
            let Candidates { lines, count } = &mut self.candidates[warp];
            if lines.len() < *count + N * VECTOR_LANES {
                grow(lines, *count + N * VECTOR_LANES);
            }
            let in_warp = Mask::from_bitmask(touches[0].0.simd, warp_bits);
            let (mut end, lines) = (*count, &mut lines[..]);
            for &(touched, wanted) in &touches {
                let wanted = wanted & in_warp;
                touched.compress(wanted).store_slice(&mut lines[end..end + VECTOR_LANES]);
                end += wanted.to_bitmask().count_ones() as usize;
            }
            *count = end;
            warp += 1;
            warp_bits <<= width;
        }
    }

    /// Ends the instruction, adding one footprint for each warp.
    pub fn finish(&mut self, record: &mut Record) {
        let mut lane = 0;
        for warp in 0..self.warps {
            let (mut quads, mut quad_passes) = (0, 0);
            for _ in 0..self.warp_lanes / QUAD_LANES {
                let vector = &mut self.passes[lane / VECTOR_LANES % BATCH_VECTORS];
                let passes = std::mem::take(&mut vector.0[lane % VECTOR_LANES]);
                quads += u16::from(passes != 0);
                quad_passes += passes as u16;
                lane += QUAD_LANES;
            }
            let first = record.lines.len() as u32;
            record.lines.extend_from_slice(self.take_distinct(warp));
            let lines = first..record.lines.len() as u32;
            record.footprints.push(Footprint { lines, quads, quad_passes });
        }
    }

    #[inline]
    fn take_distinct(&mut self, warp: usize) -> &[u32] {
        let Candidates { lines, count } = &mut self.candidates[warp];
        let lines = &mut lines[..std::mem::take(count)];
        if lines.is_empty() {
            return lines;
        }
        if self.stamp == u16::MAX {
            self.stamps.fill(0);
            self.stamp = 0;
        }
        self.stamp += 1;
        let (stamps, stamp) = (&mut self.stamps[..], self.stamp);
        let low_bits = stamps.len() - 1;
        let mut distinct = 0;
        for index in 0..lines.len() {
            let line = lines[index];
            let last = std::mem::replace(&mut stamps[line as usize & low_bits], stamp);
            lines[distinct] = line;
            distinct += usize::from(last != stamp);
        }
        &lines[..distinct]
    }
}

#[cold]
fn grow(lines: &mut Vec<u32>, length: usize) {
    lines.resize(length.next_power_of_two(), 0);
}

/// The lanes whose line differs from those of the lanes to their left and above.
#[inline(always)]
fn new_in_quad<S: Simd>(lines: Words<S>) -> Mask<S> {
    let first = Mask::from_bitmask(lines.simd, 0x1111);
    let (left, above) = (shuffle_quads(lines, [0, 0, 0, 2]), shuffle_quads(lines, [0, 0, 0, 1]));
    first | lines.simd_ne(left) & lines.simd_ne(above)
}
