//! Cuts the quads that a policy closes into warps, and checks the policy as it goes.

use crate::message::{Span, Warp};
use crate::stats::{PerDraw, declare_counters};
use std::collections::VecDeque;

declare_counters! {
    pub struct PackerCounters {
        "" {
            /// Fragments launched as live lanes.
            fragments_shaded: u64 = "fragments",
            /// Quads launched.
            quads_shaded: u64 = "quads",
            /// Quads launched with one live lane.
            quads_with_1_live: u64 = "quads",
            /// Quads launched with two live lanes.
            quads_with_2_live: u64 = "quads",
            /// Quads launched with three live lanes.
            quads_with_3_live: u64 = "quads",
            /// Quads launched with four live lanes.
            quads_with_4_live: u64 = "quads",
            /// Lanes of launched quads that their primitive does not cover.
            helpers_uncovered: u64 = "lanes",
            /// Lanes of launched quads that are covered, but were removed before shading.
            helpers_depth_rejected: u64 = "lanes",
            /// Fragment warps launched.
            warps: u64 = "warps",
        }
        "packer." {
            /// The fewest warps that each draw's quads fit in.
            fewest_warps: u64 = "warps",
            /// Warps closed because they were full.
            closed_full: u64 = "warps",
            /// Warps closed part full, as they could take no more primitives.
            closed_primitive_limit: u64 = "warps",
            /// Warps closed part full, as their group had no room for the next quads.
            closed_no_room: u64 = "warps",
            /// Warps closed part full, to make way for another group.
            closed_evicted: u64 = "warps",
            /// Warps closed part full, as a quad had waited too long.
            closed_timeout: u64 = "warps",
            /// Warps closed part full at the end of their draw.
            closed_draw_end: u64 = "warps",
        }
    }
}

/// Why a warp is closed before it is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closing {
    PrimitiveLimit,
    NoRoom,
    Evicted,
    Timeout,
    DrawEnd,
}

/// Where a policy puts the quads that it closes.
pub struct Warps {
    /// Closed, and waiting for the link.
    pub(super) closed: VecDeque<Box<Warp>>,
    /// Retired, and kept for their allocations.
    #[expect(clippy::vec_box, reason = "the boxes are what is reused")]
    pub(super) spare: Vec<Box<Warp>>,
    /// These two are those of the present draw.
    pub(super) warp_quads: u32,
    pub(super) varyings: u32,
    pub(super) counters: PerDraw<PackerCounters>,
    /// Whether a tile's quads were closed out of order.
    pub(super) broke_order: bool,
    max_primitives: u32,
    /// By tile: the serial of the last span closed there.
    last_closed: Vec<u32>,
}

impl Warps {
    pub(super) fn new(max_primitives: u32, draws: usize, tiles: usize) -> Self {
        Self {
            closed: VecDeque::new(),
            spare: Vec::new(),
            warp_quads: 1,
            varyings: 0,
            counters: PerDraw::new(draws),
            broke_order: false,
            max_primitives,
            last_closed: vec![0; tiles],
        }
    }

    /// The scalar varyings that the present draw's shader reads.
    pub fn varyings(&self) -> u32 {
        self.varyings
    }

    /// Cuts all of `spans` into warps, in order. `why` is charged to the last if it is part full.
    pub fn close(&mut self, spans: &mut Vec<Span>, why: Closing) {
        if let Some(last) = self.cut(spans) {
            self.finish(last, Some(why));
        }
    }

    /// Closes as many whole warps as `spans` makes, leaves the rest, and returns whether it made any.
    pub fn close_full(&mut self, spans: &mut Vec<Span>) -> bool {
        let before = self.closed.len();
        if let Some(mut last) = self.cut(spans) {
            spans.append(&mut last.spans);
            self.spare.push(last);
        }
        self.closed.len() > before
    }

    /// Closes the warps that cannot grow, and returns the last one if it could.
    fn cut(&mut self, spans: &mut Vec<Span>) -> Option<Box<Warp>> {
        let (mut open, mut primitives, mut follows_sibling) = (None::<Box<Warp>>, 0, false);
        for mut span in spans.drain(..) {
            loop {
                let sequence = span.primitive.sequence;
                let last = open.as_ref().and_then(|warp| warp.spans.last());
                primitives +=
                    u32::from(last.is_none_or(|last| last.primitive.sequence != sequence));
                if let Some(warp) = open.take_if(|_| primitives > self.max_primitives) {
                    self.finish(warp, Some(Closing::PrimitiveLimit));
                    primitives = 1;
                }
                let warp = open.get_or_insert_with(|| {
                    let mut warp = self.spare.pop().unwrap_or_default();
                    (warp.draw, warp.quads, warp.live) = (span.primitive.draw, 0, 0);
                    warp.follows_sibling = std::mem::replace(&mut follows_sibling, true);
                    warp
                });
                let room = self.warp_quads - warp.quads;
                let rest = (u32::from(span.quads) > room).then(|| span.split_off(room as u8));
                warp.live |= u128::from(span.live) << (4 * warp.quads);
                warp.quads += u32::from(span.quads);
                warp.spans.push(span);
                if let Some(warp) = open.take_if(|warp| warp.quads == self.warp_quads) {
                    self.finish(warp, None);
                    primitives = 0;
                }
                let Some(rest) = rest else { break };
                span = rest;
            }
        }
        open
    }

    #[inline]
    fn finish(&mut self, warp: Box<Warp>, why: Option<Closing>) {
        for span in &warp.spans {
            let last =
                std::mem::replace(&mut self.last_closed[span.tile.index as usize], span.serial);
            self.broke_order |= last > span.serial;
        }
        let counters = &mut self.counters[warp.draw];
        counters.warps += 1;
        *match why {
            None => &mut counters.closed_full,
            Some(Closing::PrimitiveLimit) => &mut counters.closed_primitive_limit,
            Some(Closing::NoRoom) => &mut counters.closed_no_room,
            Some(Closing::Evicted) => &mut counters.closed_evicted,
            Some(Closing::Timeout) => &mut counters.closed_timeout,
            Some(Closing::DrawEnd) => &mut counters.closed_draw_end,
        } += 1;
        self.closed.push_back(warp);
    }
}

impl PackerCounters {
    /// Counts the quads of one word of lanes. `rasterized` holds those covered before any test.
    #[inline(always)]
    pub(super) fn count_lanes(&mut self, live: u64, rasterized: u64) {
        const FIRST_LANES: u64 = 0x1111_1111_1111_1111;
        let pairs = (live & 0x5555_5555_5555_5555) + (live >> 1 & 0x5555_5555_5555_5555);
        // Each quad's four bits now hold its number of live lanes.
        let sums = (pairs & 0x3333_3333_3333_3333) + (pairs >> 2 & 0x3333_3333_3333_3333);
        let [ones, twos, fours] = [0, 1, 2].map(|bit| sums >> bit & FIRST_LANES);
        let count = |bits: u64| u64::from(bits.count_ones());
        let launched = (ones | twos | fours) * 0xf;
        self.fragments_shaded += count(live);
        self.quads_shaded += count(ones | twos | fours);
        self.quads_with_1_live += count(ones & !twos);
        self.quads_with_2_live += count(twos & !ones);
        self.quads_with_3_live += count(ones & twos);
        self.quads_with_4_live += count(fours);
        self.helpers_uncovered += count(launched & !rasterized);
        self.helpers_depth_rejected += count(launched & rasterized & !live);
    }
}
