//! One key's events: a head, and a ring of rows in their window's order.
//!
//! A row's *position* is the number of the key's rows before it, those that were dropped included.

use core::ops::Range;

use super::layout::Layout;

#[derive(Default)]
pub struct Partition {
    /// Empty if no key has this slot.
    pub words: Box<[u64]>,
    /// The positions of the rows that it holds.
    pub first: u64,
    pub end: u64,
    /// One less than the ring's size, which is a power of two.
    pub mask: u64,
    pub hash: u64,
    /// The next slot in its bucket, or among the free ones.
    pub next: u32,
}

impl Partition {
    #[inline(always)]
    pub fn len(&self) -> u64 {
        self.end - self.first
    }

    /// Where a row starts among the words.
    #[inline(always)]
    pub fn start(&self, layout: &Layout, position: u64) -> usize {
        layout.head_words + (position & self.mask) as usize * layout.row_words
    }

    #[inline(always)]
    pub fn row(&self, layout: &Layout, position: u64) -> &[u64] {
        &self.words[self.start(layout, position)..][..layout.row_words]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, layout: &Layout, position: u64) -> &mut [u64] {
        let start = self.start(layout, position);
        &mut self.words[start..][..layout.row_words]
    }

    /// The first position of `range` whose row is not before something, or else its end. It takes
    /// the logarithm of the distance from `hint`.
    #[inline(always)]
    pub fn search(
        &self,
        layout: &Layout,
        range: Range<u64>,
        hint: u64,
        is_before: impl Fn(&[u64]) -> bool,
    ) -> u64 {
        let is_before = |position| is_before(self.row(layout, position));
        let (mut low, mut high, mut stride) = (range.start, range.end, 1);
        let hint = hint.min(high).max(low);
        if hint < high && is_before(hint) {
            low = hint + 1;
            while high - low >= stride && is_before(low + stride - 1) {
                (low, stride) = (low + stride, stride * 2);
            }
            high = high.min(low + stride - 1);
        } else {
            high = hint;
            while high - low >= stride && !is_before(high - stride) {
                (high, stride) = (high - stride, stride * 2);
            }
            low = low.max((high + 1).saturating_sub(stride));
        }
        while low < high {
            let middle = low + (high - low) / 2;
            (low, high) = if is_before(middle) { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    /// Moves into other words with room for `size` rows, and gives back the old ones.
    pub fn move_into(&mut self, layout: &Layout, words: Box<[u64]>, size: u64) -> Box<[u64]> {
        let moved = Self { words, mask: size - 1, ..*self };
        let old = core::mem::replace(self, moved);
        self.words[..layout.head_words].copy_from_slice(&old.words[..layout.head_words]);
        for position in old.first..old.end {
            self.row_mut(layout, position).copy_from_slice(old.row(layout, position));
        }
        old.words
    }
}
