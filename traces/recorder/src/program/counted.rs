//! Objects whose handles need not be unique.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;

/// A driver may give equal objects one handle, which lives until it has been destroyed as often as
/// it was created.
pub struct Counted<Handle, Object>(HashMap<Handle, (Object, usize)>);

impl<Handle, Object> Default for Counted<Handle, Object> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<Handle: Copy + Eq + Hash, Object> Counted<Handle, Object> {
    pub fn get(&self, handle: &Handle) -> Option<&Object> {
        self.0.get(handle).map(|(object, _)| object)
    }

    pub fn insert(&mut self, handle: Handle, object: Object) {
        let count = self.0.get(&handle).map_or(0, |&(_, count)| count);
        self.0.insert(handle, (object, count + 1));
    }

    pub fn remove(&mut self, handle: &Handle) {
        match self.0.entry(*handle) {
            Entry::Occupied(mut shared) if shared.get().1 > 1 => shared.get_mut().1 -= 1,
            Entry::Occupied(last) => _ = last.remove(),
            Entry::Vacant(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_handle_outlives_all_but_its_last_destruction() {
        let mut samplers = Counted::default();
        samplers.insert(7, "linear");
        samplers.insert(7, "linear");
        samplers.remove(&7);
        assert_eq!(samplers.get(&7), Some(&"linear"));
        samplers.remove(&7);
        assert_eq!(samplers.get(&7), None);
    }
}
