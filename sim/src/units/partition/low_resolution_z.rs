//! Rejects blocks against the low-resolution Z that the binner built, before any other test.

use super::{PartitionBuilder, Stage};
use crate::engine::{
    CounterInfo, Cycle, Link, LinkConfig, Payload, PerDraw, Rate, Server, SimError,
};
use crate::units::Config;
use crate::units::partition::hidden_surface::{HiddenSurfaceCounters, Method};
use crate::work::bins::BinRound;
use crate::work::screen::lanes_of_quads;
use crate::work::{FragmentPass, Message, TileMessage, Token};
use fearless_simd::Simd;
use std::rc::Rc;

pub struct LowResolutionZTest {
    quads_per_cycle: Rate,
    server: Server,
    counters: PerDraw<HiddenSurfaceCounters>,
    round: Option<Rc<BinRound>>,
}

impl Stage for LowResolutionZTest {
    const NAME: &str = "hidden_surface";
    const COUNTERS: &[&[CounterInfo]] = &[HiddenSurfaceCounters::COUNTERS];
    type Input = TileMessage;
    type Output = TileMessage;

    fn output(config: &Config) -> Option<LinkConfig> {
        let hidden = &config.hidden_surface;
        (hidden.enabled && matches!(hidden.method, Method::LowResolutionZ(_)))
            .then_some(hidden.output)
    }

    fn new(server: Server, partition: &mut PartitionBuilder) -> Self {
        let quads_per_cycle = partition.config().hidden_surface.quads_per_cycle;
        Self { quads_per_cycle, server, counters: partition.counters(), round: None }
    }

    #[inline(always)]
    fn tick<S: Simd>(
        &mut self,
        _simd: S,
        now: Cycle,
        input: &mut Link<TileMessage>,
        output: &mut Link<TileMessage>,
        pass: &FragmentPass,
    ) -> Result<(), SimError> {
        while self.server.peek_into(now, input, output).is_some() {
            let message = self.server.start(now, input).message_mut();
            let bounds = self.round.as_ref().and_then(|round| round.low_resolution_z.as_ref());
            match (&mut *message, bounds) {
                (Message::Work(work), Some(bounds)) => {
                    let state = pass.draw(work.draw());
                    self.server.work(self.quads_per_cycle.time_for(work.size()));
                    self.counters.of(state.number).count_removal(work, pass, |work| {
                        let hidden = lanes_of_quads(bounds.hidden_quads(work, state));
                        work.coverage.update(|_, plane| plane & !hidden);
                    });
                }
                (Message::Token(Token::BeginBins(round)), _) => self.round = Some(round.clone()),
                _ => {}
            }
            match message.size() {
                0 => _ = input.pop(now),
                size => self.server.forward(now, input, output, size),
            }
        }
        Ok(())
    }
}
