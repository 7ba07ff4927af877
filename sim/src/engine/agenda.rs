//! Who wakes next.

use super::{Cycle, Time};
use crate::probe::Recorder;
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

const SLEEPER_BITS: u32 = 16;
const NEVER: u64 = u64::MAX;

/// One wake-up for each sleeper. Those of one cycle come in the order of their numbers.
///
/// It is a tournament tree of `cycle << 16 | sleeper`, which updates without a branch to mispredict.
#[derive(Clone)]
pub struct Agenda {
    nodes: Rc<[Cell<u64>]>,
    recorder: Option<Recorder>,
}

impl Agenda {
    /// An agenda with nobody due.
    pub fn new(sleepers: usize) -> Self {
        assert!(sleepers <= 1 << SLEEPER_BITS);
        let nodes = (0..2 * sleepers.next_power_of_two()).map(|_| Cell::new(NEVER)).collect();
        Self { nodes, recorder: None }
    }

    /// Has the work of its sleepers recorded.
    pub fn recorded_by(self, recorder: Option<Recorder>) -> Self {
        Self { recorder, ..self }
    }

    pub fn recorder(&self) -> Option<Recorder> {
        self.recorder.clone()
    }

    /// The handle by which others wake a sleeper.
    pub fn alarm(&self, sleeper: usize) -> Alarm {
        Alarm { agenda: self.clone(), sleeper }
    }

    /// The earliest wake-up, as its cycle and sleeper.
    #[inline]
    pub fn next(&self) -> Option<(Cycle, usize)> {
        let key = self.nodes[1].get();
        (key != NEVER).then_some((key >> SLEEPER_BITS, usize::from(key as u16)))
    }

    /// Replaces a sleeper's wake-up.
    #[inline]
    pub fn set(&self, sleeper: usize, cycle: Option<Cycle>) {
        let mut key = cycle.map_or(NEVER, |cycle| cycle << SLEEPER_BITS | sleeper as u64);
        let mut node = self.nodes.len() / 2 + sleeper;
        self.nodes[node].set(key);
        while node > 1 {
            key = key.min(self.nodes[node ^ 1].get());
            node /= 2;
            self.nodes[node].set(key);
        }
    }

    /// Wakes a sleeper at `cycle`, unless it is due earlier.
    #[inline]
    pub fn wake_by(&self, sleeper: usize, cycle: Cycle) {
        let key = cycle << SLEEPER_BITS | sleeper as u64;
        let mut node = self.nodes.len() / 2 + sleeper;
        while node > 0 {
            self.nodes[node].set(key.min(self.nodes[node].get()));
            node /= 2;
        }
    }
}

/// Wakes one stage.
#[derive(Clone)]
pub struct Alarm {
    agenda: Agenda,
    sleeper: usize,
}

impl Alarm {
    /// Tells any recorder that the stage worked.
    #[inline(always)]
    pub fn note_work(&self, draw: usize, span: Range<Time>) {
        if let Some(recorder) = &self.agenda.recorder {
            recorder.busy(self.sleeper, draw, span);
        }
    }

    /// Wakes the stage at `cycle`, unless it is due earlier.
    #[inline]
    pub fn ring_at(&self, cycle: Cycle) {
        self.agenda.wake_by(self.sleeper, cycle);
    }

    /// Whether `cycle` has come. If not, the stage wakes when it does.
    #[inline]
    pub fn has_reached(&self, now: Cycle, cycle: Cycle) -> bool {
        if cycle > now {
            self.ring_at(cycle);
        }
        cycle <= now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wakes_by_cycle_then_by_number() {
        let agenda = Agenda::new(5);
        agenda.wake_by(4, 7);
        agenda.wake_by(2, 7);
        agenda.wake_by(0, 9);
        agenda.wake_by(2, 8);
        let order = std::iter::from_fn(|| agenda.next().inspect(|&(_, who)| agenda.set(who, None)));
        assert_eq!(order.collect::<Vec<_>>(), [(7, 2), (7, 4), (9, 0)]);
    }
}
