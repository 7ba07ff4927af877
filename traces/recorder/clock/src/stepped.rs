//! The program's time, in nanoseconds on the scale of the real monotonic clock.

use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// Each read takes this long, so that no interval is zero and a busy wait ends.
const READ_NANOS: i64 = 100;
/// A longer gap between two reads counts as a sleep.
const SLEEP_NANOS: i64 = 500_000;
/// A program is waiting for its clock once it has slept this often, for this long in all, and has
/// used less than this share of one processor meanwhile.
const WAIT_SLEEPS: u32 = 4;
const WAIT_NANOS: i64 = 100_000_000;
const WAIT_CPU_PERCENT: i64 = 5;

pub struct Clock {
    step: i64,
    /// It takes no lock to read, since a signal handler may do so.
    now: AtomicI64,
    frame_start: AtomicI64,
    window: Mutex<Window>,
}

/// A stretch of one frame, watched for whether the program is waiting.
#[derive(Clone, Copy)]
struct Window {
    start: i64,
    cpu_at_start: i64,
    last_read: i64,
    sleeps: u32,
}

impl Window {
    fn new(real: i64, cpu: i64) -> Self {
        Self { start: real, cpu_at_start: cpu, last_read: real, sleeps: 0 }
    }
}

impl Clock {
    pub fn new(step: i64, real: i64, cpu: i64) -> Self {
        let window = Mutex::new(Window::new(real, cpu));
        Self { step, now: real.into(), frame_start: real.into(), window }
    }

    /// The time, with no effect on it.
    pub fn peek(&self) -> i64 {
        self.now.load(Relaxed)
    }

    /// `cpu` gives the processor time that the program has used.
    pub fn read(&self, real: i64, cpu: impl FnOnce() -> i64) -> i64 {
        if let Ok(mut window) = self.window.try_lock() {
            window.sleeps += u32::from(real - window.last_read > SLEEP_NANOS);
            window.last_read = real;
            let length = real - window.start;
            if window.sleeps >= WAIT_SLEEPS && length >= WAIT_NANOS {
                let cpu = cpu();
                if (cpu - window.cpu_at_start) * 100 < length * WAIT_CPU_PERCENT {
                    self.release(length);
                }
                *window = Window::new(real, cpu);
            }
        }
        self.now.fetch_add(READ_NANOS, Relaxed) + READ_NANOS
    }

    /// A frame limiter needs only the next frame's time. A longer wait passes in real time.
    fn release(&self, waited: i64) {
        let next_frame = self.frame_start.load(Relaxed) + self.step;
        if self.now.fetch_max(next_frame, Relaxed) >= next_frame {
            self.now.fetch_add(waited, Relaxed);
        }
    }

    /// Moves on to the next frame, and tells whether this one took more than its step.
    pub fn end_frame(&self, real: i64, cpu: i64) -> bool {
        if let Ok(mut window) = self.window.try_lock() {
            *window = Window::new(real, cpu);
        }
        let due = self.frame_start.load(Relaxed) + self.step;
        let start = self.now.fetch_max(due, Relaxed).max(due);
        self.frame_start.store(start, Relaxed);
        start - due > self.step / 100
    }
}
