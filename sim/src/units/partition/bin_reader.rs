//! The bin reader, which reads the triangles of its partition's bins back from the parameter buffer.

use super::{PartitionBuilder, Stage};
use crate::engine::{CounterInfo, Cycle, Link, LinkConfig, PerDraw, Rate, Server, SimError};
use crate::memory::MemoryPort;
use crate::units::Config;
use crate::units::front_end::BinnerCounters;
use crate::work::bins::{BinEntry, BinJob, wrap_line};
use crate::work::geometry::Placed;
use crate::work::{BinEnd, Client, FragmentPass, Message, Token};
use fearless_simd::Simd;
use std::ops::Range;

/// The bin that is being read.
struct Reading {
    entries: std::vec::IntoIter<BinEntry>,
    end: BinEnd,
    arrival: Cycle,
    /// The draw whose triangles it has sent, and not yet ended.
    open_draw: Option<usize>,
}

pub struct BinReader {
    entries_per_cycle: Rate,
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
                    self.reading = Some(Reading {
                        entries: entries.into_iter(),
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
    /// Sends the bin's next triangle, or the token that ends a draw or the bin.
    #[inline(always)]
    fn send_next(&mut self, now: Cycle, output: &mut Link<Message<Placed>>) {
        let Some(Reading { entries, end, arrival, open_draw }) = &mut self.reading else { return };
        let next_draw = entries.as_slice().first().map(|entry| entry.primitive.draw);
        if let Some(ended) = open_draw.take_if(|open| Some(*open) != next_draw) {
            return self.server.pass_on(
                now,
                *arrival,
                output,
                Message::Token(Token::EndDraw(ended)),
            );
        }
        let Some(BinEntry { primitive, record, list_line }) = entries.next() else {
            self.server.pass_on(
                now,
                *arrival,
                output,
                Message::Token(Token::EndBin(Box::new(*end))),
            );
            self.reading = None;
            return;
        };
        entries.as_slice().get(2).inspect(|later| later.primitive.prefetch());
        let draw = *open_draw.insert(primitive.draw);
        self.server.begin(now, *arrival, draw);
        self.server.work(self.entries_per_cycle.time_for(1));
        for line in list_line.into_iter().chain(record.0).chain(record.1) {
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
        self.server.send(output, Message::Work(Placed { primitive, window: end.window }));
    }
}
