//! The binner: it lists triangles by bin in a parameter buffer, then replays the bins one by one.

use crate::engine::{Count, Cycle, Link, LinkConfig, Rate, Server, Waker, Within};
use crate::gpu::Shared;
use crate::memory::{Client, Memory};
use crate::stats::{PerDraw, Stats, declare_counters};
use crate::work::bins::{Layout, Traversal};
use crate::work::geometry::{Placed, PrimitiveRef};
use crate::work::{BinEnd, Message, Token};
use fragsim_shader::LaneMask;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::ops::Range;

/// The tile binner and its on-chip memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BinnerConfig {
    /// Whether passes are drawn bin by bin. Otherwise the GPU works in immediate mode.
    pub enabled: bool,
    /// The width of a bin in pixels, a multiple of 16.
    pub bin_width: Within<16, 4096>,
    /// The height of a bin in pixels, a multiple of 16.
    pub bin_height: Within<16, 4096>,
    /// On-chip memory for one bin's attachments. A bin that would not fit is halved, down to 16×16.
    pub tile_memory_bytes: Count,
    /// Bytes loaded into or stored from that memory in one cycle.
    pub tile_bytes_per_cycle: Rate,
    /// The order in which bins are drawn.
    pub traversal: Traversal,
    /// Pairs of a triangle and a bin that are listed, or read back, in one cycle.
    pub entries_per_cycle: Rate,
    /// What one such pair takes in the parameter buffer.
    pub entry_bytes: Within<1, 32>,
    /// What a triangle takes there, beside its vertices: 16 bytes each, and 4 for each varying.
    pub triangle_bytes: Within<0, 1024>,
    /// The size of the parameter buffer. When it is full, the bins are drawn, stored and emptied.
    pub parameter_buffer_bytes: Within<1024, { 1 << 30 }>,
    /// The link to the rasterizer, in triangles.
    pub output: LinkConfig,
}

declare_counters! {
    pub struct BinnerCounters {
        "binner." {
            /// Pairs of a triangle and a bin that it touches.
            entries: u64 = "entries",
            /// Bins drawn, each counted for its last draw. One that overflows counts again.
            bins_drawn: u64 = "bins",
            /// Times that the parameter buffer was full before the pass ended.
            overflows: u64 = "overflows",
            /// Bytes written to the parameter buffer, in whole lines.
            parameter_written_bytes: u64 = "bytes",
            /// Bytes read back from it, in whole lines.
            parameter_read_bytes: u64 = "bytes",
        }
    }
}

/// The lines of a triangle's record: any that an earlier record began, and new ones.
type RecordLines = (Option<u32>, Range<u32>);

/// A triangle in a bin's list.
struct Entry {
    primitive: PrimitiveRef,
    record: RecordLines,
    /// The line of the list that this entry starts, if it does.
    list_line: Option<u32>,
}

#[derive(Default)]
struct Bin {
    entries: VecDeque<Entry>,
    was_drawn: bool,
}

/// The replay of all bins.
struct Replay {
    /// How far it is through the layout's order.
    position: usize,
    /// The draw that the present bin has open.
    open_draw: Option<usize>,
    /// The last draw that the present bin has ended.
    ended_draw: Option<usize>,
    /// The token that ends the pass, or `None` after an overflow.
    then: Option<Token>,
    arrival: Cycle,
}

/// Where triangles and lists go, both growing a line at a time.
struct ParameterBuffer {
    lines: Range<u32>,
    next_line: u32,
    /// The line that records are filling, and the bytes left in it.
    record_line: u32,
    record_room: u32,
    /// The chunk of vertices that the last triangle used, and those of them that are stored.
    stored: (u64, LaneMask),
    last_read: u32,
}

pub struct Binner {
    config: BinnerConfig,
    server: Server,
    counters: PerDraw<BinnerCounters>,
    layout: Layout,
    bins: Vec<Bin>,
    buffer: ParameterBuffer,
    replay: Option<Replay>,
    /// Whether the pass ends in a resolve, which writes every bin.
    resolves: bool,
}

impl Binner {
    pub const NAME: &str = "binner";

