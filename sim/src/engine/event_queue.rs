//! Who wakes next.

use super::{Cycle, Time, set_bits};
use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::rc::Rc;

/// How far ahead the timing wheel reaches. Later wake-ups wait in a heap.
const HORIZON_CYCLES: usize = 512;

/// For each slot of the wheel, a bit for each of 64 wakers.
type Group = [Cell<u64>; HORIZON_CYCLES];

/// Is told when each waker's hardware works.
pub trait BusyObserver {
    /// The hardware behind the waker of this number worked for a draw.
    fn busy(&self, waker: usize, draw: usize, span: Range<Time>);
}

struct Wheel {
    now: Cell<Cycle>,
    /// A bit for each slot in which anyone is due.
    occupied: [Cell<u64>; HORIZON_CYCLES / 64],
    /// By slot: a bit for each group with anyone due, by its number modulo 64.
    groups_due: Group,
    far: RefCell<BinaryHeap<Reverse<(Cycle, usize)>>>,
    /// The first cycle in `far`, or `Cycle::MAX`.
    next_far: Cell<Cycle>,
    /// The wakers that asked for a turn at the end of this cycle.
    turns: RefCell<Vec<usize>>,
    accounted_from: Cell<Time>,
    observer: Option<Rc<dyn BusyObserver>>,
}

#[inline(always)]
fn slot(cycle: Cycle) -> usize {
    cycle as usize % HORIZON_CYCLES
}

impl Wheel {
    #[inline(always)]
    fn wake(&self, group: &Group, number: usize, cycle: Cycle) {
        if cycle - self.now.get() >= HORIZON_CYCLES as Cycle {
            return self.wake_far(number, cycle);
        }
        let slot = slot(cycle);
        group[slot].update(|due| due | 1 << (number % 64));
        self.groups_due[slot].update(|groups| groups | 1 << (number / 64 % 64));
        self.occupied[slot / 64].update(|slots| slots | 1 << (slot % 64));
    }

    #[inline(never)]
    fn wake_far(&self, number: usize, cycle: Cycle) {
        self.far.borrow_mut().push(Reverse((cycle, number)));
        self.next_far.update(|next| next.min(cycle));
    }

    /// The first cycle on the wheel in which anyone is due, or `Cycle::MAX`.
    #[inline(always)]
    fn next_near(&self) -> Cycle {
        let mut cycle = self.now.get();
        while cycle < self.now.get() + HORIZON_CYCLES as Cycle {
            let ahead = self.occupied[slot(cycle) / 64].get() >> (cycle % 64);
            if ahead != 0 {
                return cycle + Cycle::from(ahead.trailing_zeros());
            }
            cycle = (cycle + 1).next_multiple_of(64);
        }
        Cycle::MAX
    }
}

/// All wake-ups. None is ever withdrawn, since a unit that wakes for nothing changes nothing.
pub struct EventQueue {
    wheel: Rc<Wheel>,
    groups: Vec<Rc<Group>>,
    wakers: usize,
}

impl EventQueue {
    pub fn new(observer: Option<Rc<dyn BusyObserver>>) -> Self {
        let wheel = Wheel {
            now: Cell::new(0),
            occupied: Default::default(),
            groups_due: [const { Cell::new(0) }; _],
            far: RefCell::default(),
            next_far: Cell::new(Cycle::MAX),
            turns: RefCell::default(),
            accounted_from: Cell::default(),
            observer,
        };
        Self { wheel: Rc::new(wheel), groups: Vec::new(), wakers: 0 }
    }

    /// A waker with the next number.
    pub fn add_waker(&mut self) -> Waker {
        let number = self.wakers;
        self.wakers += 1;
        if number / 64 == self.groups.len() {
            self.groups.push(Rc::new([const { Cell::new(0) }; _]));
        }
        Waker { wheel: self.wheel.clone(), group: self.groups[number / 64].clone(), number }
    }

    /// The last cycle that [`Self::advance`] returned.
    pub fn now(&self) -> Cycle {
        self.wheel.now.get()
    }

    /// Waits before this cycle are charged to nobody from now on.
    pub fn account_from(&self, cycle: Cycle) {
        self.wheel.accounted_from.set(Time::cycles(cycle));
    }

    /// Moves on to the next cycle in which anyone is due, and returns it.
    #[inline(always)]
    pub fn advance(&self) -> Option<Cycle> {
        let wheel = &*self.wheel;
        let now = wheel.next_near().min(wheel.next_far.get());
        if now == Cycle::MAX {
            return None;
        }
        wheel.now.set(now);
        if now == wheel.next_far.get() {
            self.take_far(now);
        }
        wheel.occupied[slot(now) / 64].update(|slots| slots & !(1 << (now % 64)));
        Some(now)
    }

