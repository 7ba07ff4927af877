//! The L2 cache and DRAM, which every client shares.

use super::{Cache, CacheConfig, Outcome};
use crate::engine::{Cycle, Cycles, PowerOfTwo, Rate, Throttle, Time};
use crate::probe::Recorder;
use crate::stats::{PerDraw, Stats, declare_counters};
use bitvec::vec::BitVec;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// How far ahead the host fetches sets while it preloads, as they come in no order.
const PRELOAD_LINES_AHEAD: u32 = 16;

/// Far more lines than are on their way at once.
const ALIKE_LINES: usize = 1024;

/// The shared cache. It writes back, and a write needs no fill.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct L2Config {
    /// Its size and ways.
    pub cache: CacheConfig,
    /// The line size of every cache.
    pub line_bytes: PowerOfTwo<32, 256>,
    /// Bytes read or written in one cycle.
    pub bytes_per_cycle: Rate,
    /// Cycles from a request to its data, on a hit.
    pub latency_cycles: Cycles,
    /// Whether a frame starts with as many of its resources in the cache as fit, or with none.
    pub preload: bool,
}

/// Main memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DramConfig {
    /// Bytes read or written in one cycle of the core clock.
    pub bytes_per_cycle: Rate,
    /// Cycles that a miss in L2 adds.
    pub latency_cycles: Cycles,
}

/// Who makes a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    Vertex,
    Texture,
    Buffer,
    Depth,
    Color,
    Binner,
    Copy,
}

declare_counters! {
    pub struct L2Counters {
        "l2." {
            /// Time in which it moved data.
            busy_cycles: Time = "cycles",
            /// Lines read.
            reads: u64 = "lines",
            /// Lines read that were absent.
            read_misses: u64 = "lines",
            /// Lines written.
            writes: u64 = "lines",
        }
    }
}

declare_counters! {
    pub struct DramCounters {
        "dram." {
            /// Time in which it moved data.
            busy_cycles: Time = "cycles",
            /// Bytes read. A line that was cleared and not written since costs none.
            read_bytes: u64 = "bytes",
            /// Bytes written, with those that the frame leaves in L2.
            written_bytes: u64 = "bytes",
            /// Bytes of indices and attributes, and those that vertex shaders read.
            vertex_bytes: u64 = "bytes",
            /// Bytes of fragment shaders' textures.
            texture_bytes: u64 = "bytes",
            /// Bytes of fragment shaders' buffers, read and written.
            buffer_bytes: u64 = "bytes",
            /// Bytes of depth and stencil, read and written.
            depth_bytes: u64 = "bytes",
            /// Bytes of colour attachments, read and written.
            color_bytes: u64 = "bytes",
            /// Bytes of the binner's parameter buffer, read and written.
            binner_bytes: u64 = "bytes",
            /// Bytes of copies and resolves, read and written.
            copy_bytes: u64 = "bytes",
        }
    }
}

/// DRAM, which only L2 talks to.
struct Dram {
    latency: Time,
    line_bytes: u32,
    line_time: Time,
    bus: Throttle,
    /// Lines whose contents need no transfer: cleared and not written since, or no longer wanted.
    discarded: BitVec<u64>,
    counters: PerDraw<DramCounters>,
    recorder: Option<Recorder>,
}

impl Dram {
    /// Moves a line either way, and returns when the bus is done with it.
    fn transfer(
        &mut self,
        from: Time,
        line: u32,
        client: Client,
        is_write: bool,
        draw: usize,
    ) -> Option<Time> {
        if self.discarded.get(line as usize).is_some_and(|bit| *bit) {
            return None;
        }
        let (counters, bytes) = (&mut self.counters[draw], u64::from(self.line_bytes));
        counters.busy_cycles += self.line_time;
        *if is_write { &mut counters.written_bytes } else { &mut counters.read_bytes } += bytes;
        *match client {
            Client::Vertex => &mut counters.vertex_bytes,
            Client::Texture => &mut counters.texture_bytes,
            Client::Buffer => &mut counters.buffer_bytes,
            Client::Depth => &mut counters.depth_bytes,
            Client::Color => &mut counters.color_bytes,
            Client::Binner => &mut counters.binner_bytes,
            Client::Copy => &mut counters.copy_bytes,
        } += bytes;
        let done = self.bus.reserve(from, self.line_time);
        if let Some(recorder) = &self.recorder {
            recorder.transferred(done - self.line_time, bytes, is_write);
        }
        Some(done)
    }
}

/// L2 and DRAM over one frame. Times in its methods count from the start of the present pass.
pub struct Memory {
    cache: Cache,
    /// By slot in the cache: when the line's data arrives or arrived.
    ready: Vec<Time>,
    /// The latest of those among the lines whose numbers end alike. It stays in the host's cache.
    latest_ready: Box<[Time; ALIKE_LINES]>,
    lines: u32,
    latency: Time,
    line_time: Time,
    port: Throttle,
    dram: Dram,
    pass_start: Time,
    counters: PerDraw<L2Counters>,
}

