//! Points and spans of simulated time.

use std::ops::{Add, AddAssign, Mul, Sub};

/// A whole cycle of the core clock, counted from when the graph was built. Units act on whole cycles.
pub type Cycle = u64;

/// Time in fixed point, so that a rate need not divide the clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(u64);

impl Time {
    /// No time.
    pub const ZERO: Self = Self(0);
    /// Later than any other.
    pub const NEVER: Self = Self(u64::MAX);
    const STEPS_PER_CYCLE: u64 = 1 << 16;

    /// The start of a cycle, or that many cycles.
    pub const fn cycles(cycles: Cycle) -> Self {
        Self(cycles * Self::STEPS_PER_CYCLE)
    }

    /// A span that may hold a fraction of a cycle.
    pub fn from_cycles(cycles: f64) -> Self {
        // Through i64, which the host converts in one instruction.
        Self((cycles * Self::STEPS_PER_CYCLE as f64 + 0.5) as i64 as u64)
    }

    /// The shortest span that is no less than `cycles`.
    pub fn at_least(cycles: f64) -> Self {
        Self((cycles * Self::STEPS_PER_CYCLE as f64).ceil() as u64)
    }

    /// The span in cycles.
    pub fn as_cycles(self) -> f64 {
        self.0 as f64 / Self::STEPS_PER_CYCLE as f64
    }

    /// The span times a factor.
    pub fn scaled(self, factor: f64) -> Self {
        Self::from_cycles(self.as_cycles() * factor)
    }

    /// The cycle in which this moment lies.
    pub fn floor(self) -> Cycle {
        self.0 / Self::STEPS_PER_CYCLE
    }

    /// The first cycle that starts at or after this moment.
    pub fn ceil(self) -> Cycle {
        self.0.div_ceil(Self::STEPS_PER_CYCLE)
    }
}

impl Add for Time {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl AddAssign for Time {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl std::iter::Sum for Time {
    fn sum<Spans: Iterator<Item = Self>>(spans: Spans) -> Self {
        spans.fold(Self::ZERO, Add::add)
    }
}

/// How much later one moment is than another; zero if it is not later.
impl Sub for Time {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul<u32> for Time {
    type Output = Self;

    fn mul(self, count: u32) -> Self {
        Self(self.0 * u64::from(count))
    }
}

/// A span with far finer steps than [`Time`], so that a large multiple of it rounds only once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval(u64);

impl Interval {
    /// No time.
    pub const ZERO: Self = Self(0);
    const EXTRA_BITS: u32 = 38;

    /// A span of up to 1,000 cycles.
    pub fn from_cycles(cycles: f64) -> Self {
        Self((cycles * (Time::STEPS_PER_CYCLE << Self::EXTRA_BITS) as f64).round() as u64)
    }

    /// That many intervals, to the nearest step.
    #[inline(always)]
    pub fn times(self, count: u32) -> Time {
        let exact = u128::from(self.0) * u128::from(count);
        Time(((exact + (1 << (Self::EXTRA_BITS - 1))) >> Self::EXTRA_BITS) as u64)
    }
}

/// A resource that serves requests one after another.
#[derive(Clone, Copy, Debug, Default)]
pub struct Throttle {
    free_at: Time,
}

impl Throttle {
    /// Queues a request that arrives at `from`, and returns when it ends.
    pub fn reserve(&mut self, from: Time, duration: Time) -> Time {
        self.free_at = self.free_at.max(from) + duration;
        self.free_at
    }

    /// When the last request ends.
    pub fn free_at(&self) -> Time {
        self.free_at
    }
}
