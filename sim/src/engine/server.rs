//! The part of a stage that takes one message at a time and accounts for its cycles.

use super::{Alarm, Cycle, Link, Load, Slot, Time};
use crate::message::{Mark, Message};
use crate::stats::{PerDraw, Stats};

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
    alarm: Alarm,
    free_at: Time,
    started_at: Time,
    draw: usize,
    activity: PerDraw<Activity>,
}

impl Server {
    /// An idle server for a pass of `draws` draws.
    pub fn new(alarm: Alarm, draws: usize) -> Self {
        Self {
            alarm,
            free_at: Time::ZERO,
            started_at: Time::ZERO,
            draw: 0,
            activity: PerDraw::new(draws),
        }
    }

    /// Wakes the server's stage.
    pub fn alarm(&self) -> &Alarm {
        &self.alarm
    }

    /// The first cycle from `now` in which the server can start more work.
    #[inline(always)]
    pub fn free_cycle(&self, now: Cycle) -> Cycle {
        self.free_at.floor().max(now)
    }

    /// The next message, if it has arrived and the server is free.
    #[inline(always)]
    pub fn peek<'a, In: Load>(&self, now: Cycle, input: &'a mut Link<In>) -> Option<&'a Slot<In>> {
        let free = self.free_cycle(now);
        let head = input.head(free)?;
        self.alarm.has_reached(now, head.arrival.max(free)).then_some(head)
    }

    /// Like [`Self::peek`], but `output` must also have room for as much as the message holds.
    #[inline(always)]
    pub fn peek_into<'a, In: Load, Out: Load>(
        &self,
        now: Cycle,
        input: &'a mut Link<In>,
        output: &mut Link<Out>,
    ) -> Option<&'a Slot<In>> {
        let free = self.free_cycle(now);
        let head = input.head(free)?;
        let start = output.room_at(head.arrival.max(free), head.load)?;
        self.alarm.has_reached(now, start).then_some(head)
    }

    /// Whether the server is free and `output` has room for `load`.
    #[inline(always)]
    pub fn can_send<Out: Load>(&self, now: Cycle, output: &mut Link<Out>, load: u32) -> bool {
        output
            .room_at(self.free_cycle(now), load)
            .is_some_and(|start| self.alarm.has_reached(now, start))
    }

    /// Starts on the message that a peek returned, and leaves it in its link until it is forwarded.
    #[inline(always)]
    pub fn start<'a, In: Load>(&mut self, now: Cycle, input: &'a mut Link<In>) -> &'a mut Slot<In> {
        let head = input.arrived();
        self.begin(now, head.arrival, head.draw as usize);
        head
    }

    /// Starts on the message that a peek returned, and takes it.
    #[inline(always)]
    pub fn take<In: Load>(&mut self, now: Cycle, input: &mut Link<In>) -> In {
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
        self.alarm.note_work(self.draw, self.free_at..self.free_at + duration);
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
    pub fn send<Out: Load>(&self, output: &mut Link<Out>, message: Out) {
        output.send(self.started_at, self.free_at, message);
    }

    /// Sends on the message that it started on, which now has `load`.
    #[inline(always)]
    pub fn forward<T: Load>(
        &self,
        now: Cycle,
        input: &mut Link<T>,
        output: &mut Link<T>,
        load: u32,
    ) {
        output.send_from(now, self.started_at, self.free_at, input, load);
    }

    /// Sends a mark that came in the cycle `arrival`, and takes no time.
    pub fn pass_on<Out: Load>(
        &mut self,
        now: Cycle,
        arrival: Cycle,
        output: &mut Link<Message<Out>>,
        mark: Mark,
    ) {
        self.begin(now, arrival, mark.draw());
        self.send(output, Message::Mark(mark));
    }

    /// Reports the stage's time under its name, once the pass has ended at `end`.
    pub fn report(mut self, stage: &str, end: Cycle, stats: &mut [Stats]) {
        self.activity[self.draw].starved += Time::cycles(end) - self.free_at;
        self.activity.report_activity(stage, 1, stats);
    }
}
