//! Walks over the set bits of a tile's masks: by word, by aligned group, and by run of quads.

use crate::engine::set_bits;
use fragsim_shader::LaneMask;

/// Aligned groups of bits in a word, with what [`Self::occupied`] needs worked out.
#[derive(Clone, Copy, Debug)]
pub struct Groups {
    /// The highest bit of each group.
    ends: u64,
    /// The bits of the first group.
    first: u64,
    size: u32,
}

impl Groups {
    /// `size` is a power of two up to 64.
    #[inline(always)]
    pub fn of(size: u32) -> Self {
        const ENDS: [u64; 7] = [
            u64::MAX,
            0xaaaa_aaaa_aaaa_aaaa,
            0x8888_8888_8888_8888,
            0x8080_8080_8080_8080,
            0x8000_8000_8000_8000,
            0x8000_0000_8000_0000,
            0x8000_0000_0000_0000,
        ];
        Self { ends: ENDS[size.trailing_zeros() as usize], first: u64::MAX >> (64 - size), size }
    }

    /// The lowest bit of each group that has any.
    #[inline(always)]
    pub fn occupied(self, bits: u64) -> u64 {
        // Any lower bit of a group carries into its highest.
        ((((bits & !self.ends) + !self.ends) | bits) & self.ends) >> (self.size - 1)
    }

    /// All bits of the group that starts at `bit`.
    #[inline(always)]
    pub fn bits_from(self, bit: usize) -> u64 {
        self.first << bit
    }

    /// The number of a bit's group, counted through any number of words.
    #[inline(always)]
    pub fn number_of(self, bit: usize) -> usize {
        bit >> self.size.trailing_zeros()
    }
}

/// The 16 bits of a mask from `first_lane` on.
#[inline(always)]
pub fn bits_at(mask: &LaneMask, first_lane: usize) -> u16 {
    word_at(mask, first_lane) as u16
}

/// Of aligned groups of `size` bits, a power of two, keeps the lowest bit of each that has any.
#[inline(always)]
pub fn occupied_groups(bits: u64, size: u32) -> u64 {
    Groups::of(size).occupied(bits)
}

/// Each word of a tile's masks that holds any of `quads`, with all lanes of those quads.
#[inline(always)]
pub fn words_of(quads: u64) -> impl Iterator<Item = (usize, u64)> {
    set_bits(occupied_groups(quads, 16)).map(
        #[inline(always)]
        move |first| (first / 16 % 4, lanes_of_word((quads >> first) as u16)),
    )
}

/// All lanes of some of a word's 16 quads.
#[inline(always)]
pub fn lanes_of_word(quads: u16) -> u64 {
    static LANES: [u32; 256] = {
        let (mut lanes, mut at) = ([0; _], 0);
        while at < 8 * 256 {
            lanes[at / 8] |= (((at / 8) >> (at % 8) & 1) as u32 * 0xf) << (4 * (at % 8));
            at += 1;
        }
        lanes
    };
    let [low, high] = quads.to_le_bytes();
    u64::from(LANES[usize::from(low)]) | u64::from(LANES[usize::from(high)]) << 32
}

/// Quads that follow each other within one word of a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// In the tile.
    pub first_lane: usize,
    pub lanes: usize,
    /// The lanes of the runs before it.
    pub lanes_before: usize,
}

impl Run {
    /// The quads in a host vector.
    pub const VECTOR: u32 = 4;
    /// The quads in a word.
    pub const WORD: u32 = 16;

    /// The word of the tile that holds it.
    #[inline(always)]
    pub fn word(self) -> usize {
        self.first_lane / 64 % 4
    }

    /// A bit for each of its quads in the tile.
    pub fn quads(self) -> u64 {
        ((1 << (self.lanes / 4)) - 1) << (self.first_lane / 4)
    }

    /// A bit for each of its lanes, from bit 0.
    #[inline(always)]
    pub fn all(self) -> u64 {
        u64::MAX >> (64 - self.lanes)
    }

    /// Its lanes of a tile's mask, from bit 0.
    #[inline(always)]
    pub fn bits(self, mask: &LaneMask) -> u64 {
        mask.0[self.word()] >> (self.first_lane % 64) & self.all()
    }

    /// Moves such bits back to their place in the word.
    #[inline(always)]
    pub fn in_word(self, bits: u64) -> u64 {
        (bits & self.all()) << (self.first_lane % 64)
    }

    /// Takes such bits from a tile's mask.
    #[inline(always)]
    pub fn remove(self, mask: &mut LaneMask, bits: u64) {
        mask.0[self.word()] &= !self.in_word(bits);
    }
}

/// Some quads of a tile, in runs of at most `longest`.
#[inline(always)]
pub fn runs(mut quads: u64, longest: u32) -> impl Iterator<Item = Run> {
    let mut lanes_done = 0;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            if quads == 0 {
                return None;
            }
            let first = quads.trailing_zeros();
            let count = (quads >> first).trailing_ones().min(longest).min(16 - first % 16);
            quads &= !(((1 << count) - 1) << first);
            let (lanes, lanes_before) = (4 * count as usize, lanes_done);
            lanes_done += lanes;
            Some(Run { first_lane: 4 * first as usize, lanes, lanes_before })
        },
    )
}

/// The 64 bits of a mask from `first_lane` on.
#[inline(always)]
pub fn word_at(mask: &LaneMask, first_lane: usize) -> u64 {
    let (word, shift) = (first_lane / 64, first_lane % 64);
    let next = mask.0.get(word + 1).copied().unwrap_or(0);
    ((u128::from(next) << 64 | u128::from(mask.0[word])) >> shift) as u64
}

/// Sets more of the 64 bits of a mask from `first_lane` on.
#[inline(always)]
pub fn add_word_at(mask: &mut LaneMask, first_lane: usize, bits: u64) {
    let (word, wide) = (first_lane / 64, u128::from(bits) << (first_lane % 64));
    mask.0[word] |= wide as u64;
    if let Some(next) = mask.0.get_mut(word + 1) {
        *next |= (wide >> 64) as u64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_and_words_hold_each_quad_once_and_in_order() {
        for step in 0..200u64 {
            let random = step.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let quads = random | random.rotate_left(step as u32) | random << 1;
            let lanes: Vec<_> = (0..256).filter(|lane| quads >> (lane / 4) & 1 == 1).collect();
            for longest in [Run::VECTOR, Run::WORD] {
                let mut found = Vec::new();
                for run in runs(quads, longest) {
                    assert_eq!(run.lanes_before, found.len());
                    assert!(
                        run.lanes <= 4 * longest as usize && run.first_lane % 64 + run.lanes <= 64
                    );
                    found.extend(run.first_lane..run.first_lane + run.lanes);
                }
                assert_eq!(found, lanes);
            }
            let by_word = words_of(quads)
                .flat_map(|(word, bits)| set_bits(bits).map(move |bit| 64 * word + bit));
            assert_eq!(by_word.collect::<Vec<_>>(), lanes);
        }
    }
}
