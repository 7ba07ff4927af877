//! Each client's port to L2, and the arbiter between them.
//!
//! Requests are served at the end of their cycle, port by port in a fixed order, so the order in
//! which clients tick does not matter.

use super::Memory;
use crate::engine::Time;
use crate::work::Client;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Read,
    Fetch,
    Write,
}

#[derive(Clone, Copy)]
struct LineRequest {
    from: Time,
    line: u32,
    draw: u32,
    client: Client,
    operation: Operation,
}

#[derive(Default)]
struct Queues {
    requests: RefCell<Vec<LineRequest>>,
    answers: RefCell<VecDeque<Time>>,
    held_until: Cell<Time>,
}

pub struct MemoryPort {
    queues: Rc<Queues>,
    number: usize,
    /// The numbers of the ports that have requests.
    waiting: Rc<RefCell<Vec<usize>>>,
    line_bytes: u32,
}

impl MemoryPort {
    #[inline(always)]
    pub fn line_bytes(&self) -> u32 {
        self.line_bytes
    }

    #[inline(always)]
    fn post(&self, operation: Operation, from: Time, line: u32, client: Client, draw: usize) {
        let requests = &mut *self.queues.requests.borrow_mut();
        if requests.is_empty() {
            self.waiting.borrow_mut().push(self.number);
        }
        requests.push(LineRequest { from, line, draw: draw as u32, client, operation });
    }

    /// Reads a line ahead of its use, so that only time in queues holds the client up.
    #[inline(always)]
    pub fn read(&self, from: Time, line: u32, client: Client, draw: usize) {
        self.post(Operation::Read, from, line, client, draw);
    }

    /// Reads a line that the client waits for. It must take the answer.
    #[inline(always)]
    pub fn fetch(&self, from: Time, line: u32, client: Client, draw: usize) {
        self.post(Operation::Fetch, from, line, client, draw);
    }

    #[inline(always)]
    pub fn write(&self, from: Time, line: u32, client: Client, draw: usize) {
        self.post(Operation::Write, from, line, client, draw);
    }

    /// When the client may go on, after the reads and writes of earlier cycles.
    #[inline(always)]
    pub fn held_until(&self) -> Time {
        self.queues.held_until.get()
    }

    /// If the oldest `count` fetches have been served, tells `take` when each one's data arrives.
    #[inline(always)]
    pub fn take_answers(&self, count: usize, take: impl FnMut(Time)) -> bool {
        let answers = &mut *self.queues.answers.borrow_mut();
        let are_served = answers.len() >= count;
        if are_served {
            std::iter::from_fn(|| answers.pop_front()).take(count).for_each(take);
        }
        are_served
    }
}

/// Gives the ports their turns at L2.
pub struct Arbiter {
    ports: Vec<Rc<Queues>>,
    waiting: Rc<RefCell<Vec<usize>>>,
    line_bytes: u32,
}

impl Arbiter {
    pub fn new(line_bytes: u32) -> Self {
        Self { ports: Vec::new(), waiting: Rc::default(), line_bytes }
    }

    /// A port whose requests are served after those of all earlier ones.
    pub fn port(&mut self) -> MemoryPort {
        let (queues, number) = (Rc::<Queues>::default(), self.ports.len());
        self.ports.push(queues.clone());
        MemoryPort { queues, number, waiting: self.waiting.clone(), line_bytes: self.line_bytes }
    }

    /// Serves the requests of the cycle that has just ended.
    #[inline(always)]
    pub fn serve(&self, memory: &mut Memory) {
        let waiting = &mut *self.waiting.borrow_mut();
        if waiting.is_empty() {
            return;
        }
        waiting.sort_unstable();
        for &number in waiting.iter() {
            self.ports[number].serve(memory);
        }
        waiting.clear();
    }
}

impl Queues {
    /// How far ahead the host fetches sets, as they come in no order.
    const LINES_AHEAD: usize = 8;

    #[inline(always)]
    fn serve(&self, memory: &mut Memory) {
        let (requests, mut done) = (&mut *self.requests.borrow_mut(), Time::ZERO);
        requests
            .iter()
            .skip(1)
            .take(Self::LINES_AHEAD)
            .for_each(|later| memory.prefetch(later.line));
        for (at, &LineRequest { from, line, draw, client, operation }) in
            requests.iter().enumerate()
        {
            requests.get(at + Self::LINES_AHEAD + 1).inspect(|later| memory.prefetch(later.line));
            if operation == Operation::Write {
                done = done.max(memory.write(from, line, client, draw as usize));
                continue;
            }
            let arrival = memory.read(from, line, client, draw as usize);
            match operation {
                Operation::Fetch => self.answers.borrow_mut().push_back(arrival),
                _ => done = done.max(arrival),
            }
        }
        requests.clear();
        self.held_until.update(|until| until.max(memory.queued_until(done)));
    }
}
