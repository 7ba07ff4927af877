//! Seeded random numbers.
#![allow(dead_code, reason = "each test program uses a part")]

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub struct Random(TestRng);

impl Random {
    pub fn new(seed: u32) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(8)))
    }

    pub fn bits(&mut self) -> u32 {
        self.0.next_u32()
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        self.bits() % limit
    }

    pub fn index(&mut self, length: usize) -> usize {
        self.bits() as usize % length
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * ((self.bits() >> 8) as f32 / (1 << 24) as f32)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.index(choices.len())]
    }
}
