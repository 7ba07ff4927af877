//! The command processor, which starts each draw of a pass.

use crate::engine::{Count, Cycle, Cycles, Delay, Link, LinkConfig, Payload, Server, Waker};
use crate::gpu::Shared;
use crate::stats::Stats;
use fragsim_trace::Draw;
use serde::{Deserialize, Serialize};

/// The command processor.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CommandConfig {
    /// Cycles before a pass's first draw starts.
    pub pass_cycles: Cycles,
    /// Cycles to start one draw.
    pub draw_cycles: Delay,
    /// Further cycles where a draw's shaders, tests, culling or blending differ from those of the draw before.
    pub pipeline_change_cycles: Delay,
    /// Draws that it may start ahead of the geometry stage.
    pub queued_draws: Count,
}

impl CommandConfig {
    pub(crate) fn output(&self) -> LinkConfig {
        LinkConfig::immediate(self.queued_draws)
    }
}

/// Tells the geometry stage to start the draw with this index.
pub struct StartDraw(pub usize);

impl Payload for StartDraw {
    fn size(&self) -> u32 {
        1
    }

    fn draw(&self) -> usize {
        self.0
    }
}

/// The state that is fixed in a pipeline object.
fn pipeline(draw: &Draw) -> impl PartialEq {
    (
        draw.vertex_shader,
        draw.fragment_shader,
        draw.depth,
        draw.stencil,
        draw.raster.cull,
        &draw.colors,
    )
}

pub struct CommandProcessor {
    config: CommandConfig,
    server: Server,
    next_draw: usize,
}

impl CommandProcessor {
    pub const NAME: &str = "command";

    pub fn new(config: &CommandConfig, waker: Waker, draws: usize) -> Self {
        waker.wake_at(0);
        Self { config: config.clone(), server: Server::new(waker, draws), next_draw: 0 }
    }

    pub fn tick(&mut self, now: Cycle, output: &mut Link<StartDraw>, shared: &Shared) {
        while let Some(state) = shared.draws.get(self.next_draw)
            && self.server.can_send(now, output, 1)
        {
            self.server.begin(now, 0, self.next_draw);
            self.server.work(self.config.draw_cycles.time());
            match shared.draws[..self.next_draw].last() {
                None => _ = self.server.work(self.config.pass_cycles.time()),
                Some(last) if pipeline(last.draw) != pipeline(state.draw) => {
                    self.server.work(self.config.pipeline_change_cycles.time());
                }
                Some(_) => {}
            }
            self.server.send(output, StartDraw(self.next_draw));
            self.next_draw += 1;
        }
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.server.report(Self::NAME, end, stats);
    }
}
