//! The bin reader, which reads the triangles of its partition's bins back from the parameter buffer.

use super::{PartitionBuilder, Stage};
use crate::engine::{CounterInfo, Cycle, Link, LinkConfig, PerDraw, Rate, Server, SimError};
use crate::memory::MemoryPort;
use crate::units::Config;
use crate::units::front_end::BinnerCounters;
use crate::work::bins::{BinEntry, BinJob, wrap_line};
use crate::work::geometry::Placed;
use crate::work::screen::PixelBounds;
use crate::work::{BinEnd, Client, FragmentPass, Message, Token};
use fearless_simd::Simd;
use std::ops::Range;

/// The bin that is being read.
struct Reading {
    entries: Vec<BinEntry>,
    /// The square that is being drawn, within the bin, and how many entries have been read for it.
    square: PixelBounds,
    position: usize,
    end: BinEnd,
    arrival: Cycle,
    /// The draw whose triangles it has sent, and not yet ended.
    open_draw: Option<usize>,
}

pub struct BinReader {
    entries_per_cycle: Rate,
    square_side: Option<i32>,
    server: Server,
    counters: PerDraw<BinnerCounters>,
    memory: MemoryPort,
    /// The lines of the parameter buffer.
    buffer: Range<u32>,
    last_read: Option<u32>,
    reading: Option<Reading>,
}

impl Stage for BinReader {
    const NAME: &str = "bin_reader";
    const COUNTERS: &[&[CounterInfo]] = &[];
    type Input = Message<BinJob>;
    type Output = Message<Placed>;

    fn output(config: &Config) -> Option<LinkConfig> {
        config.binner.enabled.then_some(config.binner.output)
    }

    fn new(server: Server, partition: &mut PartitionBuilder) -> Self {
        Self {
            entries_per_cycle: partition.config().binner.entries_per_cycle,
            square_side: partition.config().binner.square_side.map(|side| side.get() as i32),
            server,
            counters: partition.counters(),
            memory: partition.gpu.arbiter.port(),
            buffer: 0..0,
            last_read: None,
            reading: None,
        }
    }

    #[inline(always)]
    fn tick<S: Simd>(
        &mut self,
        _simd: S,
        now: Cycle,
        input: &mut Link<Message<BinJob>>,
        output: &mut Link<Message<Placed>>,
        _pass: &FragmentPass,
    ) -> Result<(), SimError> {
        self.server.hold_until(self.memory.held_until());
        loop {
            if self.reading.is_some() {
                if !self.server.can_send(now, output, 1) {
                    return Ok(());
                }
                self.send_next(now, output);
                continue;
            }
            if self.server.peek_into(now, input, output).is_none() {
                return Ok(());
            }
            match input.pop(now) {
                (arrival, Message::Work(BinJob { entries, end })) => {
                    let square = square_at(end.window.first, self.square_side, end.window);
                    self.reading = Some(Reading {
                        entries,
                        square,
                        position: 0,
                        end,
                        arrival,
                        open_draw: None,
                    });
                }
                (arrival, Message::Token(token)) => {
                    if let Token::BeginBins(round) = &token {
                        (self.buffer, self.last_read) = (round.buffer.clone(), None);
                    }
                    self.server.pass_on(now, arrival, output, Message::Token(token));
                }
            }
        }
    }
}

impl BinReader {
    /// Reads the bin's next triangle, or sends the token that ends a draw or the bin.
    #[inline(always)]
    fn send_next(&mut self, now: Cycle, output: &mut Link<Message<Placed>>) {
        let Some(Reading { entries, square, position, end, arrival, open_draw }) =
            &mut self.reading
        else {
            return;
        };
        let next = entries.get(*position);
        if let Some(ended) =
            open_draw.take_if(|open| next.is_none_or(|next| next.primitive.draw != *open))
        {
            return self.server.pass_on(
                now,
                *arrival,
                output,
                Message::Token(Token::EndDraw(ended)),
            );
        }
        let Some(BinEntry { primitive, record, list_line }) = next else {
            let first = match square.last[0] < end.window.last[0] {
                true => [square.last[0] + 1, square.first[1]],
                false => [end.window.first[0], square.last[1] + 1],
            };
            (*square, *position) = (square_at(first, self.square_side, end.window), 0);
            if square.is_empty() || entries.is_empty() {
                self.server.pass_on(
                    now,
                    *arrival,
                    output,
                    Message::Token(Token::EndBin(Box::new(*end))),
                );
                self.reading = None;
            }
            return;
        };
        *position += 1;
        entries.get(*position + 2).inspect(|later| later.primitive.prefetch());
        let draw = primitive.draw;
        self.server.begin(now, *arrival, draw);
        self.server.work(self.entries_per_cycle.time_for(1));
        for line in list_line.iter().copied().chain(record.0).chain(record.1.clone()) {
            if self.last_read.replace(line) != Some(line) {
                self.counters.of(draw).parameter_read_bytes += u64::from(self.memory.line_bytes());
                self.memory.read(
                    self.server.started_at(),
                    wrap_line(&self.buffer, line),
                    Client::Binner,
                    draw,
                );
            }
        }
        if !primitive.bounds.intersect(*square).is_empty() {
            *open_draw = Some(draw);
            self.server.send(
                output,
                Message::Work(Placed { primitive: primitive.clone(), window: *square }),
            );
        }
    }
}

/// The pixels of a bin in the square that starts at `first`. With no `side`, it reaches the bin's end.
fn square_at(first: [i32; 2], side: Option<i32>, bin: PixelBounds) -> PixelBounds {
    PixelBounds { first, last: side.map_or(bin.last, |side| first.map(|at| at + side - 1)) }
        .intersect(bin)
}
