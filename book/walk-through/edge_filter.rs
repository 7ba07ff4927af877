//! A stage that takes time for each quad on a triangle's edge, as analytic anti-aliasing would.

use super::{PartitionBuilder, Stage};
use crate::engine::{
    Count, CounterInfo, Cycle, Link, LinkConfig, PerDraw, Rate, Server, SimError, declare_counters,
};
use crate::units::Config;
use crate::work::screen::quad_bits;
use crate::work::{FragmentPass, Message, TileMessage};
use fearless_simd::Simd;
use serde::{Deserialize, Serialize};

/// The edge filter.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EdgeFilterConfig {
    /// Partly covered quads filtered in one cycle, or `None` to leave the stage out.
    pub quads_per_cycle: Option<Rate>,
}

declare_counters! {
    pub struct EdgeFilterCounters {
        "edge_filter." {
            /// Quads with both a covered and an uncovered pixel.
            quads: u64 = "quads",
        }
    }
}

pub struct EdgeFilter {
    rate: Rate,
    server: Server,
    counters: PerDraw<EdgeFilterCounters>,
}

impl Stage for EdgeFilter {
    const NAME: &str = "edge_filter";
    const COUNTERS: &[&[CounterInfo]] = &[EdgeFilterCounters::COUNTERS];
    type Input = TileMessage;
    type Output = TileMessage;

    fn output(config: &Config) -> Option<LinkConfig> {
        config.stages.edge_filter.quads_per_cycle.map(|_| LinkConfig::immediate(Count::new(256)))
    }

    fn new(server: Server, partition: &mut PartitionBuilder) -> Self {
        let rate = partition.config().stages.edge_filter.quads_per_cycle;
        Self { rate: rate.unwrap_or(Rate::UNLIMITED), server, counters: partition.counters() }
    }

    fn tick<S: Simd>(
        &mut self,
        _simd: S,
        now: Cycle,
        input: &mut Link<TileMessage>,
        output: &mut Link<TileMessage>,
        _pass: &FragmentPass,
    ) -> Result<(), SimError> {
        while self.server.peek_into(now, input, output).is_some() {
            let head = self.server.start(now, input);
            let size = head.size;
            if let Message::Work(work) = head.message() {
                let covered = *work.coverage.pixels();
                let quads = quad_bits(&(covered.whole_quads() & !covered)).count_ones();
                self.server.work(self.rate.time_for(quads));
                self.counters.of(self.server.draw()).quads += u64::from(quads);
            }
            self.server.forward(now, input, output, size);
        }
        Ok(())
    }
}
