//! Hidden-surface removal: drops fragments that passed the early test but that later ones replace.

use super::Tags;
use crate::engine::{
    Count, Cycle, Link, LinkConfig, Payload, PowerOfTwo, Rate, Server, Time, Waker,
};
use crate::gpu::Shared;
use crate::probe::Fate;
use crate::stats::{PerDraw, Stats, declare_counters};
use crate::work::screen::lanes_of_quads;
use crate::work::{DrawState, Message, TileMessage, Token};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// Hidden-surface removal.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HiddenSurfaceConfig {
    /// Whether the stage is there.
    pub enabled: bool,
    /// How it finds what is hidden.
    pub method: Method,
    /// Quads taken in one cycle.
    pub quads_per_cycle: Rate,
    /// The link to the merger or the packer.
    pub output: LinkConfig,
}

/// How hidden fragments are found.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Method {
    /// Holds a whole bin, and shades only the samples that stay visible. It needs the binner.
    Deferred,
    /// Quads queue while the cores are busy, and a later opaque quad kills those that it covers.
    ForwardKill(ForwardKillConfig),
    /// Rejects blocks against a coarse depth bound built while binning. It needs the binner.
    LowResolutionZ(LowResolutionZConfig),
}

/// Forward pixel kill.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ForwardKillConfig {
    /// Quads that the queue holds.
    pub queue_quads: Count,
}

impl Default for ForwardKillConfig {
    fn default() -> Self {
        Self { queue_quads: Count::new(256) }
    }
}

/// Low-resolution Z.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LowResolutionZConfig {
    /// The width and height of the block that shares a bound, in pixels.
    pub block_side: PowerOfTwo<2, 16>,
}

impl Default for LowResolutionZConfig {
    fn default() -> Self {
        Self { block_side: PowerOfTwo::new(8) }
    }
}

declare_counters! {
    pub struct HiddenSurfaceCounters {
        "" {
            /// Fragments to shade whose last sample hidden-surface removal or low-resolution Z took.
            fragments_culled_hidden: u64 = "fragments",
        }
        "hidden_surface." {
            /// Quads that lost all their samples.
            quads_removed: u64 = "quads",
            /// Times that it let go of what it held, because the early test waited for a late one.
            flushes: u64 = "flushes",
        }
    }
}

struct Held {
    message: TileMessage,
    serial: u32,
    /// The room that it takes, even once it is killed.
    quads: u32,
    ready: Time,
}

pub struct HiddenSurface {
    config: HiddenSurfaceConfig,
    server: Server,
    counters: PerDraw<HiddenSurfaceCounters>,
    /// `None` for low-resolution Z.
    tags: Option<Tags>,
    queue: VecDeque<Held>,
    queued_quads: u32,
    /// Tokens in the queue up to which it may drain.
    barriers: usize,
    serial: u32,
}

/// Whether deferred removal lets go of all that came before this.
fn is_barrier(message: &TileMessage) -> bool {
    matches!(message, Message::Token(Token::EndBin(_) | Token::Flush(_) | Token::EndPass(_)))
}

impl HiddenSurface {
    pub const NAME: &str = "hidden_surface";

    pub fn new(config: &HiddenSurfaceConfig, waker: Waker, shared: &Shared) -> Self {
        let by_quad = match config.method {
            Method::Deferred => Some(false),
            Method::ForwardKill(_) => Some(true),
            Method::LowResolutionZ(_) => None,
        };
        Self {
            config: config.clone(),
            server: Server::new(waker, shared.draws.len()),
            counters: PerDraw::new(shared.draws.len()),
            tags: by_quad.map(|by_quad| Tags::new(shared.grid, by_quad)),
            queue: VecDeque::new(),
            queued_quads: 0,
            barriers: 0,
            serial: 0,
        }
    }

    #[simd]
    pub fn tick<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        input: &mut Link<TileMessage>,
        output: &mut Link<TileMessage>,
        shared: &Shared,
    ) {
        loop {
            while self.release(simd, now, output, shared) {}
            let has_room = |quads: u32| match self.config.method {
                // One bin is resolved while the one before it is shaded.
                Method::Deferred => self.barriers < 2,
                Method::ForwardKill(kill) => {
                    self.queue.is_empty() || self.queued_quads + quads <= kill.queue_quads.get()
                }
                Method::LowResolutionZ(_) => self.queue.is_empty(),
            };
            if !self.server.peek(now, input).is_some_and(|next| has_room(next.size)) {
                return;
            }
            let message = self.server.take(now, input);
            // At the end of the numbers, nothing more is removed.
            self.serial = self.serial.saturating_add(1);
            if let Message::Work(work) = &message {
                self.server.work(self.config.quads_per_cycle.time_for(work.size()));
                let plan = shared.draws[work.draw()].plan;
                if let Some(tags) =
                    self.tags.as_mut().filter(|_| plan.is_opaque && plan.is_settled_early())
                {
                    tags.cover(simd, work, self.serial);
                }
            }
            if let (Message::Token(Token::Flush(draw)), Method::Deferred) =
                (&message, self.config.method)
            {
                self.counters[*draw].flushes += 1;
            }
            self.barriers += usize::from(is_barrier(&message));
            self.queued_quads += message.size();
            self.queue.push_back(Held {
                quads: message.size(),
                message,
                serial: self.serial,
                ready: self.server.free_at(),
            });
        }
    }

    /// Lets the oldest message go, less what is hidden, and returns whether it could.
    #[inline(always)]
    fn release<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        output: &mut Link<TileMessage>,
        shared: &Shared,
    ) -> bool {
        let is_holding = matches!(self.config.method, Method::Deferred) && self.barriers == 0;
        let Some(held) = self.queue.front_mut().filter(|_| !is_holding) else { return false };
        if let Message::Work(work) = &mut held.message {
            let state = &shared.draws[work.draw()];
            let (fragments, quads) = (state.invocations(&work.coverage), work.size());
            match (&self.tags, &shared.low_resolution_z) {
                (Some(tags), _) if can_vanish(state) => tags.remove_hidden(simd, work, held.serial),
                (None, Some(bounds)) => {
                    let hidden = lanes_of_quads(bounds.hidden_quads(work, state));
                    work.coverage.update(|_, plane| plane & !hidden);
                }
                _ => {}
            }
            if let Some(probes) = shared.probes {
                probes.culled(work, 0, Fate::CulledHidden);
            }
            let counters = &mut self.counters[state.index];
            counters.fragments_culled_hidden += fragments - state.invocations(&work.coverage);
            counters.quads_removed += u64::from(quads - work.size());
        }
        let goes_on =
            held.message.size() > 0 && !matches!(held.message, Message::Token(Token::Flush(_)));
        let Some(held) =
            self.queue.pop_front_if(|held| !goes_on || output.has_room(now, held.message.size()))
        else {
            return false;
        };
        self.queued_quads -= held.quads;
        self.barriers -= usize::from(is_barrier(&held.message));
        if goes_on {
            output.send(Time::cycles(now), held.ready, held.message);
        }
        true
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.counters.report(stats);
        self.server.report(Self::NAME, end, stats);
    }
}

/// Whether colour is all that a draw's fragments still have to give.
fn can_vanish(state: &DrawState) -> bool {
    state.plan.counts_samples_early() && !state.plan.effects.has_side_effects
}
