//! The ROP: blends and writes colour in primitive order, and retires draws.

use super::ColorWrite;
use super::blend::{Colors, Shortcuts, blend, shortcuts};
use super::visibility::Visibility;
use crate::binner::TileMemory;
use crate::draw_state::DrawState;
use crate::engine::{Alarm, Cycle, Delay, Link, Rate, Server, Time};
use crate::memory::Access;
use crate::message::{Mark, Message, Span, Warp, WarpMessage};
use crate::pass::Shared;
use crate::screen::{ColorBuffer, Grid, add_bits_at};
use crate::stats::{PerDraw, Stats, declare_counters};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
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
            /// Pairs of a primitive and a block of an attachment that it wrote.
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
    /// By draw.
    cycles: Vec<Cycle>,
    last_retirement: Cycle,
    last_mark: Option<Mark>,
    tile_memory: Option<TileMemory>,
}

impl Rop {
    pub const NAME: &str = "rop";

    pub fn new(config: &RopConfig, alarm: Alarm, shared: &Shared) -> Self {
        let draws = shared.draws.len();
        Self {
            config: config.clone(),
            server: Server::new(alarm, draws),
            counters: PerDraw::new(draws),
            visibility: Visibility::new(shared.grid),
            cycles: vec![0; draws],
            last_retirement: 0,
            last_mark: None,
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
            match self.server.take(now, input) {
                Message::Work(mut warp) => {
                    let state = &shared.draws[warp.draw];
                    self.server
                        .work(self.config.group_cycles.time() * u32::from(!warp.follows_sibling));
                    for write in &state.plan.color_writes {
                        self.write(simd, &warp, write, state, shared);
                    }
                    warp.spans
                        .iter()
                        .filter(|span| span.live != 0)
                        .for_each(|span| self.visibility.log(span));
                    if let Some(probes) = shared.probes {
                        probes.written(&warp);
                    }
                    warp.spans.clear();
                    warp.shaded = None;
                    shared.retired_warps.push(warp);
                }
                Message::Mark(mark) => self.retire(mark, shared),
            }
        }
    }

    /// Charges the time since the last mark to this one's draw.
    fn retire(&mut self, mark: Mark, shared: &mut Shared) {
        match (mark, &mut self.tile_memory) {
            (Mark::EndDraw(draw), _) => {
                self.visibility.end_draw(draw, shared.draws[draw].plan.is_opaque)
            }
            (Mark::EndBin(bin), Some(tile_memory)) => {
                // One bin is stored while the next is drawn.
                self.server.wait_until(tile_memory.free_at());
                tile_memory.finish(self.server.free_at(), &bin, shared);
            }
            (Mark::EndPass(_), Some(tile_memory)) => self.server.wait_until(tile_memory.free_at()),
            (Mark::EndPass(draw), None) => {
                self.server.wait_until(shared.resolve_in_memory(self.server.free_at(), draw))
            }
            _ => {}
        }
        let retirement = self.server.free_at().ceil();
        self.cycles[mark.draw()] +=
            retirement - std::mem::replace(&mut self.last_retirement, retirement);
        self.last_mark = Some(mark);
    }

    /// Writes a warp's colours to one attachment.
    #[inline(always)]
    fn write<S: Simd>(
        &mut self,
        simd: S,
        warp: &Warp,
        write: &ColorWrite,
        state: &DrawState,
        shared: &mut Shared,
    ) {
        let (shaded, mut lane) = warp.results();
        let (counters, mut transferred) = (&mut self.counters[state.index], Time::ZERO);
        for spans in warp.spans.chunk_by(Span::continues) {
            let mut access = Access::none(spans[0].tile, spans[0].sample);
            for span in spans {
                let source = write.colors(simd, write.outputs, &shaded.outputs, lane);
                let second = match write.second_outputs {
                    Some(outputs) => &write.colors(simd, outputs, &shaded.outputs, lane),
                    None => &source,
                };
                lane += span.lanes();
                let buffer = &mut shared.colors[write.attachment];
                store(span, &source, second, write, buffer, shared.grid);
                let skipped = match &write.blend {
                    Some(state) if self.config.alpha_shortcuts => {
                        shortcuts(state, &source, buffer.format())
                    }
                    Some(_) => Shortcuts::default(),
                    None => Shortcuts { keeps: 0, replaces: u16::MAX },
                };
                let written = span.live & !skipped.keeps;
                add_bits_at(&mut access.written, span.first_lane.into(), written);
                add_bits_at(
                    &mut access.read,
                    span.first_lane.into(),
                    if write.is_partial { written } else { written & !skipped.replaces },
                );
            }
            let transfer = shared.pixels.transfer(
                self.server.started_at(),
                Some(write.attachment),
                &access,
                state.index,
                shared.memory,
            );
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
        match self.last_mark {
            Some(Mark::EndPass(_)) => Ok(self.last_retirement),
            other => Err(other.map_or(0, |mark| mark.draw())),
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

/// Blends a span's colours into each sample that it covers.
#[inline(always)]
fn store<S: Simd>(
    span: &Span,
    source: &Colors<S>,
    second: &Colors<S>,
    write: &ColorWrite,
    buffer: &mut ColorBuffer,
    grid: Grid,
) {
    for (sample, &lanes) in span.coverage[..grid.samples].iter().enumerate() {
        let index = grid.plane(span.tile, sample) + usize::from(span.first_lane);
        let color = match &write.blend {
            _ if lanes == 0 => continue,
            Some(state) => {
                let stored = buffer.read(source[0].simd, index);
                blend(state, [source, second, &stored], write.format)
            }
            None => *source,
        };
        buffer.write(index, color, lanes, write.channels);
    }
}
