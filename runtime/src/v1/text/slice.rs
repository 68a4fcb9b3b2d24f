//! Lengths, and the functions whose result is a part of their argument.

use super::word::{is_ascii, split_ascii};

/// The first `count` characters, and the rest.
#[inline(always)]
fn cut(text: &str, count: i64) -> (&str, &str) {
    #[inline(never)]
    fn walk(text: &str, count: usize) -> usize {
        text.char_indices().nth(count).map_or(text.len(), |(at, _)| at)
    }
    let count = to_count(count);
    if count >= text.len() {
        return (text, "");
    }
    split_ascii(text, count, false).unwrap_or_else(|| halves(text, walk(text, count)))
}

/// The rest, and the last `count` characters.
#[inline(always)]
fn cut_from_end(text: &str, count: i64) -> (&str, &str) {
    #[inline(never)]
    fn walk(text: &str, count: usize) -> usize {
        text.char_indices().rev().take(count).last().map_or(text.len(), |(at, _)| at)
    }
    let count = to_count(count);
    let Some(at) = text.len().checked_sub(count) else { return ("", text) };
    split_ascii(text, at, true).unwrap_or_else(|| halves(text, walk(text, count)))
}

#[inline(always)]
fn halves(text: &str, at: usize) -> (&str, &str) {
    core::hint::cold_path();
    text.split_at_checked(at).unwrap_or((text, ""))
}

/// The byte offset after the first `count` characters, or the end.
#[inline(always)]
pub(super) fn offset(text: &str, count: i64) -> usize {
    cut(text, count).0.len()
}

/// The byte offset of the last `count` characters, or the start.
#[inline(always)]
fn offset_from_end(text: &str, count: i64) -> usize {
    cut_from_end(text, count).0.len()
}

/// A SQL count as a Rust one: none if it is negative.
#[inline(always)]
pub(super) fn to_count(count: i64) -> usize {
    usize::try_from(count.max(0)).unwrap_or(usize::MAX)
}

/// The text before a byte offset.
#[inline(always)]
pub(super) fn before(text: &str, at: usize) -> &str {
    text.get(..at).unwrap_or(text)
}

/// The text from a byte offset.
#[inline(always)]
pub(super) fn after(text: &str, at: usize) -> &str {
    text.get(at..).unwrap_or_default()
}

/// `length(text)`, in code points.
#[inline]
pub fn length(text: &str) -> i64 {
    (if is_ascii(text.as_bytes()) { text.len() } else { text.chars().count() }) as i64
}

/// `strlen(text)`, in bytes.
#[inline]
pub fn strlen(text: &str) -> i64 {
    text.len() as i64
}

/// The characters that `substring` takes, from 0, or from the end if `start` is negative.
#[inline(always)]
pub(super) fn window(start: i64, count: i64) -> (i64, i64) {
    let anchor = if start > 0 { start - 1 } else { start };
    let other = anchor.saturating_add(count);
    match start {
        0 => (0, count.max(1) - 1),
        _ if count < 0 => (other, anchor),
        _ => (anchor, other),
    }
}

/// `substring(text, start, count)`. A negative count takes characters before the start.
#[inline(always)]
pub fn substring(text: &str, start: i64, count: i64) -> &str {
    let (from, to) = window(start, count);
    if start < 0 {
        cut_from_end(cut_from_end(text, from.saturating_neg()).1, to.saturating_neg()).0
    } else {
        cut(cut(text, from).1, to - from.max(0)).0
    }
}

/// `left(text, count)`. A negative count leaves out that many from the end.
#[inline(always)]
pub fn left(text: &str, count: i64) -> &str {
    match count {
        0.. => cut(text, count).0,
        _ => cut_from_end(text, count.saturating_neg()).0,
    }
}

/// `right(text, count)`. A negative count leaves out that many from the start.
#[inline(always)]
pub fn right(text: &str, count: i64) -> &str {
    match count {
        0.. => cut_from_end(text, count).1,
        _ => cut(text, count.saturating_neg()).1,
    }
}

/// Unicode's space separators. Tabs and line breaks are not among them.
fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\u{a0}' | '\u{1680}' | '\u{2000}'..='\u{200a}')
        || matches!(c, '\u{202f}' | '\u{205f}' | '\u{3000}')
}

/// Whether the byte at an end of the text shows that there is no space there.
#[inline(always)]
fn is_graphic(byte: Option<&u8>) -> bool {
    byte.is_some_and(|&byte| byte as i8 > b' ' as i8)
}

/// `trim(text)`.
#[inline]
pub fn trim(text: &str) -> &str {
    #[cold]
    fn scan(text: &str) -> &str {
        text.trim_matches(is_space)
    }
    let bytes = text.as_bytes();
    if is_graphic(bytes.first()) && is_graphic(bytes.last()) { text } else { scan(text) }
}

/// `ltrim(text)`.
#[inline]
pub fn ltrim(text: &str) -> &str {
    if is_graphic(text.as_bytes().first()) { text } else { text.trim_start_matches(is_space) }
}

/// `rtrim(text)`.
#[inline]
pub fn rtrim(text: &str) -> &str {
    if is_graphic(text.as_bytes().last()) { text } else { text.trim_end_matches(is_space) }
}

/// `text[first:last]`, counted from 1, or from the end where negative.
#[inline]
pub fn slice(text: &str, first: i64, last: i64) -> &str {
    let start = match first {
        0.. => offset(text, first - 1),
        _ => offset_from_end(text, first.saturating_neg()),
    };
    let end = if last < 0 { offset_from_end(text, !last) } else { offset(text, last) };
    text.get(start..end).unwrap_or_default()
}

/// `blob[first:last]`.
#[inline]
pub fn slice_blob(blob: &[u8], first: i64, last: i64) -> &[u8] {
    let len = blob.len() as i64;
    let start = if first < 0 { len + first } else { first - 1 };
    let end = if last < 0 { len + last + 1 } else { last.min(len) };
    blob.get(to_count(start)..to_count(end)).unwrap_or_default()
}

/// `octet_length(blob)`.
#[inline]
pub fn octet_length(blob: &[u8]) -> i64 {
    blob.len() as i64
}

/// `unicode(text)`: the first code point, or -1.
#[inline]
pub fn code_point(text: &str) -> i32 {
    text.chars().next().map_or(-1, |c| c as i32)
}

/// `ascii(text)`: the first code point, or 0.
#[inline]
pub fn ascii(text: &str) -> i32 {
    code_point(text).max(0)
}
