//! The ROP: blends and writes colour in primitive order, and retires draws.

use super::{Skips, Visibility, paint, skips};
use crate::engine::{Cycle, Delay, Link, Payload, Rate, Server, Time, Waker, prefetch};
use crate::gpu::Shared;
use crate::stats::{PerDraw, Stats, declare_counters};
use crate::units::partition::TileMemory;
use crate::units::partition::backend::Access;
use crate::work::in_flight::{PackedWork, Span, Warp, WarpBatch};
use crate::work::screen::{ColorBuffer, words_of};
use crate::work::{ColorWrite, DrawState, Message, Token, WarpMessage};
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use fragsim_shader::LaneMask;
use serde::{Deserialize, Serialize};

/// The ROP.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RopConfig {
    /// Blocks of the pixel path written without blending in one cycle, for one primitive.
    pub blocks_per_cycle: Rate,
    /// Likewise for blocks that are read first.
    pub blend_blocks_per_cycle: Rate,
    /// Cycles to start on a group of warps that the packer closed together.
    pub group_cycles: Delay,
    /// Whether incoming alpha of 0 skips the write, and alpha of 1 the blend, where the blend allows.
    pub alpha_shortcuts: bool,
}

declare_counters! {
    pub struct RopCounters {
        "rop." {
            /// Pairs of a primitive and a block of an attachment that it wrote, counted in each warp.
            blocks_written: u64 = "blocks",
            /// Those that read the stored colour first.
            blocks_blended: u64 = "blocks",
        }
    }
}

pub struct Rop {
    config: RopConfig,
    server: Server,
    counters: PerDraw<RopCounters>,
    visibility: Visibility,
    /// For each colour write of the present batch.
    skips: Vec<Option<Skips>>,
    /// By draw.
    cycles: Vec<Cycle>,
    last_retirement: Cycle,
    last_token: Option<Token>,
    tile_memory: Option<TileMemory>,
}

impl Rop {
    pub const NAME: &str = "rop";

    pub fn new(config: &RopConfig, waker: Waker, shared: &Shared) -> Self {
        let draws = shared.draws.len();
        Self {
            config: config.clone(),
            server: Server::new(waker, draws),
            counters: PerDraw::new(draws),
            visibility: Visibility::new(shared.grid),
            skips: Vec::new(),
            cycles: vec![0; draws],
            last_retirement: 0,
            last_token: None,
            tile_memory: shared
                .config
                .binner
                .enabled
                .then(|| TileMemory::new(&shared.config.binner, draws)),
        }
    }

    #[simd]
    pub fn tick<S: Simd>(
        &mut self,
        simd: S,
        now: Cycle,
        input: &mut Link<WarpMessage>,
        shared: &mut Shared,
    ) {
        while self.server.peek(now, input).is_some() {
            match self.server.start(now, input).message() {
                Message::Work(warp) => self.take_warp(simd, warp, shared),
                Message::Token(token) => self.retire(token, shared),
            }
            input.pop(now);
        }
    }

    #[inline(always)]
    fn take_warp<S: Simd>(&mut self, simd: S, warp: &Warp, shared: &mut Shared) {
        let (state, batch) = (&shared.draws[warp.draw()], &shared.batches[warp.batch]);
        let is_last = usize::from(warp.index) + 1 == batch.warps;
        self.server.work(self.config.group_cycles.time() * u32::from(!warp.follows_sibling));
        if warp.index == 0 {
            self.start_batch(simd, batch, state, &shared.packed, &shared.colors);
        }
        for (index, write) in state.plan.color_writes.iter().enumerate() {
            self.write(warp, write, index, shared);
        }
        if is_last {
            self.end_batch(simd, warp.batch, state, shared);
        }
    }

    /// Charges the time since the last token to this one's draw.
    fn retire(&mut self, token: &Token, shared: &mut Shared) {
        match (token, &mut self.tile_memory) {
            (&Token::EndDraw(draw), _) => {
                self.visibility.end_draw(draw, shared.draws[draw].plan.is_opaque)
            }
            (Token::EndBin(bin), Some(tile_memory)) => {
                // One bin is stored while the next is drawn.
                self.server.wait_until(tile_memory.free_at());
                tile_memory.finish(self.server.free_at(), bin, shared);
            }
            (Token::EndPass(_), Some(tile_memory)) => self.server.wait_until(tile_memory.free_at()),
            (&Token::EndPass(draw), None) => {
                self.server.wait_until(shared.resolve_in_memory(self.server.free_at(), draw))
            }
            _ => {}
        }
        let retirement = self.server.free_at().ceil();
        self.cycles[token.draw()] +=
            retirement - std::mem::replace(&mut self.last_retirement, retirement);
        self.last_token = Some(token.clone());
    }

