//! Look-up tables for joins that give at most one row.

use std::fmt::Debug;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Setup;

/// Builds a hash map, and refuses a key that would make a join give two rows.
pub fn unique<K: Copy + Debug + Eq + Hash, V>(entries: Vec<(K, V)>) -> Setup<FxHashMap<K, V>> {
    let mut map = FxHashMap::default();
    // Spare room keeps probe sequences short, above all for misses.
    map.reserve(2 * entries.len());
    for (key, value) in entries {
        if map.insert(key, value).is_some() {
            return Err(format!("duplicate key {key:?}").into());
        }
    }
    Ok(map)
}

/// A map whose integer keys lie close together.
pub struct Dense<V> {
    first: i64,
    slots: Vec<Option<V>>,
}

impl<V> Dense<V> {
    const MAX_SPAN: u64 = 1 << 16;

    pub fn new(entries: Vec<(i64, V)>) -> Setup<Self> {
        let first = entries.iter().map(|&(key, _)| key).min().unwrap_or(0);
        let mut slots = Vec::new();
        for (key, value) in entries {
            if key.abs_diff(first) >= Self::MAX_SPAN {
                return Err(format!("keys {first} and {key} are too far apart").into());
            }
            let index = key.abs_diff(first) as usize;
            slots.resize_with(slots.len().max(index + 1), || None);
            if slots[index].replace(value).is_some() {
                return Err(format!("duplicate key {key}").into());
            }
        }
        Ok(Self { first, slots })
    }

    #[inline]
    pub fn get(&self, key: impl Into<i64>) -> Option<&V> {
        let index = usize::try_from(key.into().wrapping_sub(self.first) as u64).ok()?;
        self.slots.get(index)?.as_ref()
    }
}
