//! A stage that takes time for each quad on a triangle's edge, as analytic anti-aliasing would.

use crate::engine::{Alarm, Cycle, Link, LinkConfig, Rate, Server};
use crate::message::{Message, TileMessage};
use crate::screen::quad_bits;
use crate::stats::{PerDraw, Stats, declare_counters};
use serde::{Deserialize, Serialize};

/// The edge filter.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EdgeFilterConfig {
    /// Partly covered quads filtered in one cycle.
    pub quads_per_cycle: Rate,
    /// The link to the early depth test.
    pub output: LinkConfig,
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

impl EdgeFilter {
    pub const NAME: &str = "edge_filter";

    pub fn new(config: &EdgeFilterConfig, alarm: Alarm, draws: usize) -> Self {
        let (server, counters) = (Server::new(alarm, draws), PerDraw::new(draws));
        Self { rate: config.quads_per_cycle, server, counters }
    }

    pub fn tick(
        &mut self,
        now: Cycle,
        input: &mut Link<TileMessage>,
        output: &mut Link<TileMessage>,
    ) {
        while self.server.peek_into(now, input, output).is_some() {
            let head = self.server.start(now, input);
            let load = head.load;
            if let Message::Work(work) = head.message() {
                let covered = *work.coverage.pixels();
                let quads = quad_bits(&(covered.whole_quads() & !covered)).count_ones();
                self.server.work(self.rate.time_for(quads));
                self.counters[self.server.draw()].quads += u64::from(quads);
            }
            self.server.forward(now, input, output, load);
        }
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.counters.report(stats);
        self.server.report(Self::NAME, end, stats);
    }
}
