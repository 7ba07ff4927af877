//! The order in which submitted batches run.
//!
//! It is the order of submission, except that a batch may wait for a value of a timeline semaphore
//! that nothing has promised yet. It then holds up its queue, and the host must not wait for it.

use ash::vk;
use std::collections::HashMap;

/// A value of a semaphore. That of a binary one means nothing.
pub type Point = (vk::Semaphore, u64);

#[derive(Default)]
pub struct Ordering {
    pub queue: vk::Queue,
    pub waits: Vec<Point>,
    pub signals: Vec<Point>,
}

pub struct Schedule<Batch> {
    /// The value that each timeline semaphore will reach with no more help from the program.
    pub timelines: HashMap<vk::Semaphore, u64>,
    held: Vec<(Ordering, Batch)>,
}

impl<Batch> Default for Schedule<Batch> {
    fn default() -> Self {
        Self { timelines: HashMap::new(), held: Vec::new() }
    }
}

impl<Batch> Schedule<Batch> {
    pub fn promise(&mut self, (semaphore, value): Point) {
        self.timelines.entry(semaphore).and_modify(|promised| *promised = value.max(*promised));
    }

    fn is_promised(&self, &(semaphore, value): &Point) -> bool {
        self.timelines.get(&semaphore).is_none_or(|&promised| promised >= value)
    }

    /// The timeline semaphores that hold up this batch or an earlier one.
    pub fn awaited(&self, next: &Ordering) -> Vec<vk::Semaphore> {
        let waits = self.held.iter().flat_map(|(held, _)| &held.waits).chain(&next.waits);
        waits.filter(|wait| !self.is_promised(wait)).map(|wait| wait.0).collect()
    }

    /// Whether a batch submitted now would be held up.
    pub fn would_hold(&self, next: &Ordering) -> bool {
        self.holds(next, &self.held)
    }

    fn holds(&self, batch: &Ordering, earlier: &[(Ordering, Batch)]) -> bool {
        earlier.iter().any(|(held, _)| held.queue == batch.queue)
            || !batch.waits.iter().all(|wait| self.is_promised(wait))
    }

    pub fn submit(&mut self, ordering: Ordering, batch: Batch) {
        self.held.push((ordering, batch));
    }

    pub fn held(&self) -> impl Iterator<Item = &Batch> {
        self.held.iter().map(|(_, batch)| batch)
    }

    /// The next batch that is sure to run.
    pub fn release(&mut self) -> Option<Batch> {
        let next = (0..self.held.len()).find(|&at| !self.holds(&self.held[at].0, &self.held[..at]));
        let (ordering, batch) = self.held.remove(next?);
        ordering.signals.into_iter().for_each(|signal| self.promise(signal));
        Some(batch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ash::vk::Handle;

    #[test]
    fn a_wait_before_its_signal_holds_up_its_own_queue_alone() {
        let timeline = vk::Semaphore::from_raw(1);
        let on = |queue, waits: &[u64], signals: &[u64]| Ordering {
            queue: vk::Queue::from_raw(queue),
            waits: waits.iter().map(|&value| (timeline, value)).collect(),
            signals: signals.iter().map(|&value| (timeline, value)).collect(),
        };
        let mut schedule = Schedule::default();
        schedule.timelines.insert(timeline, 0);
        let mut submit = |ordering, name| {
            schedule.submit(ordering, name);
            std::iter::from_fn(|| schedule.release()).collect::<String>()
        };
        assert_eq!(submit(on(1, &[2], &[]), 'a'), "");
        assert_eq!(submit(on(1, &[], &[]), 'b'), "");
        assert_eq!(submit(on(2, &[], &[1]), 'c'), "c");
        assert_eq!(submit(on(2, &[1], &[2]), 'd'), "dab");
    }
}
