//! The fine rasterizer, which finds the covered samples of a tile one stamp at a time.

use crate::engine::{Cycle, Link, LinkConfig, PowerOfTwo, Rate, Server, Waker};
use crate::stats::{PerDraw, Stats, declare_counters};
use crate::work::screen::occupied_groups;
use crate::work::{Message, TileMessage, look_ahead};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

/// The fine rasterizer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FineRasterConfig {
    /// Samples in the aligned stamp that it tests at once. With one sample to a pixel, 16 is 4×4
    /// pixels, 32 is 4×8 and 64 is 8×8.
    pub stamp_samples: PowerOfTwo<4, 256>,
    /// Stamps with a covered sample that it tests in one cycle.
    pub stamps_per_cycle: Rate,
    /// The link to the early depth test.
    pub output: LinkConfig,
}

declare_counters! {
    pub struct FineRasterCounters {
        "fine_raster." {
            /// Stamps with a covered sample that Hi-Z let through.
            stamps: u64 = "stamps",
            /// Quads with a covered sample that Hi-Z let through.
            quads: u64 = "quads",
        }
    }
}

pub struct FineRaster {
    config: FineRasterConfig,
    server: Server,
    counters: PerDraw<FineRasterCounters>,
}

impl FineRaster {
    pub const NAME: &str = "fine_raster";

    pub fn new(config: &FineRasterConfig, waker: Waker, draws: usize) -> Self {
        Self {
            config: config.clone(),
            server: Server::new(waker, draws),
            counters: PerDraw::new(draws),
        }
    }

    #[simd]
    pub fn tick<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        input: &mut Link<TileMessage>,
        output: &mut Link<TileMessage>,
    ) {
        while self.server.peek_into(now, input, output).is_some() {
            look_ahead(input, false);
            let head = self.server.start(now, input);
            let size = head.size;
            if let Message::Work(work) = head.message() {
                let quads = work.coverage.quads();
                let (stamp, quad) =
                    (self.config.stamp_samples.get(), 4 * work.coverage.planes().len() as u32);
                let stamps = occupied_groups(quads, (stamp >> quad.trailing_zeros()).max(1))
                    .count_ones()
                    * (quad >> stamp.trailing_zeros()).max(1);
                self.server.work(self.config.stamps_per_cycle.time_for(stamps));
                let counters = &mut self.counters[self.server.draw()];
                counters.stamps += u64::from(stamps);
                counters.quads += u64::from(quads.count_ones());
            }
            self.server.forward(now, input, output, size);
        }
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.counters.report(stats);
        self.server.report(Self::NAME, end, stats);
    }
}
