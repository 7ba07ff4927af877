//! Times work in this process.

use crate::Result;
use cpu_time::ProcessTime;
use std::time::Instant;

/// What some work took, in seconds.
#[derive(Clone, Copy)]
pub struct Seconds {
    /// Over all threads, in user and kernel code.
    pub cpu: f64,
    pub wall: f64,
}

/// Does some work once.
pub fn time<T>(work: impl FnOnce() -> T) -> (Seconds, T) {
    let (cpu, wall) = (ProcessTime::now(), Instant::now());
    let done = work();
    (Seconds { cpu: cpu.elapsed().as_secs_f64(), wall: wall.elapsed().as_secs_f64() }, done)
}

/// The least of what `measure` returns in some tries.
pub fn best_of(tries: u32, mut measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    (0..tries).try_fold(f64::INFINITY, |best, _| Ok(best.min(measure()?)))
}

/// The least CPU time that some work takes in some tries.
pub fn least_cpu<T, E: std::error::Error + 'static>(
    tries: u32,
    work: impl Fn() -> std::result::Result<T, E>,
) -> Result<f64> {
    best_of(tries, || {
        let (seconds, done) = time(&work);
        Ok(done.map(|_| seconds.cpu)?)
    })
}

/// How much sooner two threads finish than one, at the best of three tries each. `work` is given
/// the count, and returns its results, which must be the same every time.
pub fn speed_up<T: PartialEq>(work: impl Fn(usize) -> Result<T>) -> Result<f64> {
    let (mut best, mut results) = ([f64::INFINITY; 2], Vec::new());
    for threads in [1, 2].repeat(3) {
        let (seconds, done) = time(|| work(threads));
        best[threads - 1] = best[threads - 1].min(seconds.wall);
        results.push(done?);
    }
    if results.iter().any(|result| *result != results[0]) {
        return Err("the results depend on the number of threads".into());
    }
    Ok(best[0] / best[1])
}
