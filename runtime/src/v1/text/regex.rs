//! Runs a regular expression that was compiled at build time, in one pass and in linear time.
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

use super::edit::collect;
use super::search::split_by;
use super::slice::after;
use crate::__v1::{Arena, Full, List, Str};

type Word = [u8; 4];
type Span = [usize; 2];

const UNSET: Span = [usize::MAX; 2];
/// The thread that has not begun to match, whose span is never set.
const SEEKING: usize = 0;
/// The target of a move that completes a match.
const MATCHED: usize = 1;

#[inline(always)]
fn word(words: &[Word], at: usize) -> usize {
    words.get(at).map_or(0, |&word| u32::from_le_bytes(word) as usize)
}

#[derive(Clone, Copy)]
struct Program<'p> {
    cells_per_thread: usize,
    spans: usize,
    ascii: &'p [u8],
    starts: &'p [Word],
    ranges: &'p [Word],
    cells: &'p [Word],
    moves: &'p [[Word; 2]],
}

impl<'p> Program<'p> {
    #[inline(always)]
    fn new(bytes: &'p [u8]) -> Self {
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
    fn class_at(&self, text: &str, at: usize) -> (usize, usize) {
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
    fn first_row(&self, text: &str, from: usize) -> usize {
        let previous = from.checked_sub(1).map_or(text.len(), |at| text.floor_char_boundary(at));
        word(self.starts, self.class_at(text, previous).0)
    }

    /// Takes a DFA over ASCII for as long as it has no move to make, and gives its row and offset.
    #[inline(always)]
    fn coast(&self, text: &str, mut row: usize, mut at: usize) -> (usize, usize) {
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
    fn moves(&self, first: usize, mut each: impl FnMut(usize, usize, u32) -> bool) {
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

#[inline(always)]
fn tagged([start, end]: Span, tags: u32, group: u32, at: usize) -> Span {
    let tags = tags.unbounded_shr(group.saturating_mul(2));
    [if tags & 1 != 0 { at } else { start }, if tags & 2 != 0 { at } else { end }]
}

/// A program and its scratch space.
struct Matcher<'a, 'p> {
    program: Program<'p>,
    text: &'a str,
    spans: &'a mut [Span],
    /// For a program that is no DFA: this step's threads, and the next one's.
    threads: &'a mut [(usize, Span)],
}

impl<'a, 'p> Matcher<'a, 'p> {
    #[inline(always)]
    fn new(arena: &'a Arena, text: &'a str, program: &'p [u8]) -> Result<Self, Full> {
        let program = Program::new(program);
        let threads = if program.cells_per_thread == 0 { 0 } else { 2 * program.spans };
        let (spans, threads) =
            (arena.filled(program.spans, UNSET)?, arena.filled(threads, (0, UNSET))?);
        Ok(Self { program, text, spans, threads })
    }

    /// The span of `group` in the first match from a byte offset. It is unset if the group took no part.
    #[inline(always)]
    fn find(&mut self, from: usize, group: u32) -> Option<Span> {
        if self.program.cells_per_thread != 0 {
            return self.find_by_threads(from, group);
        }
        let Self { program, text, ref mut spans, .. } = *self;
        let (mut row, mut at, mut is_found) = (program.first_row(text, from), from, false);
        while row != 0 && at <= text.len() {
            (row, at) = program.coast(text, row, at);
            let (class, size) = program.class_at(text, at);
            let cell = word(program.cells, row + class);
            program.moves(cell >> 16, |source, target, tags| {
                let span = tagged(spans.get(source).copied().unwrap_or(UNSET), tags, group, at);
                is_found |= target == MATCHED;
                spans.get_mut(target).map(|slot| *slot = span).is_some()
            });
            (row, at) = (cell & 0xffff, at + size);
        }
        spans.get(MATCHED).copied().filter(|_| is_found)
    }

    #[inline(never)]
    fn find_by_threads(&mut self, from: usize, group: u32) -> Option<Span> {
        let Self { program, text, .. } = *self;
        let (mut now, mut next) = self.threads.split_at_mut_checked(program.spans)?;
        // Each holds the offset at which its thread was last added.
        let added = &mut *self.spans;
        added.fill(UNSET);
        *now.first_mut()? = (SEEKING, UNSET);
        let (mut row, mut at, mut count, mut found) =
            (program.first_row(text, from), from, 1, None);
        while count > 0 && at <= text.len() {
            let (class, size) = program.class_at(text, at);
            let mut has_matched = false;
            for &(thread, span) in now.iter().take(core::mem::take(&mut count)) {
                let cell = word(program.cells, thread * program.cells_per_thread + row + class);
                program.moves(cell, |_, target, tags| {
                    let span = tagged(span, tags, group, at);
                    if target == MATCHED {
                        (found, has_matched) = (Some(span), true);
                    } else if let Some(([last, _], slot)) =
                        added.get_mut(target).zip(next.get_mut(count))
                        && *last != at
                    {
                        (*last, *slot, count) = (at, (target, span), count + 1);
                    }
                    !has_matched
                });
                if has_matched {
                    break;
                }
            }
            (now, next, row, at) = (next, now, word(program.starts, class), at + size);
        }
        found
    }

    /// The text of a group of the match that has the span `whole`.
    #[inline]
    fn group(&mut self, whole: Span, group: u32) -> Option<&'a str> {
        let [start, end] = if group == 0 { whole } else { self.find(whole[0], group)? };
        self.text.get(start..end)
    }

    /// Where the search goes on after a match: one character later if it was empty.
    #[inline]
    fn resume(&self, [start, end]: Span) -> usize {
        if start == end { end + self.program.class_at(self.text, end).1 } else { end }
    }
}

/// Whether a program that keeps no group matches.
#[inline]
pub fn is_match(arena: &Arena, text: &str, bytes: &[u8]) -> Result<bool, Full> {
    let program = Program::new(bytes);
    if program.cells_per_thread != 0 {
        return Ok(Matcher::new(arena, text, bytes)?.find_by_threads(0, 0).is_some());
    }
    // Such a DFA's only move is the match.
    let (mut cell, mut at) = (program.first_row(text, 0), 0);
    while (1..=0xffff).contains(&cell) && at <= text.len() {
        (cell, at) = program.coast(text, cell, at);
        let (class, size) = program.class_at(text, at);
        (cell, at) = (word(program.cells, cell + class), at + size);
    }
    Ok(cell > 0xffff)
}

/// The program's one group in the first match, which is empty if it took no part.
#[inline]
pub fn extract<'a>(
    arena: &'a Arena,
    text: &'a str,
    program: &[u8],
) -> Result<Option<&'a str>, Full> {
    let span = Matcher::new(arena, text, program)?.find(0, 0);
    Ok(span.map(|[start, end]| text.get(start..end).unwrap_or_default()))
}

/// A group of each match, which is NULL where it took no part.
pub fn extract_all<'a>(
    arena: &'a Arena,
    text: &'a str,
    program: &[u8],
    group: i32,
) -> Result<List<'a, Str<'a>>, Full> {
    let mut matcher = Matcher::new(arena, text, program)?;
    let (mut values, mut validity, mut from) = (arena.buffer(), arena.buffer(), 0);
    while let Some(whole) = matcher.find(from, 0).filter(|_| group >= 0) {
        let value = matcher.group(whole, group as u32);
        values.try_push(Str::new(value.unwrap_or_default()))?;
        validity.try_push(value.is_some())?;
        from = matcher.resume(whole);
    }
    Ok(List::from_parts(values.finish()?, Some(validity.finish()?)))
}

/// `string_split_regex(text, pattern)`.
pub fn split<'a>(
    arena: &'a Arena,
    text: &'a str,
    program: &[u8],
) -> Result<List<'a, Str<'a>>, Full> {
    let mut matcher = Matcher::new(arena, text, program)?;
    collect(arena, split_by(text, |from| matcher.find(from, 0)))
}