    #[simd]
    #[inline(never)]
    fn start_batch<S: Simd>(
        &mut self,
        simd: S,
        batch: &WarpBatch,
        state: &DrawState,
        packed: &PackedWork,
        colors: &[ColorBuffer],
    ) {
        self.skips.clear();
        for write in &state.plan.color_writes {
            let blend = write.blend.as_ref().filter(|_| self.config.alpha_shortcuts);
            self.skips.push(blend.and_then(|blend| skips(simd, batch, write, blend)));
            for span in &batch.joined {
                colors[write.attachment].prefetch(packed[span].tile, span.quads);
            }
        }
        batch.outputs.iter().for_each(prefetch);
        batch.spans.iter().step_by(2).for_each(|span| prefetch(&span.quads));
    }

    /// Nothing reads colour during a pass, so the host stores it for a whole batch at once.
    #[simd]
    #[inline(never)]
    fn end_batch<S: Simd>(&mut self, simd: S, place: u32, state: &DrawState, shared: &mut Shared) {
        let batch = &shared.batches[place];
        for write in &state.plan.color_writes {
            paint(simd, batch, &shared.packed, write, &mut shared.colors[write.attachment]);
        }
        if let Some(probes) = shared.probes {
            probes.written(batch, &shared.packed);
        }
        for span in &batch.joined {
            self.visibility.log(span, &shared.packed[span]);
            shared.packed.retire(span);
        }
        shared.batches.retire(place);
    }

    /// Times a warp's part in its draw's colour write of this index.
    #[inline(always)]
    fn write(&mut self, warp: &Warp, write: &ColorWrite, index: usize, shared: &mut Shared) {
        let (counters, mut transferred) = (&mut self.counters[warp.draw()], Time::ZERO);
        let (from, color, draw) = (self.server.started_at(), Some(write.attachment), warp.draw());
        for spans in shared.batches[warp.batch].spans_of(warp).chunk_by(Span::continues) {
            let first = &shared.packed[&spans[0]];
            let place = (first.tile, first.sample);
            let transfer = if spans.len() == 1 && write.blend.is_none() && !write.is_partial {
                // The usual case gets code of its own, with no reads in it.
                let words = words_of(spans[0].quads).map(
                    #[inline(always)]
                    |(word, lanes)| (word, 0, first.live().0[word] & lanes),
                );
                shared.pixels.transfer(from, color, place, words, draw, shared.memory)
            } else {
                let access = access_of(spans, &shared.packed, write, self.skips[index].as_ref());
                shared.pixels.transfer(from, color, place, access.words(), draw, shared.memory)
            };
            counters.blocks_written += u64::from(transfer.blocks);
            counters.blocks_blended += u64::from(transfer.blocks_read);
            let plain =
                self.config.blocks_per_cycle.time_for(transfer.blocks - transfer.blocks_read);
            self.server.work(
                plain
                    + self.config.blend_blocks_per_cycle.time_for(transfer.blocks_read)
                    + transfer.turnaround,
            );
            transferred = transferred.max(transfer.done);
        }
        self.server.wait_until(transferred);
    }

    /// When the pass ended, or if it has not, the last draw that retired.
    pub fn finished_at(&self) -> Result<Cycle, usize> {
        match &self.last_token {
            Some(Token::EndPass(_)) => Ok(self.last_retirement),
            other => Err(other.as_ref().map_or(0, Token::draw)),
        }
    }

    #[simd]
    pub fn report<S: Simd>(self, simd: S, end: Cycle, clock_mhz: f64, stats: &mut [Stats]) {
        stats
            .iter_mut()
            .zip(&self.cycles)
            .for_each(|(stats, &cycles)| stats.add_cycles(cycles, clock_mhz));
        self.counters.report(stats);
        self.visibility.report(stats);
        self.tile_memory.inspect(|tile_memory| tile_memory.report(stats));
        self.server.report(Self::NAME, end, stats);
    }
}

/// The pixels that some spans of one primitive and tile read and write.
#[inline(always)]
fn access_of(
    spans: &[Span],
    packed: &PackedWork,
    write: &ColorWrite,
    skips: Option<&Skips>,
) -> Access {
    let mut access = Access::NONE;
    for span in spans {
        let (keeps, replaces) = match skips {
            Some(skips) => (span.scatter(&skips.keeps), span.scatter(&skips.replaces)),
            None if write.blend.is_some() => (LaneMask::NONE, LaneMask::NONE),
            None => (LaneMask::NONE, LaneMask::ALL),
        };
        for (word, lanes) in words_of(span.quads) {
            let written = packed[span].live().0[word] & lanes & !keeps.0[word];
            let unread = if write.is_partial { 0 } else { replaces.0[word] };
            access.add(word, written & !unread, written);
        }
    }
    access
}