    pub fn new(config: &BinnerConfig, waker: Waker, shared: &Shared) -> Self {
        let pixel_bytes: u32 = shared.surfaces.iter().map(|surface| surface.pixel_bytes).sum();
        let size = [config.bin_width.get(), config.bin_height.get()];
        let layout = Layout::new(
            shared.grid.size,
            size,
            config.tile_memory_bytes.get() / pixel_bytes.max(1),
            config.traversal,
        );
        let lines = shared.memory.lines_of(shared.addresses.parameter_buffer());
        Self {
            config: config.clone(),
            server: Server::new(waker, shared.draws.len()),
            counters: PerDraw::new(shared.draws.len()),
            bins: layout.order.iter().map(|_| Bin::default()).collect(),
            layout,
            buffer: ParameterBuffer::new(lines),
            replay: None,
            resolves: shared.surfaces.iter().any(|surface| surface.resolved.is_some()),
        }
    }

    pub fn tick(
        &mut self,
        now: Cycle,
        input: &mut Link<Message<Placed>>,
        output: &mut Link<Message<Placed>>,
        shared: &mut Shared,
    ) {
        loop {
            if self.replay.is_some() {
                if !self.server.can_send(now, output, 1) {
                    return;
                }
                self.replay_next(now, output, shared.memory);
                continue;
            }
            if self.server.peek(now, input).is_none() {
                return;
            }
            let then = match self.server.take(now, input) {
                Message::Work(placed) => {
                    self.list(&placed.primitive, shared);
                    if self.buffer.next_line < self.buffer.lines.end {
                        continue;
                    }
                    self.counters[placed.primitive.draw].overflows += 1;
                    None
                }
                Message::Token(token @ Token::EndPass(_)) => Some(token),
                Message::Token(_) => continue,
            };
            self.replay =
                Some(Replay { position: 0, open_draw: None, ended_draw: None, then, arrival: now });
        }
    }

    /// Writes a triangle's record, and adds it to the list of each bin that it touches.
    fn list(&mut self, primitive: &PrimitiveRef, shared: &mut Shared) {
        let (state, line_bytes) = (&shared.draws[primitive.draw], shared.memory.line_bytes());
        let first_new = self.buffer.next_line;
        let vertex_bytes = 4 * (4 + state.plan.varyings as u32);
        let bytes =
            self.config.triangle_bytes.get() + self.buffer.new_vertices(primitive) * vertex_bytes;
        let (record, mut entries) = (self.buffer.add_record(bytes, line_bytes), 0);
        for bin in self
            .layout
            .bins_of(primitive.bounds)
            .filter(|&bin| primitive.may_touch(self.layout.window(bin)))
        {
            let list = &mut self.bins[bin as usize].entries;
            let starts_line =
                (list.len() as u32).is_multiple_of(line_bytes / self.config.entry_bytes.get());
            let list_line = starts_line.then(|| self.buffer.new_line());
            list.push_back(Entry {
                primitive: primitive.clone(),
                record: record.clone(),
                list_line,
            });
            entries += 1;
        }
        if let Some(bounds) = &mut shared.low_resolution_z {
            bounds.add(primitive, shared.grid);
        }
        self.server.work(self.config.entries_per_cycle.time_for(entries.max(1)));
        let counters = &mut self.counters[state.index];
        counters.entries += u64::from(entries);
        for line in first_new..self.buffer.next_line {
            counters.parameter_written_bytes += u64::from(line_bytes);
            let written = shared.memory.write(
                self.server.started_at(),
                self.buffer.wrap(line),
                Client::Binner,
                state.index,
            );
            self.server.wait_until(shared.memory.queued_until(written));
        }
    }

