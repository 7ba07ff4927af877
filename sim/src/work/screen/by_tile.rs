//! What a partition keeps for each of its tiles.

/// Values by tile slot. A partition numbers its tiles as it meets them, so all partitions together
/// keep no more than one would.
pub struct ByTile<T> {
    values: Vec<T>,
    /// What a tile starts with.
    initial: T,
}

impl<T: Clone + Default> Default for ByTile<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Clone> ByTile<T> {
    pub fn new(initial: T) -> Self {
        Self { values: Vec::new(), initial }
    }

    /// Forgets every tile.
    pub fn clear(&mut self) {
        self.values.clear();
    }

    #[inline(always)]
    pub fn at(&mut self, slot: u32) -> &mut T {
        if slot as usize >= self.values.len() {
            self.grow(slot);
        }
        &mut self.values[slot as usize]
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, slot: u32) {
        self.values.resize((slot as usize + 1).next_multiple_of(16), self.initial.clone());
    }
}
