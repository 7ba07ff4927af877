//! Who wakes next.

use super::{Cycle, Time};
use crate::probe::Recorder;
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

/// How far ahead a wake-up is kept. A later one comes early, and its sleeper then asks again.
const HORIZON_CYCLES: usize = 512;

/// A bit for each sleeper in each cycle up to the horizon. The cycles' slots go round.
struct Wheel {
    /// The last cycle before the horizon.
    limit: Cell<Cycle>,
    /// A bit for each slot in which anyone is due.
    occupied: [Cell<u64>; HORIZON_CYCLES / 64],
    /// By slot: the first 64 sleepers, among whom are all stages.
    first: [Cell<u64>; HORIZON_CYCLES],
    /// The same for each further 64.
    further: Box<[[Cell<u64>; HORIZON_CYCLES]]>,
}

impl Wheel {
    #[inline(always)]
    fn now(&self) -> Cycle {
        self.limit.get() - (HORIZON_CYCLES as Cycle - 1)
    }

    #[inline(always)]
    fn wake(&self, words: &[Cell<u64>; HORIZON_CYCLES], bit: u64, cycle: Cycle) {
        debug_assert!(cycle > self.now() || cycle == 0, "a wake-up must lie ahead");
        let slot = slot(cycle.min(self.limit.get()));
        words[slot].update(|due| due | bit);
        self.occupied[slot / 64].update(|slots| slots | 1 << (slot % 64));
    }

    #[inline(always)]
    fn words(&self, group: usize) -> &[Cell<u64>; HORIZON_CYCLES] {
        if group == 0 { &self.first } else { &self.further[group - 1] }
    }
}

#[inline(always)]
fn slot(cycle: Cycle) -> usize {
    cycle as usize % HORIZON_CYCLES
}

/// The wake-ups of all sleepers. Those of one cycle come in the order of their numbers.
///
/// None is ever withdrawn, since a sleeper that wakes for nothing changes nothing.
#[derive(Clone)]
pub struct EventQueue {
    wheel: Rc<Wheel>,
    recorder: Option<Recorder>,
}

impl EventQueue {
    /// An agenda with nobody due.
    pub fn new(sleepers: usize) -> Self {
        let empty = || [const { Cell::new(0) }; _];
        let wheel = Wheel {
            limit: Cell::new(HORIZON_CYCLES as Cycle - 1),
            occupied: Default::default(),
            first: empty(),
            further: (1..sleepers.div_ceil(64)).map(|_| empty()).collect(),
        };
        Self { wheel: Rc::new(wheel), recorder: None }
    }

    /// Has the work of its sleepers recorded.
    pub fn recorded_by(self, recorder: Option<Recorder>) -> Self {
        Self { recorder, ..self }
    }

    pub fn recorder(&self) -> Option<Recorder> {
        self.recorder.clone()
    }

    /// The handle by which others wake a stage, whose number is below 64.
    pub fn waker(&self, sleeper: usize) -> Waker {
        Waker { agenda: self.clone(), bit: 1 << sleeper }
    }

    /// Whether nobody is due.
    pub fn is_empty(&self) -> bool {
        self.wheel.occupied.iter().all(|slots| slots.get() == 0)
    }

    /// Moves on to the next cycle in which anyone is due, and returns it.
    #[inline(always)]
    pub fn advance(&self) -> Option<Cycle> {
        let (wheel, mut now) = (&*self.wheel, self.wheel.now());
        loop {
            let ahead = wheel.occupied[slot(now) / 64].get() >> (now % 64);
            if ahead != 0 {
                now += Cycle::from(ahead.trailing_zeros());
                break;
            }
            now = (now + 1).next_multiple_of(64);
            if now > wheel.limit.get() {
                return None;
            }
        }
        wheel.occupied[slot(now) / 64].update(|slots| slots & !(1 << (now % 64)));
        wheel.limit.set(now + HORIZON_CYCLES as Cycle - 1);
        Some(now)
    }

    /// How many groups of 64 the sleepers make.
    #[inline(always)]
    pub fn groups(&self) -> usize {
        1 + self.wheel.further.len()
    }

    /// Takes the wake-ups of the present cycle for one group, as a bit for each of its sleepers.
    #[inline(always)]
    pub fn take_due(&self, now: Cycle, group: usize) -> u64 {
        self.wheel.words(group)[slot(now)].take()
    }

    /// Wakes a sleeper no later than `cycle`, which lies ahead.
    #[inline(always)]
    pub fn wake_by(&self, sleeper: usize, cycle: Cycle) {
        self.wheel.wake(self.wheel.words(sleeper / 64), 1 << (sleeper % 64), cycle);
    }
}

/// Wakes one stage.
#[derive(Clone)]
pub struct Waker {
    agenda: EventQueue,
    bit: u64,
}

impl Waker {
    /// Tells any recorder that the stage worked.
    #[inline(always)]
    pub fn note_work(&self, draw: usize, span: Range<Time>) {
        if let Some(recorder) = &self.agenda.recorder {
            recorder.busy(self.bit.trailing_zeros() as usize, draw, span);
        }
    }

    /// Wakes the stage at `cycle`, or before.
    #[inline(always)]
    pub fn wake_at(&self, cycle: Cycle) {
        let wheel = &*self.agenda.wheel;
        wheel.wake(&wheel.first, self.bit, cycle);
    }

    /// Whether `cycle` has come. If not, the stage wakes when it does.
    #[inline(always)]
    pub fn has_reached(&self, now: Cycle, cycle: Cycle) -> bool {
        if cycle > now {
            self.wake_at(cycle);
        }
        cycle <= now
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::work::screen::set_bits;

    impl EventQueue {
        /// The next cycle in which anyone is due, and who is.
        pub fn pop(&self) -> Option<(Cycle, Vec<usize>)> {
            let now = self.advance()?;
            let due = |group| set_bits(self.take_due(now, group)).map(move |bit| 64 * group + bit);
            Some((now, (0..self.groups()).flat_map(due).collect()))
        }
    }

    #[test]
    fn wakes_by_cycle_then_by_number() {
        let agenda = EventQueue::new(200);
        for (sleeper, cycle) in [(199, 7), (2, 7), (0, 9), (2, 7), (70, 500)] {
            agenda.wake_by(sleeper, cycle);
        }
        let order = std::iter::from_fn(|| agenda.pop());
        assert_eq!(order.collect::<Vec<_>>(), [(7, vec![2, 199]), (9, vec![0]), (500, vec![70])]);
    }

    #[test]
    fn a_sleeper_that_asks_again_reaches_a_cycle_past_the_horizon() {
        let agenda = EventQueue::new(1);
        let (waker, mut now) = (agenda.waker(0), 0);
        while !waker.has_reached(now, 5003) {
            now = agenda.pop().unwrap().0;
        }
        assert_eq!((now, agenda.pop()), (5003, None));
    }
}
