//! One key's events: a head, and a ring of rows in their window's order.
//!
//! A row's *position* is the number of the key's rows before it, those that were dropped included.

use core::ops::{Deref, DerefMut};

use super::layout::{Layout, VALID};

#[derive(Default)]
pub struct Partition<W = Box<[u64]>> {
    /// Empty if no key has this slot.
    pub words: W,
    /// The positions of the rows that it holds.
    pub first: u64,
    pub end: u64,
    /// One less than the ring's size, which is a power of two.
    pub mask: u32,
    /// No row is later than this.
    pub latest: i64,
    pub hash: u64,
    /// The next slot in its bucket, or among the free ones.
    pub next: u32,
    /// Whether it has dropped all that it ever can, unless it gets another row.
    pub is_trimmed: bool,
}

/// A copy that borrows the words. The optimiser can keep it in registers while those change.
pub type Ring<'p> = Partition<&'p mut [u64]>;

impl<W: DerefMut<Target = [u64]>> Partition<W> {
    #[inline(always)]
    pub fn lend(&mut self) -> Ring<'_> {
        let Self { first, end, mask, latest, hash, next, is_trimmed, .. } = *self;
        Ring { words: &mut self.words, first, end, mask, latest, hash, next, is_trimmed }
    }

    #[inline(always)]
    pub fn row_mut(&mut self, layout: &Layout, position: u64) -> &mut [u64] {
        let start = self.start(layout, position);
        &mut self.words[start..start + layout.row_words]
    }
}

impl<W: Deref<Target = [u64]>> Partition<W> {
    /// A copy for a call that is not inlined, which would keep the original out of registers.
    #[inline(always)]
    fn view(&self) -> Partition<&[u64]> {
        let Self { first, end, mask, latest, hash, next, is_trimmed, .. } = *self;
        Partition { words: &self.words, first, end, mask, latest, hash, next, is_trimmed }
    }

    #[inline(always)]
    pub fn has_key(&self, key: &[u64]) -> bool {
        let words = &self.words[..key.len()];
        (VALID..key.len()).fold(0, |any, at| any | words[at] ^ key[at]) == 0
    }

    /// The rows that it has room for.
    #[inline(always)]
    pub fn size(&self) -> u64 {
        u64::from(self.mask) + 1
    }

    #[inline(always)]
    pub fn len(&self) -> u64 {
        self.end - self.first
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len() >= self.size()
    }

    /// Takes in a row of this time, which has been written.
    #[inline(always)]
    pub fn count(&mut self, time: i64) {
        (self.end, self.latest, self.is_trimmed) = (self.end + 1, self.latest.max(time), false);
    }

    /// The number of the peer group of the row before a position, or 0.
    #[inline(always)]
    pub fn group_before(&self, layout: &Layout, position: u64) -> u64 {
        match layout.group {
            Some(word) if position > self.first => self.row(layout, position - 1)[word],
            _ => self.words[layout.key_words],
        }
    }

    /// Where a row starts among the words.
    #[inline(always)]
    pub fn start(&self, layout: &Layout, position: u64) -> usize {
        layout.head_words + (position as u32 & self.mask) as usize * layout.row_words
    }

    #[inline(always)]
    pub fn row(&self, layout: &Layout, position: u64) -> &[u64] {
        let start = self.start(layout, position);
        &self.words[start..start + layout.row_words]
    }

    /// The first position whose row is not before something, or else `end`. It takes the logarithm
    /// of the distance from there.
    pub fn search_back(
        &self,
        layout: &Layout,
        end: u64,
        is_before: &dyn Fn(&[u64]) -> bool,
    ) -> u64 {
        let is_before = |position| is_before(self.row(layout, position));
        let (mut high, mut stride) = (end, 1);
        while high - self.first >= stride && !is_before(high - stride) {
            (high, stride) = (high - stride, stride * 2);
        }
        let mut low = self.first.max((high + 1).saturating_sub(stride));
        while low < high {
            let middle = low + (high - low) / 2;
            (low, high) = if is_before(middle) { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    /// The same for a place that mostly moves on by a row or two from `hint`.
    #[inline(always)]
    pub fn follow(
        &self,
        layout: &Layout,
        end: u64,
        hint: u64,
        is_before: impl Fn(&[u64]) -> bool,
    ) -> u64 {
        let mut at = hint.min(end).max(self.first);
        if at > self.first && !is_before(self.row(layout, at - 1)) {
            return self.view().search_back(layout, at, &is_before);
        }
        while at < end && is_before(self.row(layout, at)) {
            at += 1;
        }
        at
    }
}

impl Partition {
    /// Moves into other words with room for `size` rows, and gives back the old ones.
    pub fn move_into(&mut self, layout: &Layout, words: Box<[u64]>, size: u64) -> Box<[u64]> {
        let moved = Self { words, mask: (size - 1) as u32, ..*self };
        let old = core::mem::replace(self, moved);
        self.words[..layout.head_words].copy_from_slice(&old.words[..layout.head_words]);
        for position in old.first..old.end {
            self.row_mut(layout, position).copy_from_slice(old.row(layout, position));
        }
        old.words
    }
}
