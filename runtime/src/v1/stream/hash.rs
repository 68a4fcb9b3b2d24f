//! A quick hash of words. Its keys are random, so that no sender can choose values that collide.

use std::hash::{BuildHasher, RandomState};

#[derive(Clone, Copy)]
pub struct Seeded {
    state: u64,
    key: u64,
}

impl Default for Seeded {
    fn default() -> Self {
        let random = RandomState::new();
        Self { state: random.hash_one(0), key: random.hash_one(1) | 1 }
    }
}

impl Seeded {
    #[inline(always)]
    pub fn of(self, words: &[u64]) -> u64 {
        let state = words.iter().fold(self.state, |state, word| fold(state ^ word, self.key));
        fold(state, crate::__v1::table::GOLDEN)
    }
}

#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}
