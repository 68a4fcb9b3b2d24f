//! Searches a text, once or for one match after another.

use super::program::{Program, word};
use crate::__v1::{Limit, Work};

pub(super) type Span = [usize; 2];

const UNSET: Span = [usize::MAX; 2];
/// The thread that has not begun to match, whose span is never set.
const SEEKING: usize = 0;
/// The target of a move that completes a match.
const MATCHED: usize = 1;

/// The steps to start a search, for a byte that it reads, and for a thread or a move.
const SEARCH_STEPS: usize = 32;
const BYTE_STEPS: usize = 4;
const MOVE_STEPS: usize = 4;

#[inline(always)]
fn tagged([start, end]: Span, tags: u32, group: u32, at: usize) -> Span {
    let tags = tags.unbounded_shr(group.saturating_mul(2));
    [if tags & 1 != 0 { at } else { start }, if tags & 2 != 0 { at } else { end }]
}

/// A program and its scratch space.
pub(super) struct Matcher<'a, 'p> {
    work: Work<'a>,
    program: Program<'p>,
    text: &'a str,
    spans: &'a mut [Span],
    /// For a program that is no DFA: this step's threads, and the next one's.
    threads: &'a mut [(usize, Span)],
    /// The bytes that searches have read past their matches, in the hope of a better one.
    overrun: usize,
    /// Once that is much: a bit for each offset and state of a DFA that a search has been in. No
    /// match came of those that lie ahead, so a later search ends there, and all take linear time.
    visited: &'a mut [u8],
}

impl<'a, 'p> Matcher<'a, 'p> {
    #[inline(always)]
    pub(super) fn new(work: Work<'a>, text: &'a str, program: &'p [u8]) -> Result<Self, Limit> {
        let program = Program::new(program);
        let threads = if program.cells_per_thread == 0 { 0 } else { 2 * program.spans };
        let (spans, threads) =
            (work.0.filled(program.spans, UNSET)?, work.0.filled(threads, (0, UNSET))?);
        Ok(Self { work, program, text, spans, threads, overrun: 0, visited: &mut [] })
    }

    /// The span of group 0 in the first match from a byte offset, which is not before the end of
    /// the last match. It is unset if the group took no part.
    #[inline(always)]
    pub(super) fn find(&mut self, from: usize) -> Result<Option<Span>, Limit> {
        if self.overrun > 2 * self.text.len() + 256 {
            return self.find_anew(from);
        }
        self.search(from, self.text.len(), 0)
    }

    /// [`Matcher::find`] by a DFA that never goes where it has been.
    #[cold]
    fn find_anew(&mut self, from: usize) -> Result<Option<Span>, Limit> {
        let Self { program, text, .. } = *self;
        let classes = program.starts.len().max(1);
        let states = program.cells.len() / classes;
        if self.visited.is_empty() {
            let bytes = (text.len() + 1).saturating_mul(states).div_ceil(8);
            if self.overrun < bytes {
                return self.search(from, text.len(), 0);
            }
            self.work.spend(bytes, 1)?;
            self.visited = self.work.0.filled(bytes, 0)?;
        }
        let visited = core::mem::take(&mut self.visited);
        let found = self.search_by_dfa(from, text.len(), 0, |row, at| {
            let bit = at * states + row / classes;
            let Some(byte) = visited.get_mut(bit / 8).filter(|_| at > from) else {
                return (row, at);
            };
            let is_new = *byte >> (bit % 8) & 1 == 0;
            *byte |= 1 << (bit % 8);
            (if is_new { row } else { 0 }, at)
        });
        self.visited = visited;
        found
    }

    /// The span of `group` in the first match from a byte offset, which ends at `last` or before.
    #[inline(always)]
    fn search(&mut self, from: usize, last: usize, group: u32) -> Result<Option<Span>, Limit> {
        let Self { program, text, .. } = *self;
        if program.cells_per_thread != 0 {
            return self.search_by_threads(from, last, group);
        }
        self.search_by_dfa(
            from,
            last,
            group,
            #[inline(always)]
            |row, at| program.coast(text, row, at),
        )
    }

    /// Before each step, `skip` may change the row and the offset.
    #[inline(always)]
    fn search_by_dfa(
        &mut self,
        from: usize,
        last: usize,
        group: u32,
        mut skip: impl FnMut(usize, usize) -> (usize, usize),
    ) -> Result<Option<Span>, Limit> {
        let Self { program, text, ref mut spans, .. } = *self;
        let (mut row, mut at, mut end, mut moves) = (program.first_row(text, from), from, None, 0);
        while row != 0 && at <= last {
            (row, at) = skip(row, at);
            let (class, size) = program.class_at(text, at);
            let cell = word(program.cells, row + class);
            program.moves(cell >> 16, |source, target, tags| {
                let span = tagged(spans.get(source).copied().unwrap_or(UNSET), tags, group, at);
                end = if target == MATCHED { Some(at + size) } else { end };
                moves += 1;
                spans.get_mut(target).map(|slot| *slot = span).is_some()
            });
            (row, at) = (cell & 0xffff, at + size);
        }
        self.overrun = self.overrun.saturating_add(at - end.unwrap_or(at));
        let steps = (at - from) as u64 * BYTE_STEPS as u64 + moves * MOVE_STEPS as u64;
        self.work.take(SEARCH_STEPS as u64 + steps)?;
        Ok(end.and(spans.get(MATCHED).copied()))
    }

    #[inline(never)]
    fn search_by_threads(
        &mut self,
        from: usize,
        last: usize,
        group: u32,
    ) -> Result<Option<Span>, Limit> {
        let Self { work, program, text, .. } = *self;
        work.spend(SEARCH_STEPS + program.spans, 1)?;
        let (mut now, mut next) = self.threads.split_at_mut(self.threads.len() / 2);
        // Each holds the offset at which its thread was last added.
        let added = &mut *self.spans;
        added.fill(UNSET);
        now.iter_mut().take(1).for_each(|first| *first = (SEEKING, UNSET));
        let (mut row, mut at, mut count, mut found) =
            (program.first_row(text, from), from, 1, None);
        while count > 0 && at <= last {
            let (class, size) = program.class_at(text, at);
            let (mut has_matched, mut moves) = (false, 2 * count + 4);
            for &(thread, span) in now.iter().take(core::mem::take(&mut count)) {
                let cell = word(program.cells, thread * program.cells_per_thread + row + class);
                program.moves(cell, |_, target, tags| {
                    let span = tagged(span, tags, group, at);
                    moves += 1;
                    if target == MATCHED {
                        (found, has_matched) = (Some(span), true);
                    } else if let Some(([latest, _], slot)) =
                        added.get_mut(target).zip(next.get_mut(count))
                        && *latest != at
                    {
                        (*latest, *slot, count) = (at, (target, span), count + 1);
                    }
                    !has_matched
                });
                if has_matched {
                    break;
                }
            }
            work.spend(moves, MOVE_STEPS)?;
            (now, next, row, at) = (next, now, word(program.starts, class), at + size);
        }
        Ok(found)
    }

    /// The text of a group of the match that has the span `whole`.
    #[inline]
    pub(super) fn group(&mut self, whole: Span, group: u32) -> Result<Option<&'a str>, Limit> {
        let span = if group == 0 { Some(whole) } else { self.search(whole[0], whole[1], group)? };
        Ok(span.and_then(|[start, end]| self.text.get(start..end)))
    }

    /// Where the search goes on after a match: one character later if it was empty.
    #[inline]
    pub(super) fn resume(&self, [start, end]: Span) -> usize {
        if start == end { end + self.program.class_at(self.text, end).1 } else { end }
    }
}