    #[inline(never)]
    fn take_far(&self, now: Cycle) {
        let far = &mut *self.wheel.far.borrow_mut();
        while let Some(&Reverse((_, number))) = far.peek().filter(|next| next.0.0 == now) {
            far.pop();
            self.wheel.wake(&self.groups[number / 64], number, now);
        }
        self.wheel.next_far.set(far.peek().map_or(Cycle::MAX, |next| next.0.0));
    }

    /// Visits the number of each waker that is due now.
    #[inline(always)]
    pub fn take_due<E>(&self, mut visit: impl FnMut(usize) -> Result<(), E>) -> Result<(), E> {
        let slot = slot(self.now());
        for mut group in set_bits(self.wheel.groups_due[slot].take()) {
            while let Some(words) = self.groups.get(group) {
                for bit in set_bits(words[slot].take()) {
                    visit(64 * group + bit)?;
                }
                group += 64;
            }
        }
        Ok(())
    }

    /// The wakers that asked for a turn in this cycle, in the order of their numbers.
    #[inline(always)]
    pub fn take_turns(&self) -> Option<Vec<usize>> {
        if self.wheel.turns.borrow().is_empty() {
            return None;
        }
        let mut turns = self.wheel.turns.take();
        turns.sort_unstable();
        Some(turns)
    }

    /// Wakes everyone in the next cycle, unless nobody is due any more.
    pub fn wake_all(&self) {
        if self.wheel.next_near().min(self.wheel.next_far.get()) != Cycle::MAX {
            for number in 0..self.wakers {
                self.wheel.wake(&self.groups[number / 64], number, self.now() + 1);
            }
        }
    }
}

/// Wakes one unit, or one part of it.
#[derive(Clone)]
pub struct Waker {
    wheel: Rc<Wheel>,
    group: Rc<Group>,
    number: usize,
}

impl Waker {
    #[inline(always)]
    pub fn number(&self) -> usize {
        self.number
    }

    /// Tells any observer that the unit worked.
    #[inline(always)]
    pub fn note_work(&self, draw: usize, span: Range<Time>) {
        if let Some(observer) = &self.wheel.observer {
            observer.busy(self.number, draw, span);
        }
    }

    /// Waits before this moment are charged to nobody.
    #[inline(always)]
    pub fn accounted_from(&self) -> Time {
        self.wheel.accounted_from.get()
    }

    /// Wakes the unit at `cycle`, which lies ahead.
    #[inline(always)]
    pub fn wake_at(&self, cycle: Cycle) {
        debug_assert!(cycle > self.wheel.now.get(), "a wake-up must lie ahead");
        self.wheel.wake(&self.group, self.number, cycle);
    }

    /// Wakes the unit at `cycle`, or in the next if that has come.
    pub fn wake_from(&self, cycle: Cycle) {
        self.wake_at(cycle.max(self.wheel.now.get() + 1));
    }

    /// Whether `cycle` has come. If not, the unit wakes when it does.
    #[inline(always)]
    pub fn has_reached(&self, now: Cycle, cycle: Cycle) -> bool {
        if cycle > now {
            self.wake_at(cycle);
        }
        cycle <= now
    }

    /// Asks for [`Unit::take_turn`](super::Unit::take_turn) at the end of this cycle.
    pub fn ask_for_turn(&self) {
        self.wheel.turns.borrow_mut().push(self.number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl EventQueue {
        /// The next cycle in which anyone is due, and who is.
        pub fn pop(&self) -> Option<(Cycle, Vec<usize>)> {
            let (now, mut due) = (self.advance()?, Vec::new());
            _ = self.take_due(|number| {
                due.push(number);
                Ok::<_, ()>(())
            });
            Some((now, due))
        }
    }

    #[test]
    fn each_waker_comes_once_in_each_of_its_cycles_and_in_no_other() {
        let mut queue = EventQueue::new(None);
        let wakers: Vec<_> = (0..5000).map(|_| queue.add_waker()).collect();
        let wake_ups = [(199, 7), (2, 7), (0, 9), (2, 7), (4999, 500), (70, 900_001), (3, 900_001)];
        for (number, cycle) in wake_ups {
            wakers[number].wake_at(cycle);
        }
        let order: Vec<_> = std::iter::from_fn(|| queue.pop()).collect();
        assert_eq!(
            order,
            [(7, vec![2, 199]), (9, vec![0]), (500, vec![4999]), (900_001, vec![3, 70])]
        );
    }
}
