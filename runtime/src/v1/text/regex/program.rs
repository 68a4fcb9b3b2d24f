//! A regular expression that was compiled at build time.
//!
//! A *thread* is one way of matching so far, with the span of the one group that a search is
//! after. Threads are kept in order of preference. Most programs are a DFA whose states are lists
//! of threads, so that a step only copies a few spans. Where that would be too large, the program
//! has a row for each thread alone, and the lists are made as the search goes.
//!
//! A program is made of little-endian 32-bit words:
//!
//! | Words | Content |
//! |---|---|
//! | 1 | 0 for a DFA, and else the number of cells for each thread |
//! | 1 | the number of spans that a search holds |
//! | 1 | the number of classes of character, the last of which is the edge of the text |
//! | 2 | the numbers of ranges and of cells |
//! | 32 | the class of each ASCII character, a byte each |
//! | classes | the first row for a search that starts after each class |
//! | ranges | for other characters, sorted: `first code point << 8 \| class` |
//! | cells | rows with a cell for each class |
//! | the rest | lists of moves, two words each: `is last << 31 \| source << 16 \| target`, and tags |
//!
//! A cell is the index of its first move, or 0 for none. In a DFA that is shifted by 16 above the
//! next row, and row 0 ends the search. Bits `2g` and `2g + 1` of the tags start and end group `g`.

use super::super::slice::after;

type Word = [u8; 4];

#[inline(always)]
pub(super) fn word(words: &[Word], at: usize) -> usize {
    words.get(at).map_or(0, |&word| u32::from_le_bytes(word) as usize)
}

#[derive(Clone, Copy)]
pub(super) struct Program<'p> {
    pub cells_per_thread: usize,
    pub spans: usize,
    ascii: &'p [u8],
    pub starts: &'p [Word],
    ranges: &'p [Word],
    pub cells: &'p [Word],
    moves: &'p [[Word; 2]],
}

impl<'p> Program<'p> {
    #[inline(always)]
    pub(super) fn new(bytes: &'p [u8]) -> Self {
        let mut rest = bytes.as_chunks().0;
        let mut take = |count: usize| rest.split_off(..count).unwrap_or_default();
        let header = take(5);
        let [ascii, starts, ranges, cells] =
            [take(32), take(word(header, 2)), take(word(header, 3)), take(word(header, 4))];
        let (cells_per_thread, spans) = (word(header, 0), word(header, 1));
        let (ascii, moves) = (ascii.as_flattened(), rest.as_chunks().0);
        Self { cells_per_thread, spans, ascii, starts, ranges, cells, moves }
    }

    /// The class of the character that starts at a byte offset, and its size.
    #[inline(always)]
    pub(super) fn class_at(&self, text: &str, at: usize) -> (usize, usize) {
        #[inline(never)]
        fn wide(ranges: &[Word], rest: &str) -> (usize, usize) {
            let c = rest.chars().next().unwrap_or_default();
            let later = ranges.partition_point(|&range| u32::from_le_bytes(range) >> 8 <= c.into());
            (word(ranges, later.wrapping_sub(1)) & 0xff, c.len_utf8())
        }
        match text.as_bytes().get(at).map(|&byte| self.ascii.get(usize::from(byte))) {
            Some(Some(&class)) => (class.into(), 1),
            Some(None) => wide(self.ranges, after(text, at)),
            None => (self.starts.len().wrapping_sub(1), 1),
        }
    }

    #[inline(always)]
    pub(super) fn first_row(&self, text: &str, from: usize) -> usize {
        let previous = from.checked_sub(1).map_or(text.len(), |at| text.floor_char_boundary(at));
        word(self.starts, self.class_at(text, previous).0)
    }

    /// Takes a DFA over ASCII for as long as it has no move to make, and gives its row and offset.
    #[inline(always)]
    pub(super) fn coast(&self, text: &str, mut row: usize, mut at: usize) -> (usize, usize) {
        while let Some(&byte) = text.as_bytes().get(at)
            && let Some(&class) = self.ascii.get(usize::from(byte))
            && let Some(&cell) = self.cells.get(row + usize::from(class))
            && let next @ 1..=0xffff = u32::from_le_bytes(cell)
        {
            (row, at) = (next as usize, at + 1);
        }
        (row, at)
    }

    /// Calls `each` with the source, target and tags of the moves from `first`, until it is false.
    #[inline(always)]
    pub(super) fn moves(&self, first: usize, mut each: impl FnMut(usize, usize, u32) -> bool) {
        for &[head, tags] in self.moves.get(first..).filter(|_| first != 0).unwrap_or_default() {
            let head = u32::from_le_bytes(head) as usize;
            if !each(head >> 16 & 0x7fff, head & 0xffff, u32::from_le_bytes(tags))
                || head >> 31 != 0
            {
                break;
            }
        }
    }
}
