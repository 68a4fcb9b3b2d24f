//! Parts of a text that a loop cuts many times, each in constant time.
//!
//! An index is made once, before the loop. It is empty for ASCII text. Otherwise it is 32-bit words:
//! the number of bytes before the first that is not ASCII, and then the offset of each character
//! or cluster. Each function gives what its namesake without an index does.

use super::grapheme::clusters;
use super::slice::{to_count, window};
use super::word::between;
use crate::__v1::{Arena, Full};

type Word = [u8; 4];

#[inline]
fn index<'a>(
    arena: &'a Arena,
    text: &str,
    sizes: impl Iterator<Item = usize>,
) -> Result<&'a [u8], Full> {
    if text.is_ascii() {
        return Ok(&[]);
    }
    u32::try_from(text.len()).map_err(|_| Full)?;
    let mut words = arena.slots::<Word>(text.chars().count() + 1)?;
    let mut push = |word: usize| words.push((word as u32).to_ne_bytes());
    push(text.bytes().take_while(u8::is_ascii).count());
    sizes.fold(0, |at, size| {
        push(at);
        at + size
    });
    Ok(words.finish().as_flattened())
}

/// The index of the characters.
#[inline]
pub fn characters<'a>(arena: &'a Arena, text: &str) -> Result<&'a [u8], Full> {
    index(arena, text, text.chars().map(char::len_utf8))
}

/// The index of the grapheme clusters.
pub fn graphemes<'a>(arena: &'a Arena, text: &str) -> Result<&'a [u8], Full> {
    index(arena, text, clusters(text).map(str::len))
}

/// A position among characters or clusters, from 0, and whether it counts from the end.
type Place = (i64, bool);

const START: Place = (0, false);
const END: Place = (0, true);

/// The byte offsets of two places, kept within the text.
#[inline(always)]
fn offsets(text: &str, index: &[u8], places: [Place; 2]) -> [usize; 2] {
    let starts: Option<&[Word]> = index.as_chunks().0.get(1..);
    let count = starts.map_or(text.len(), <[Word]>::len);
    places.map(|(at, is_from_end)| {
        let at = to_count(at.saturating_add(if is_from_end { count as i64 } else { 0 }));
        match starts {
            None => at.min(count),
            Some(starts) => {
                starts.get(at).map_or(text.len(), |&at| u32::from_ne_bytes(at) as usize)
            }
        }
    })
}

#[inline(always)]
fn cut<'a>(text: &'a str, index: &[u8], places: [Place; 2]) -> &'a str {
    let [start, end] = offsets(text, index, places);
    between(text, start, end)
}

#[inline(always)]
fn places(start: i64, count: i64) -> [Place; 2] {
    <[i64; 2]>::from(window(start, count)).map(|at| (at, start < 0))
}

/// `substring(text, start, count)`.
#[inline]
pub fn substring<'a>(text: &'a str, start: i64, count: i64, index: &[u8]) -> &'a str {
    cut(text, index, places(start, count))
}

/// `left(text, count)`.
#[inline]
pub fn left<'a>(text: &'a str, count: i64, index: &[u8]) -> &'a str {
    cut(text, index, [START, (count, count < 0)])
}

/// `right(text, count)`.
#[inline]
pub fn right<'a>(text: &'a str, count: i64, index: &[u8]) -> &'a str {
    cut(text, index, [(count.saturating_neg(), count >= 0), END])
}

/// `text[first:last]`.
#[inline]
pub fn slice<'a>(text: &'a str, first: i64, last: i64, index: &[u8]) -> &'a str {
    let start = if first < 0 { (first, true) } else { (first - 1, false) };
    cut(text, index, [start, if last < 0 { (last + 1, true) } else { (last, false) }])
}

/// `substring_grapheme(text, start, count)`.
pub fn substring_grapheme<'a>(text: &'a str, start: i64, count: i64, index: &[u8]) -> &'a str {
    let ascii = index.first_chunk().map_or(usize::MAX, |&word| u32::from_ne_bytes(word) as usize);
    let [from, to] = offsets(text, &[], places(start, count));
    cut(text, if from < to && to >= ascii { index } else { &[] }, places(start, count))
}
