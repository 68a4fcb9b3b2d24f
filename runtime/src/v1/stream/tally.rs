//! How often each value comes: a hash table in a bag's own area, never more than half full.
//!
//! An entry is its count, which is 0 if it is free, and then the value's words.

use super::hash::Seeded;
use super::texts::Words;

pub struct Tally<'t> {
    pub area: &'t mut [u64],
    /// One less than the number of entries, which is a power of two.
    pub mask: usize,
    /// The words of a value.
    pub width: usize,
    pub hasher: Seeded,
}

impl Tally<'_> {
    #[inline(always)]
    fn entry(&mut self, at: usize) -> &mut [u64] {
        &mut self.area[at * (1 + self.width)..][..1 + self.width]
    }

    #[inline(always)]
    fn home(&self, value: Words) -> usize {
        self.hasher.of(&value[..self.width]) as usize & self.mask
    }

    #[inline(always)]
    fn value(&mut self, at: usize) -> Words {
        [self.entry(at)[1], self.entry(at).get(2).copied().unwrap_or(0)]
    }

    /// Where a value is, or would go.
    #[inline(always)]
    fn find(&mut self, value: Words) -> usize {
        let mut at = self.home(value);
        while (self.entry(at)[0] != 0) & (self.value(at) != value) {
            at = (at + 1) & self.mask;
        }
        at
    }

    #[inline(always)]
    pub fn count(&mut self, value: Words) -> u32 {
        let at = self.find(value);
        self.entry(at)[0] as u32
    }

    /// Counts a value once more or once less, and gives its count before.
    #[inline(always)]
    pub fn change(&mut self, value: Words, enters: bool) -> u32 {
        let (at, width) = (self.find(value), self.width);
        let entry = self.entry(at);
        let before = entry[0];
        entry[0] = if enters { before + 1 } else { before - 1 };
        entry[1..].copy_from_slice(&value[..width]);
        if !enters && before == 1 {
            self.close(at);
        }
        before as u32
    }

    /// Moves back the entries that a search could not find past a new gap.
    #[inline(always)]
    fn close(&mut self, mut gap: usize) {
        let (mut at, stride) = ((gap + 1) & self.mask, 1 + self.width);
        while self.entry(at)[0] != 0 {
            let value = self.value(at);
            if at.wrapping_sub(self.home(value)) & self.mask >= at.wrapping_sub(gap) & self.mask {
                self.area.copy_within(at * stride..(at + 1) * stride, gap * stride);
                (self.entry(at)[0], gap) = (0, at);
            }
            at = (at + 1) & self.mask;
        }
    }
}
