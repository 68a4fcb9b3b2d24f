//! Finding text in text.

use super::slice::{before, length};
use super::word::{between, equal, first_marked};

/// The byte offset of the first `needle`.
#[inline(always)]
pub(super) fn find(text: &str, needle: &str) -> Option<usize> {
    find_from(text, 0, needle)
}

/// The same from a byte offset on, which is where a character starts.
#[inline(always)]
pub(super) fn find_from(text: &str, mut from: usize, needle: &str) -> Option<usize> {
    #[inline(never)]
    fn in_long(text: &str, from: usize, needle: &str) -> Option<usize> {
        Some(from + text.get(from..)?.find(needle)?)
    }
    let bytes = text.as_bytes();
    let Some((&first, rest)) = needle.as_bytes().split_first() else { return Some(from) };
    // The library's searcher takes linear time, but longer to set up than short text takes to scan.
    if !rest.is_empty() && bytes.len() > 128 {
        return in_long(text, from, needle);
    }
    loop {
        from = first_marked(bytes, from, |word| equal(word, first)) + 1;
        if bytes.get(from..from + rest.len())? == rest {
            return Some(from - 1);
        }
    }
}

/// `contains(text, needle)`.
#[inline]
pub fn contains(text: &str, needle: &str) -> bool {
    if text.len() > 32 { text.contains(needle) } else { find(text, needle).is_some() }
}

/// `starts_with(text, prefix)`.
#[inline]
pub fn starts_with(text: &str, prefix: &str) -> bool {
    text.starts_with(prefix)
}

/// `ends_with(text, suffix)`.
#[inline]
pub fn ends_with(text: &str, suffix: &str) -> bool {
    text.ends_with(suffix)
}

/// `instr(text, needle)`: the position in characters from 1, or 0.
#[inline]
pub fn position(text: &str, needle: &str) -> i64 {
    find(text, needle).map_or(0, |at| length(before(text, at)) + 1)
}

/// The parts of `text` between separators. An empty separator parts the characters.
#[inline(always)]
pub(super) fn parts<'a>(text: &'a str, separator: &str) -> impl Iterator<Item = &'a str> {
    split_by(
        text,
        #[inline(always)]
        move |from| find_from(text, from, separator).map(|at| [at, at + separator.len()]),
    )
}

/// The parts of `text` between the spans that `next` finds from a byte offset.
#[inline(always)]
pub(super) fn split_by(
    text: &str,
    mut next: impl FnMut(usize) -> Option<[usize; 2]>,
) -> impl Iterator<Item = &str> {
    let mut start = Some(0);
    core::iter::from_fn(move || {
        let from = start?;
        let separator = match (from < text.len()).then(|| next(from)).flatten() {
            Some([_, end]) if end == from => {
                Some([text.ceil_char_boundary(from + 1); 2]).filter(|span| span[0] < text.len())
            }
            found => found,
        };
        start = separator.map(|[_, end]| end);
        Some(between(text, from, separator.map_or(text.len(), |[at, _]| at)))
    })
}

/// `string_split(text, separator)[index]`.
#[inline(always)]
pub fn split_part<'a>(text: &'a str, separator: &str, index: i64) -> Option<&'a str> {
    if index < 1 || separator.is_empty() {
        let at = if index < 0 { parts(text, separator).count() as i64 + index } else { index - 1 };
        return parts(text, separator).nth(usize::try_from(at).ok()?);
    }
    let mut start = 0;
    for _ in 1..index {
        start = find_from(text, start, separator)? + separator.len();
    }
    Some(between(text, start, find_from(text, start, separator).unwrap_or(text.len())))
}
