//! The part of a stage that takes one message at a time and accounts for its cycles.

use super::{Cycle, Link, Payload, Slot, Time, Waker};
use crate::stats::{PerDraw, Stats};
use crate::work::{Message, Token};

/// Where a stage's time went. Each wait is charged to the draw whose work ended it.
///
/// The two kinds of waiting lie apart. Side by side they are loaded as one vector, which stalls the
/// host whenever one of them has just been stored.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Activity {
    /// Waiting for input.
    pub starved: Time,
    /// Working.
    pub busy: Time,
    /// Holding input that it could not yet start or pass on.
    pub blocked: Time,
}

impl Activity {
    /// Accounts for a wait from `since` to `until`, for work that came at `arrival`.
    #[inline(always)]
    pub fn wait(&mut self, since: Time, arrival: Time, until: Time) {
        let came = arrival.min(until).max(since);
        self.starved += came - since;
        self.blocked += until - came;
    }
}

/// Serves a stage's work in order. The stage does a message's work at once, and sends the result
/// with the time at which it would be done.
pub struct Server {
    waker: Waker,
    free_at: Time,
    started_at: Time,
    draw: usize,
    activity: PerDraw<Activity>,
}

impl Server {
    /// An idle server for a pass of `draws` draws.
    pub fn new(waker: Waker, draws: usize) -> Self {
        Self {
            waker,
            free_at: Time::ZERO,
            started_at: Time::ZERO,
            draw: 0,
            activity: PerDraw::new(draws),
        }
    }

    /// Wakes the server's stage.
    pub fn waker(&self) -> &Waker {
        &self.waker
    }

    /// The first cycle from `now` in which the server can start more work.
    #[inline(always)]
    pub fn free_cycle(&self, now: Cycle) -> Cycle {
        self.free_at.floor().max(now)
    }

    /// The next message, if it has arrived and the server is free.
    #[inline(always)]
    pub fn peek<'a, In: Payload>(
        &self,
        now: Cycle,
        input: &'a mut Link<In>,
    ) -> Option<&'a Slot<In>> {
        let free = self.free_cycle(now);
        let head = input.head(free)?;
        self.waker.has_reached(now, head.arrival.max(free)).then_some(head)
    }

    /// Like [`Self::peek`], but `output` must also have room for as much as the message holds.
    #[inline(always)]
    pub fn peek_into<'a, In: Payload, Out: Payload>(
        &self,
        now: Cycle,
        input: &'a mut Link<In>,
        output: &mut Link<Out>,
    ) -> Option<&'a Slot<In>> {
        let free = self.free_cycle(now);
        let head = input.head(free)?;
        let start = output.room_at(head.arrival.max(free), head.size)?;
        self.waker.has_reached(now, start).then_some(head)
    }

    /// Whether the server is free and `output` has room for `size`.
    #[inline(always)]
    pub fn can_send<Out: Payload>(&self, now: Cycle, output: &mut Link<Out>, size: u32) -> bool {
        output
            .room_at(self.free_cycle(now), size)
            .is_some_and(|start| self.waker.has_reached(now, start))
    }

    /// Starts on the message that a peek returned, and leaves it in its link until it is forwarded.
    #[inline(always)]
    pub fn start<'a, In: Payload>(
        &mut self,
        now: Cycle,
        input: &'a mut Link<In>,
    ) -> &'a mut Slot<In> {
        let head = input.arrived();
        self.begin(now, head.arrival, head.draw as usize);
        head
    }

    /// Starts on the message that a peek returned, and takes it.
    #[inline(always)]
    pub fn take<In: Payload>(&mut self, now: Cycle, input: &mut Link<In>) -> In {
        self.start(now, input);
        input.pop(now).1
    }

    /// The draw of the present work.
    #[inline(always)]
    pub fn draw(&self) -> usize {
        self.draw
    }

    /// Starts on work of `draw` that came in the cycle `arrival`.
    #[inline(always)]
    pub fn begin(&mut self, now: Cycle, arrival: Cycle, draw: usize) {
        let start = self.free_at.max(Time::cycles(now));
        self.activity[draw].wait(self.free_at, Time::cycles(arrival), start);
        (self.started_at, self.free_at, self.draw) = (start, start, draw);
    }

    /// Works for a while, and returns when that ends.
    #[inline(always)]
    pub fn work(&mut self, duration: Time) -> Time {
        self.activity[self.draw].busy += duration;
        self.waker.note_work(self.draw, self.free_at..self.free_at + duration);
        self.free_at += duration;
        self.free_at
    }

    /// Stays blocked until a shared resource is done.
    #[inline(always)]
    pub fn wait_until(&mut self, time: Time) {
        self.activity[self.draw].blocked += time - self.free_at;
        self.free_at = self.free_at.max(time);
    }

    /// When the present work started.
    pub fn started_at(&self) -> Time {
        self.started_at
    }

    /// When the present work ends.
    pub fn free_at(&self) -> Time {
        self.free_at
    }

    /// Sends the result of the present work.
    #[inline(always)]
    pub fn send<Out: Payload>(&self, output: &mut Link<Out>, message: Out) {
        output.send(self.started_at, self.free_at, message);
    }

    /// Sends on the message that it started on, which now has `size`.
    #[inline(always)]
    pub fn forward<T: Payload>(
        &self,
        now: Cycle,
        input: &mut Link<T>,
        output: &mut Link<T>,
        size: u32,
    ) {
        output.send_from(now, self.started_at, self.free_at, input, size);
    }

    /// Sends a token that came in the cycle `arrival`, and takes no time.
    pub fn pass_on<Out: Payload>(
        &mut self,
        now: Cycle,
        arrival: Cycle,
        output: &mut Link<Message<Out>>,
        token: Token,
    ) {
        self.begin(now, arrival, token.draw());
        self.send(output, Message::Token(token));
    }

    /// Reports the stage's time under its name, once the pass has ended at `end`.
    pub fn report(mut self, stage: &str, end: Cycle, stats: &mut [Stats]) {
        self.activity[self.draw].starved += Time::cycles(end) - self.free_at;
        self.activity.report_activity(stage, 1, stats);
    }
}