    /// Sends the replay's next message, if it has one.
    fn replay_next(&mut self, now: Cycle, output: &mut Link<Message<Placed>>, memory: &mut Memory) {
        let Some(replay) = &mut self.replay else { return };
        let token = loop {
            let Some(&number) = self.layout.order.get(replay.position) else {
                self.buffer = ParameterBuffer::new(self.buffer.lines.clone());
                let (then, arrival) = (replay.then.take(), replay.arrival);
                self.replay = None;
                return then
                    .into_iter()
                    .for_each(|token| self.server.pass_on(now, arrival, output, token));
            };
            let (bin, window) = (&mut self.bins[number as usize], self.layout.window(number));
            if let Some(entry) = bin.entries.pop_front_if(|next| {
                replay.open_draw.is_none_or(|draw| draw == next.primitive.draw)
            }) {
                bin.entries.get(2).inspect(|later| later.primitive.prefetch());
                let draw = *replay.open_draw.insert(entry.primitive.draw);
                self.server.begin(now, replay.arrival, draw);
                self.server.work(self.config.entries_per_cycle.time_for(1));
                for line in entry.list_line.into_iter().chain(entry.record.0).chain(entry.record.1)
                {
                    if std::mem::replace(&mut self.buffer.last_read, line) != line {
                        self.counters[draw].parameter_read_bytes += u64::from(memory.line_bytes());
                        let read = memory.read(
                            self.server.started_at(),
                            self.buffer.wrap(line),
                            Client::Binner,
                            draw,
                        );
                        self.server.wait_until(memory.queued_until(read));
                    }
                }
                return self
                    .server
                    .send(output, Message::Work(Placed { primitive: entry.primitive, window }));
            } else if let Some(draw) = replay.open_draw.take() {
                replay.ended_draw = Some(draw);
                break Token::EndDraw(draw);
            }
            replay.position += 1;
            let drawn = replay.ended_draw.take();
            let last_draw = replay.then.as_ref().filter(|_| self.resolves).map(Token::draw);
            if let Some(draw) = drawn.or(last_draw) {
                self.counters[draw].bins_drawn += u64::from(drawn.is_some());
                let resumes = std::mem::replace(&mut bin.was_drawn, true);
                break Token::EndBin(Box::new(BinEnd {
                    draw,
                    window,
                    resumes,
                    is_partial: replay.then.is_none(),
                    is_empty: drawn.is_none(),
                }));
            }
        };
        self.server.pass_on(now, replay.arrival, output, token);
    }

    /// The share of the bins that the present replay has sent.
    pub fn share_done(&self) -> f64 {
        self.replay
            .as_ref()
            .filter(|replay| replay.then.is_some())
            .map_or(0.0, |replay| replay.position as f64 / self.bins.len() as f64)
    }

    pub fn report(self, end: Cycle, stats: &mut [Stats]) {
        self.counters.report(stats);
        self.server.report(Self::NAME, end, stats);
    }
}

impl ParameterBuffer {
    fn new(lines: Range<u32>) -> Self {
        Self {
            next_line: lines.start,
            record_line: lines.start,
            record_room: 0,
            stored: (0, LaneMask::NONE),
            last_read: u32::MAX,
            lines,
        }
    }

    /// The triangle that fills the buffer may run past its end, and then goes to the start.
    fn wrap(&self, line: u32) -> u32 {
        self.lines.start + (line - self.lines.start) % self.lines.len() as u32
    }

    fn new_line(&mut self) -> u32 {
        self.next_line += 1;
        self.next_line - 1
    }

    /// How many of a triangle's vertices no earlier triangle has stored.
    fn new_vertices(&mut self, primitive: &PrimitiveRef) -> u32 {
        if self.stored.0 != primitive.vertices().chunk {
            self.stored = (primitive.vertices().chunk, LaneMask::NONE);
        }
        let before = self.stored.1.count();
        primitive
            .triangle
            .corners
            .into_iter()
            .for_each(|corner| self.stored.1.add_group(corner.into(), 1, 1));
        self.stored.1.count() - before
    }

    /// Places a record in what is left of the line being filled, and then in new ones.
    fn add_record(&mut self, bytes: u32, line_bytes: u32) -> RecordLines {
        let shared = (self.record_room > 0).then_some(self.record_line);
        let first_new = self.next_line;
        if bytes > self.record_room {
            let lines = (bytes - self.record_room).div_ceil(line_bytes);
            self.next_line += lines;
            (self.record_line, self.record_room) =
                (self.next_line - 1, self.record_room + lines * line_bytes);
        }
        self.record_room -= bytes;
        (shared, first_new..self.next_line)
    }
}
