//! Independent jobs on several threads, with results that do not depend on how many.

use crate::{Error, Result};
use std::num::NonZeroUsize;
use std::thread;

/// As much as a main thread usually has, since shader compilers recurse.
const STACK_BYTES: usize = 8 << 20;

/// How many threads the machine runs at once.
pub fn all_cores() -> NonZeroUsize {
    thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// The result for each item, in order, or the error of the earliest item that fails.
pub(crate) fn map<Item: Sync, Done: Send>(
    items: &[Item],
    threads: NonZeroUsize,
    work: impl Fn(&Item) -> Result<Done> + Sync,
) -> Result<Vec<Done>> {
    let (submit, jobs) = crossbeam_channel::unbounded();
    let (finish, results) = crossbeam_channel::unbounded();
    items.iter().enumerate().for_each(|job| _ = submit.send(job));
    let worker = || {
        for (index, item) in jobs.try_iter() {
            let result = work(item);
            // Jobs start in order, so those still waiting cannot hold an earlier error.
            if result.is_err() {
                jobs.try_iter().for_each(drop);
            }
            _ = finish.send((index, result));
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads.get().min(items.len()) {
            let spawned =
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
            spawned.map_err(|error| Error::at("cannot start a thread", error))?;
        }
        worker();
        Ok::<_, Error>(())
    })?;
    let mut results: Vec<_> = results.try_iter().collect();
    results.sort_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_and_errors_keep_the_order_of_the_items() {
        let items: Vec<u32> = (0..200).collect();
        for threads in [1, 2, 7].map(|count| NonZeroUsize::new(count).unwrap()) {
            let yielding = |&item: &u32| {
                thread::yield_now();
                Ok(item)
            };
            assert_eq!(map(&items, threads, yielding), Ok(items.clone()));
            let failing =
                |item: &u32| if *item < 50 { yielding(item) } else { Err(Error::new(item)) };
            assert_eq!(map(&items, threads, failing), Err(Error::new(50)));
        }
    }
}
