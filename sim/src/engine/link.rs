//! A bounded, timed queue from one stage to the next.

use super::{Alarm, Count, Cycle, Rate, Throttle, Time, Within};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// The size and speed of a link. It counts quads after the rasterizer, and triangles before it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinkConfig {
    /// What it holds, including what its sender is still working on. A larger message enters an
    /// empty link alone.
    pub capacity: Count,
    /// What it carries in one cycle.
    pub width: Rate,
    /// Cycles from the end of the sender's work to the message's arrival.
    pub latency_cycles: Within<1, 1_000_000>,
}

impl LinkConfig {
    /// A link that limits nothing but how far its sender runs ahead.
    pub(crate) fn immediate(capacity: Count) -> Self {
        Self { capacity, width: Rate::UNLIMITED, latency_cycles: Within::new(1) }
    }
}

/// What a link carries.
pub trait Load {
    /// The room that it takes, in quads or triangles.
    fn load(&self) -> u32;

    /// Its draw's index in the pass.
    fn draw(&self) -> usize;
}

impl<T: Load> Load for Box<T> {
    #[inline(always)]
    fn load(&self) -> u32 {
        T::load(self)
    }

    #[inline(always)]
    fn draw(&self) -> usize {
        T::draw(self)
    }
}

/// Names a message that holds its place in a link until it is released.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ticket(usize);

const NOT_RELEASED: Cycle = Cycle::MAX;

struct Entry<T> {
    arrival: Cycle,
    load: u32,
    message: T,
}

/// Messages in order. Neither a message nor the room that it leaves shows before the next cycle,
/// so the order in which the two ends tick does not matter.
pub struct Link<T> {
    config: LinkConfig,
    entries: VecDeque<Entry<T>>,
    wire: Throttle,
    /// Messages that have left, which is the ticket of the first entry.
    popped: usize,
    held: u32,
    /// The load that left in `freed_in`, which still counts as held during that cycle.
    freed: u32,
    freed_in: Cycle,
    sender: Alarm,
    receiver: Alarm,
    /// The load that the sender waits to send, and the first cycle in which it could.
    sender_waits: Option<(u32, Cycle)>,
    /// The first cycle in which a receiver that found the link empty could act.
    receiver_waits: Option<Cycle>,
}

impl<T: Load> Link<T> {
    /// An empty link.
    pub fn new(config: LinkConfig, sender: Alarm, receiver: Alarm) -> Self {
        Self {
            config,
            entries: VecDeque::new(),
            wire: Throttle::default(),
            popped: 0,
            held: 0,
            freed: 0,
            freed_in: 0,
            sender,
            receiver,
            sender_waits: None,
            receiver_waits: Some(0),
        }
    }

    fn fits(&self, held: u32, load: u32) -> bool {
        held == 0 || held + load <= self.config.capacity.get()
    }

    /// The first cycle from `earliest` in which `load` fits, if that is known yet. Otherwise the
    /// sender is woken when it does fit.
    #[inline(always)]
    pub fn room_at(&mut self, earliest: Cycle, load: u32) -> Option<Cycle> {
        if !self.fits(self.held, load) {
            self.sender_waits = Some((load, earliest));
            return None;
        }
        let just_freed = self.freed_in == earliest && !self.fits(self.held + self.freed, load);
        Some(earliest + Cycle::from(just_freed))
    }

    /// Whether `load` fits now. If not, the sender is woken when it does.
    #[inline(always)]
    pub fn has_room(&mut self, now: Cycle, load: u32) -> bool {
        self.room_at(now, load).is_some_and(|cycle| self.sender.has_reached(now, cycle))
    }

    /// Sends a message that the sender works on from `start` to `end`. The sender has checked for
    /// room.
    #[inline(always)]
    pub fn send(&mut self, start: Time, end: Time, message: T) {
        let load = message.load();
        let carried = self.wire.reserve(start, self.config.width.time_for(load));
        let arrival = carried.max(end).floor() + Cycle::from(self.config.latency_cycles.get());
        self.held += load;
        self.entries.push_back(Entry { arrival, load, message });
        if self.entries.len() == 1 {
            self.announce(arrival);
        }
    }

