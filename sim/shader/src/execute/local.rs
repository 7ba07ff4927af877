//! Private memory, for arrays that are indexed at run time.

use crate::VECTOR_LANES;
use crate::vector::{Mask, SetBits, Stored, Words, common_value};
use fearless_simd::prelude::*;

/// For each vector of the batch, each word of its lanes' memory.
#[derive(Debug, Default)]
pub(super) struct Locals {
    memory: Vec<Stored>,
    words: usize,
}

impl Locals {
    pub fn reset(&mut self, words: usize, lanes: usize) {
        self.words = words;
        self.memory.clear();
        self.memory.resize(words * lanes.div_ceil(VECTOR_LANES), Stored::default());
    }

    #[inline(always)]
    pub fn of_vector(&mut self, vector: usize) -> &mut [Stored] {
        &mut self.memory[vector * self.words..][..self.words]
    }

    #[inline(always)]
    pub fn load<S: Simd>(&mut self, index: Words<S>, vector: usize, lanes: u16) -> Words<S> {
        let memory = self.of_vector(vector);
        if let Some(word) = common_value(index, lanes).and_then(|index| memory.get(index as usize))
        {
            return word.load(index.simd);
        }
        let mut value = Stored::default();
        for lane in SetBits::of(lanes) {
            value.0[lane] = memory.get(index[lane] as usize).map_or(0, |word| word.0[lane]);
        }
        value.load(index.simd)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, index: Words<S>, value: Words<S>, vector: usize, lanes: u16) {
        let (simd, memory) = (index.simd, self.of_vector(vector));
        if let Some(index) = common_value(index, lanes) {
            if let Some(word) = memory.get_mut(index as usize) {
                let mask = Mask::from_bitmask(simd, lanes.into());
                word.store(mask.select(value, word.load(simd)));
            }
            return;
        }
        for lane in SetBits::of(lanes) {
            if let Some(word) = memory.get_mut(index[lane] as usize) {
                word.0[lane] = value[lane];
            }
        }
    }
}
