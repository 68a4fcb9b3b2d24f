//! Bitmaps that grow by a word at a time, where Arrow's own builder goes by bytes.

use arrow_buffer::{BooleanBuffer, Buffer};

use crate::__v1::host::flags::pack;

#[derive(Default)]
pub struct Bits {
    /// Little-endian, and zero past `len`.
    words: Vec<u64>,
    len: usize,
}

impl Bits {
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// `word` has no bit set past the first `count`, which is not zero.
    #[inline]
    fn push(&mut self, word: u64, count: usize) {
        let used = self.len % 64;
        if let Some(last) = self.words.last_mut().filter(|_| used > 0) {
            *last |= (word << used).to_le();
        }
        self.len += count;
        if self.len > self.words.len() * 64 {
            self.words.push((word >> ((64 - used) % 64)).to_le());
        }
    }

    /// `capacity` is how many bits are expected in all.
    pub fn extend(&mut self, flags: &[bool], capacity: usize) {
        self.words.reserve(capacity.div_ceil(64).saturating_sub(self.words.len()));
        flags.chunks(64).for_each(|some| self.push(pack(some), some.len()));
    }

    /// Appends ones until there are `len` bits.
    pub fn set_up_to(&mut self, len: usize) {
        while self.len < len {
            let count = (len - self.len).min(64);
            self.push(u64::MAX >> (64 - count), count);
        }
    }

    pub fn finish(self) -> BooleanBuffer {
        BooleanBuffer::new(Buffer::from_vec(self.words), 0, self.len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_of_any_length_join_at_any_bit() {
        let (mut bits, mut expected) = (Bits::default(), Vec::new());
        for len in 0..200 {
            let flags: Vec<_> = (0..len).map(|at| (at * at + len) % 3 == 0).collect();
            bits.extend(&flags, 0);
            expected.extend(flags);
            expected.resize(expected.len() + len * 7 % 150, true);
            bits.set_up_to(expected.len());
        }
        assert_eq!(bits.finish(), BooleanBuffer::from(expected));
    }
}