    /// Gives a message its place in the order before it is ready, as a reorder buffer does.
    #[inline(always)]
    pub fn hold(&mut self, message: T) -> Ticket {
        let (ticket, load) = (self.next_ticket(), message.load());
        self.held += load;
        self.entries.push_back(Entry { arrival: NOT_RELEASED, load, message });
        ticket
    }

    /// The ticket that the next held message will get.
    #[inline(always)]
    pub fn next_ticket(&self) -> Ticket {
        Ticket(self.popped + self.entries.len())
    }

    /// Sends a held message off at `ready`. It still waits for those before it.
    #[inline(always)]
    pub fn release(&mut self, ticket: Ticket, ready: Time) {
        let entry = &mut self.entries[ticket.0 - self.popped];
        let carried = ready + self.config.width.time_for(entry.load);
        let arrival = carried.floor() + Cycle::from(self.config.latency_cycles.get());
        entry.arrival = arrival;
        if ticket.0 == self.popped {
            self.announce(arrival);
        }
    }

    #[inline(always)]
    fn announce(&mut self, arrival: Cycle) {
        if let Some(earliest) = self.receiver_waits.take() {
            self.receiver.ring_at(arrival.max(earliest));
        }
    }

    /// The next message and its arrival, which may lie ahead. If there is none, the receiver is
    /// woken by the next, though not before `earliest`.
    #[inline(always)]
    pub fn head(&mut self, earliest: Cycle) -> Option<(Cycle, &T)> {
        let head = self.entries.front().filter(|entry| entry.arrival != NOT_RELEASED);
        if head.is_none() {
            self.receiver_waits = Some(earliest);
        }
        head.map(|entry| (entry.arrival, &entry.message))
    }

    /// Removes the next message, which has arrived, and returns it with its arrival.
    #[inline(always)]
    pub fn pop(&mut self, now: Cycle) -> (Cycle, T) {
        let entry = self.entries.pop_front().expect("the receiver has seen the head");
        self.popped += 1;
        self.held -= entry.load;
        self.freed = if self.freed_in == now { self.freed + entry.load } else { entry.load };
        self.freed_in = now;
        if let Some((load, earliest)) = self.sender_waits
            && self.fits(self.held, load)
        {
            self.sender_waits = None;
            self.sender.ring_at(earliest.max(now + 1));
        }
        (entry.arrival, entry.message)
    }

    /// Every message on its way, for work that the host does ahead of simulated time.
    pub fn messages_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.entries.iter_mut().map(|entry| &mut entry.message)
    }

    /// Whether the sender is waiting for room.
    pub fn is_full(&self) -> bool {
        self.sender_waits.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Agenda;

    impl Load for u32 {
        fn load(&self) -> u32 {
            *self
        }

        fn draw(&self) -> usize {
            0
        }
    }

    fn link(agenda: &Agenda) -> Link<u32> {
        let config = LinkConfig {
            capacity: Count::new(8),
            width: 2.0.try_into().unwrap(),
            latency_cycles: Within::new(3),
        };
        Link::new(config, agenda.alarm(0), agenda.alarm(1))
    }

    #[test]
    fn a_message_arrives_after_its_transfer_and_the_latency() {
        let agenda = Agenda::new(2);
        link(&agenda).send(Time::cycles(10), Time::cycles(11), 8);
        assert_eq!(agenda.next(), Some((10 + 4 + 3, 1)));
    }

    #[test]
    fn an_oversize_message_enters_alone_and_its_room_shows_a_cycle_late() {
        let agenda = Agenda::new(2);
        let mut link = link(&agenda);
        assert!(link.has_room(0, 20));
        link.send(Time::ZERO, Time::ZERO, 20);
        assert!(!link.has_room(0, 1));
        agenda.set(1, None);
        link.pop(13);
        assert_eq!(agenda.next(), Some((14, 0)));
        assert!(!link.has_room(13, 1));
        assert!(link.has_room(14, 1));
    }
}