/// The highest group that a replacement names, or `i32::MAX` if it has an unknown escape.
pub fn highest_group(replacement: &str) -> i32 {
    let (mut bytes, mut highest) = (replacement.bytes(), 0);
    while bytes.any(|byte| byte == b'\\') {
        match bytes.next() {
            Some(b'\\') => {}
            Some(digit @ b'0'..=b'9') => highest = highest.max(i32::from(digit - b'0')),
            _ => return i32::MAX,
        }
    }
    highest
}

/// `regexp_replace(text, pattern, replacement)`, for the first match or for all.
pub fn replace<'a>(
    arena: &'a Arena,
    text: &'a str,
    program: &[u8],
    replacement: &str,
    is_global: bool,
) -> Result<&'a str, Full> {
    let mut matcher = Matcher::new(arena, text, program)?;
    let mut found = matcher.find(0, 0);
    if found.is_none() {
        return Ok(text);
    }
    let (mut out, mut copied) = (arena.text(text.len() + replacement.len())?, None);
    while let Some(whole @ [start, end]) = found {
        // An empty match that touches the last one does not count.
        if copied != Some(end) {
            out.reserve(replacement.len())?;
            out.push_str(text.get(copied.unwrap_or(0)..start).unwrap_or_default());
            let mut chars = replacement.chars();
            while let Some(c) = chars.next() {
                match (c == '\\').then(|| chars.next()?.to_digit(10)).flatten() {
                    Some(group) => out.push_str(matcher.group(whole, group).unwrap_or_default()),
                    None => out.push(c),
                }
            }
            copied = Some(end);
        }
        found = if is_global { matcher.find(matcher.resume(whole), 0) } else { None };
    }
    out.push_str(after(text, copied.unwrap_or(0)));
    out.finish()
}
