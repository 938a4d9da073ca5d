//! A cache that forgets what was used longest ago.

use std::collections::HashMap;
use std::hash::Hash;

/// At most `ROOM` values, each with the time of its last use.
pub(super) struct Recent<K, V, const ROOM: usize> {
    entries: HashMap<K, (V, u64)>,
    clock: u64,
}

impl<K, V, const ROOM: usize> Default for Recent<K, V, ROOM> {
    fn default() -> Self {
        Recent { entries: HashMap::new(), clock: 0 }
    }
}

impl<K: Hash + Eq, V, const ROOM: usize> Recent<K, V, ROOM> {
    pub fn get(&mut self, key: &K) -> Option<&V> {
        self.clock += 1;
        let (value, used) = self.entries.get_mut(key)?;
        *used = self.clock;
        Some(value)
    }

    pub fn insert(&mut self, key: K, value: V) -> &V {
        if self.entries.len() >= ROOM {
            let oldest = self.entries.values().map(|&(_, used)| used).min();
            self.entries.retain(|_, (_, used)| Some(*used) != oldest);
        }
        self.clock += 1;
        &self.entries.entry(key).insert_entry((value, self.clock)).into_mut().0
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_cache_drops_what_was_used_longest_ago() {
        let mut cache = Recent::<_, _, 2>::default();
        cache.insert('a', 1);
        cache.insert('b', 2);
        cache.get(&'a');
        cache.insert('c', 3);
        assert_eq!(['a', 'b', 'c'].map(|key| cache.get(&key).copied()), [Some(1), None, Some(3)]);
    }
}
