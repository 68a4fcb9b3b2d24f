//! A quick hash of words. Its keys are random, so that no sender can choose values that collide.

use std::hash::{BuildHasher, Hasher, RandomState};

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
    #[inline]
    pub fn of(mut self, words: &[u64]) -> u64 {
        words.iter().for_each(|&word| self.write_u64(word));
        self.finish()
    }
}

#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

impl Hasher for Seeded {
    #[inline]
    fn finish(&self) -> u64 {
        fold(self.state, crate::__v1::table::GOLDEN)
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.state = fold(self.state ^ word, self.key);
    }
}

impl BuildHasher for Seeded {
    type Hasher = Self;

    #[inline]
    fn build_hasher(&self) -> Self {
        *self
    }
}
