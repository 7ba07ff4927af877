//! The fine rasterizer, which finds the covered samples of a tile one stamp at a time.

use super::{PartitionBuilder, Stage};
use crate::engine::{
    CounterInfo, Cycle, Link, LinkConfig, PerDraw, PowerOfTwo, Rate, Server, SimError,
    declare_counters,
};
use crate::units::Config;
use crate::work::screen::occupied_groups;
use crate::work::{FragmentPass, Message, TileMessage, look_ahead};
use fearless_simd::Simd;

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
    parallel_samples: u32,
    server: Server,
    counters: PerDraw<FineRasterCounters>,
}

impl Stage for FineRaster {
    const NAME: &str = "fine_raster";
    const COUNTERS: &[&[CounterInfo]] = &[FineRasterCounters::COUNTERS];
    type Input = TileMessage;
    type Output = TileMessage;

    fn output(config: &Config) -> Option<LinkConfig> {
        Some(config.fine_raster.output)
    }

    fn new(server: Server, partition: &mut PartitionBuilder) -> Self {
        Self {
            config: partition.config().fine_raster.clone(),
            parallel_samples: partition.config().partition.parallel_samples.get(),
            server,
            counters: partition.counters(),
        }
    }

    #[inline(always)]
    fn tick<S: Simd>(
        &mut self,
        _simd: S,
        now: Cycle,
        input: &mut Link<TileMessage>,
        output: &mut Link<TileMessage>,
        _pass: &FragmentPass,
    ) -> Result<(), SimError> {
        while self.server.peek_into(now, input, output).is_some() {
            look_ahead(input, false);
            let head = self.server.start(now, input);
            let size = head.size;
            if let Message::Work(work) = head.message() {
                let quads = work.coverage.quads();
                let samples = work.coverage.planes().len() as u32 >> self.parallel_samples.ilog2();
                let (stamp, quad) = (self.config.stamp_samples.get(), 4 * samples.max(1));
                let stamps = occupied_groups(quads, (stamp >> quad.trailing_zeros()).max(1))
                    .count_ones()
                    * (quad >> stamp.trailing_zeros()).max(1);
                self.server.work(self.config.stamps_per_cycle.time_for(stamps));
                let counters = &mut *self.counters.of(self.server.draw());
                counters.stamps += u64::from(stamps);
                counters.quads += u64::from(quads.count_ones());
            }
            self.server.forward(now, input, output, size);
        }
        Ok(())
    }
}
