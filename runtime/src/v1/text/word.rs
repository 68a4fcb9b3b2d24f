//! Short text in registers, where searching and cutting need no loop.
#![allow(unsafe_code)]

use core::ops::Range;

use crate::__v1::{Arena, Full};

/// A word with 1 in each byte.
pub(crate) const ONES: u64 = u64::MAX / 0xff;
pub(super) const HIGH_BITS: u64 = ONES * 0x80;

/// The high bit of each byte that is from `first` to `last`, which are ASCII.
#[inline(always)]
pub(super) fn among(word: u64, first: u8, last: u8) -> u64 {
    let above = |byte: u8| (word & !HIGH_BITS) + ONES * u64::from(0x80 - byte.min(0x80));
    above(first) & !above(last.saturating_add(1)) & !word & HIGH_BITS
}

/// The high bit of each byte that is `byte`.
#[inline(always)]
pub(super) fn equal(word: u64, byte: u8) -> u64 {
    let difference = word ^ (ONES * u64::from(byte));
    !((difference & !HIGH_BITS).wrapping_add(!HIGH_BITS) | difference) & HIGH_BITS
}

/// The offset of the first byte from `from` on whose high bit `marks` gives, or else the length.
/// Where a search ends is hard to predict, so it tests a word at a time.
#[inline(always)]
pub(super) fn first_marked(bytes: &[u8], mut from: usize, marks: impl Fn(u64) -> u64) -> usize {
    let last = match bytes.last_chunk() {
        Some(last) => u64::from_le_bytes(*last),
        None => load(bytes),
    };
    let last_start = bytes.len().saturating_sub(8);
    while from < last_start
        && let Some(word) = bytes.get(from..).and_then(<[u8]>::first_chunk)
    {
        match marks(u64::from_le_bytes(*word)) {
            0 => from += 8,
            marked => return from + marked.trailing_zeros() as usize / 8,
        }
    }
    let marked = marks(last).wrapping_shr(8 * (from.wrapping_sub(last_start) % 8) as u32);
    from.saturating_add(marked.trailing_zeros() as usize / 8).min(bytes.len())
}

/// Up to eight bytes as a little-endian number, by loads that may overlap.
#[inline(always)]
pub(crate) fn load(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let [head, tail] = [head, tail].map(|half| u64::from(u32::from_le_bytes(*half)));
        head | tail.wrapping_shl(8 * (len as u32 - 4))
    } else if let Some(pair) = bytes.first_chunk() {
        u64::from(u16::from_le_bytes(*pair)) | u64::from(bytes[len - 1]) << (8 * (len - 1))
    } else {
        bytes.first().map_or(0, |&byte| byte.into())
    }
}

/// `bytes.is_ascii()`, which takes short text a byte at a time.
#[inline(always)]
pub(super) fn is_ascii(bytes: &[u8]) -> bool {
    let union = match bytes.first_chunk().zip(bytes.last_chunk()) {
        None => load(bytes),
        Some((&head, &tail)) if bytes.len() <= 16 => {
            u64::from_le_bytes(head) | u64::from_le_bytes(tail)
        }
        Some(_) => return is_long_ascii(bytes),
    };
    union & HIGH_BITS == 0
}

#[inline(never)]
fn is_long_ascii(bytes: &[u8]) -> bool {
    bytes.is_ascii()
}

/// `str::from_utf8`, which is slow to start, for text that is likely to be short ASCII.
#[cfg(any(feature = "arrow", feature = "duckdb"))]
#[inline(always)]
pub(crate) fn text(bytes: &[u8]) -> Option<&str> {
    match is_ascii(bytes) {
        // SAFETY: ASCII is UTF-8.
        true => Some(unsafe { str::from_utf8_unchecked(bytes) }),
        false => str::from_utf8(bytes).ok(),
    }
}

/// If all the bytes are ASCII, what gives any range of them as text, with no look at its ends.
#[cfg(feature = "arrow")]
#[inline(always)]
pub(crate) fn ascii_parts<'a>(bytes: &'a [u8]) -> Option<impl Fn(Range<usize>) -> Option<&'a str>> {
    // SAFETY: any part of ASCII is UTF-8.
    let part = |range| Some(unsafe { str::from_utf8_unchecked(bytes.get(range)?) });
    bytes.is_ascii().then_some(part)
}

/// Bytes that were written as ASCII. Testing for that is much quicker than validating UTF-8.
#[inline]
pub(crate) fn ascii(bytes: &[u8]) -> &str {
    // SAFETY: ASCII is UTF-8.
    if bytes.is_ascii() { unsafe { core::str::from_utf8_unchecked(bytes) } } else { "" }
}

/// A part of some ASCII, in the arena. Copying all of it is quicker than copying the part.
/// Any other byte loses its high bit.
#[inline(always)]
pub(crate) fn keep_ascii<const N: usize>(
    arena: &Arena,
    mut bytes: [u8; N],
    part: Range<usize>,
) -> Result<&str, Full> {
    const { assert!(N.is_multiple_of(8)) };
    for word in bytes.as_chunks_mut().0 {
        *word = (u64::from_le_bytes(*word) & !HIGH_BITS).to_le_bytes();
    }
    let part = arena.filled(1, bytes)?.as_flattened().get(part).unwrap_or_default();
    // SAFETY: every byte is ASCII.
    Ok(unsafe { core::str::from_utf8_unchecked(part) })
}

/// The text cut at a byte offset, if all is ASCII before it, or with `from_end` after it.
#[inline(always)]
pub(super) fn split_ascii(text: &str, at: usize, from_end: bool) -> Option<(&str, &str)> {
    let (head, tail) = text.as_bytes().split_at_checked(at)?;
    // SAFETY: a character ends or starts at each end of ASCII.
    let halves = || unsafe { (text.get_unchecked(..at), text.get_unchecked(at..)) };
    is_ascii(if from_end { tail } else { head }).then(halves)
}

/// `text.get(start..end)`, or else the empty text, with no branch on where in the text it ends.
#[inline(always)]
pub(super) fn between(text: &str, start: usize, end: usize) -> &str {
    let bytes = text.as_bytes();
    if start >= end || end > bytes.len() {
        return "";
    }
    // The first byte stands in for the text's end, since it too starts a character.
    let next = if end == bytes.len() { 0 } else { end };
    let is_cut = (bytes[start] as i8).min(bytes[next] as i8) < -0x40;
    // SAFETY: both offsets are in the text, and neither is at a continuation byte.
    if is_cut { "" } else { unsafe { text.get_unchecked(start..end) } }
}