impl Memory {
    /// Memory of `bytes` bytes at the start of a frame.
    pub fn new(l2: &L2Config, dram: &DramConfig, bytes: u64, recorder: Option<Recorder>) -> Self {
        let line_bytes = l2.line_bytes.get();
        let lines = bytes.div_ceil(line_bytes.into()) as u32;
        let mut cache = Cache::new(l2.cache, line_bytes, lines);
        if l2.preload {
            for line in 0..lines.min(l2.cache.bytes.get() / line_bytes) {
                cache.prefetch(line + PRELOAD_LINES_AHEAD);
                cache.access(line, None);
            }
        }
        let dram = Dram {
            latency: dram.latency_cycles.time(),
            line_bytes,
            line_time: dram.bytes_per_cycle.time_for(line_bytes),
            bus: Throttle::default(),
            discarded: BitVec::repeat(false, lines as usize),
            counters: PerDraw::new(0),
            recorder,
        };
        Self {
            ready: vec![Time::ZERO; cache.slots()],
            latest_ready: Box::new([Time::ZERO; _]),
            cache,
            lines,
            latency: l2.latency_cycles.time(),
            line_time: l2.bytes_per_cycle.time_for(line_bytes),
            port: Throttle::default(),
            dram,
            pass_start: Time::ZERO,
            counters: PerDraw::new(0),
        }
    }

    pub fn line_bytes(&self) -> u32 {
        self.dram.line_bytes
    }

    /// The cycle of the frame in which the present pass starts.
    pub fn pass_start(&self) -> Cycle {
        self.pass_start.floor()
    }

    /// A cache in front of this memory.
    pub fn new_cache(&self, config: CacheConfig) -> Cache {
        Cache::new(config, self.line_bytes(), self.lines)
    }

    /// The lines that hold some bytes.
    pub fn lines_of(&self, bytes: Range<u64>) -> Range<u32> {
        let line_bytes = u64::from(self.line_bytes());
        (bytes.start / line_bytes) as u32..bytes.end.div_ceil(line_bytes) as u32
    }

    /// When a client that runs ahead of its use may go on, after an access that ends at `done`. Only
    /// time spent in queues holds it up.
    #[inline(always)]
    pub fn queued_until(&self, done: Time) -> Time {
        done - (self.latency + self.dram.latency)
    }

    /// Starts counting for a pass of `draws` draws.
    pub fn begin_pass(&mut self, draws: usize) {
        (self.counters, self.dram.counters) = (PerDraw::new(draws), PerDraw::new(draws));
    }

    /// Reads a line, and returns when its data arrives.
    #[inline(always)]
    pub fn read(&mut self, from: Time, line: u32, client: Client, draw: usize) -> Time {
        let served = self.port.reserve(self.pass_start + from, self.line_time);
        let counters = &mut self.counters[draw];
        counters.busy_cycles += self.line_time;
        counters.reads += 1;
        let Outcome { slot, is_hit, evicted } = self.cache.access(line, None);
        let latest = &mut self.latest_ready[line as usize % ALIKE_LINES];
        if !is_hit {
            counters.read_misses += 1;
            let filled = self.dram.transfer(served, line, client, false, draw);
            self.ready[slot] = filled.map_or(served, |filled| filled + self.dram.latency);
            *latest = self.ready[slot].max(*latest);
            if let Some((number, writer)) = evicted {
                self.dram.transfer(served, number, writer, true, draw);
            }
        }
        // The host need not look up a line's time once none like it is on its way.
        let arrived = if served < *latest { served.max(self.ready[slot]) } else { served };
        arrived + self.latency - self.pass_start
    }

    /// Writes a line, and returns when L2 has made room for it.
    #[inline(always)]
    pub fn write(&mut self, from: Time, line: u32, client: Client, draw: usize) -> Time {
        let served = self.port.reserve(self.pass_start + from, self.line_time);
        let counters = &mut self.counters[draw];
        counters.busy_cycles += self.line_time;
        counters.writes += 1;
        if let Some(word) = self.dram.discarded.as_raw_mut_slice().get_mut(line as usize / 64) {
            *word &= !(1 << (line % 64));
        }
        let Outcome { slot, is_hit, evicted } = self.cache.access(line, Some(client));
        if !is_hit {
            self.ready[slot] = Time::ZERO;
        }
        let made_room = match evicted {
            Some((number, writer)) => self.dram.transfer(served, number, writer, true, draw),
            None => None,
        };
        made_room.unwrap_or(served) - self.pass_start
    }

    /// Has the host fetch what it knows of a line that will be used before long.
    #[inline(always)]
    pub fn prefetch(&self, line: u32) {
        self.cache.prefetch(line);
    }

    /// Notes that some bytes were cleared or are no longer wanted, so that DRAM never moves them.
    pub fn discard(&mut self, bytes: Range<u64>) {
        let lines = self.lines_of(bytes);
        self.dram.discarded[lines.start as usize..lines.end as usize].fill(true);
    }

    /// Counts what the frame leaves in L2 as written by `draw`. That overlaps later frames, and so
    /// takes none of this one's time.
    pub fn write_back(&mut self, draw: usize) {
        let busy = self.dram.counters[draw].busy_cycles;
        self.cache.clean(|line, client| {
            self.dram.transfer(self.pass_start, line, client, true, draw);
        });
        self.dram.counters[draw].busy_cycles = busy;
    }

    /// Reports a pass that took `cycles`.
    pub fn end_pass(&mut self, cycles: Cycle, stats: &mut [Stats]) {
        self.pass_start += Time::cycles(cycles);
        self.counters.report(stats);
        self.dram.counters.report(stats);
    }
}
