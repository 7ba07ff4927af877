//! A count that one stage raises and another waits on.

use super::{Cycle, Waker};

/// A rise shows from the next cycle, as on a link.
pub struct Signal {
    value: u32,
    /// The value during `raised_in`.
    earlier: u32,
    raised_in: Cycle,
    waiter: Waker,
    awaited: Option<u32>,
}

impl Signal {
    /// A count of 0 that can wake `waiter`.
    pub fn new(waiter: Waker) -> Self {
        Self { value: 0, earlier: 0, raised_in: 0, waiter, awaited: None }
    }

    /// The count as other stages see it.
    pub fn get(&self, now: Cycle) -> u32 {
        if now == self.raised_in { self.earlier } else { self.value }
    }

    /// Adds one.
    pub fn raise(&mut self, now: Cycle) {
        (self.earlier, self.raised_in) = (self.get(now), now);
        self.value += 1;
        if self.awaited.take_if(|awaited| *awaited <= self.value).is_some() {
            self.waiter.wake_at(now + 1);
        }
    }

    /// Whether the count has reached `target`. If not, the waiter is woken when it does.
    pub fn has_reached(&mut self, now: Cycle, target: u32) -> bool {
        let reached = self.get(now) >= target;
        if !reached && self.value >= target {
            self.waiter.wake_at(now + 1);
        } else if !reached {
            self.awaited = Some(target);
        }
        reached
    }
}
