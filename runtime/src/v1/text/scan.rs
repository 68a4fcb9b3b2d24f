//! The steps of a regular expression that never has to go back.
//!
//! Each takes a byte offset and gives the next, or -1 once a step has failed. A set is pairs of a
//! first and a last byte. With constant arguments, a step compiles to the loop one would write.

use super::word::{self, HIGH_BITS, among, load};

const FAILED: i64 = -1;

#[inline(always)]
fn is_in(set: &[u8], byte: u8) -> bool {
    let is_within = |&[first, last]: &[u8; 2]| byte.wrapping_sub(first) <= last.wrapping_sub(first);
    set.as_chunks().0.iter().fold(false, |found, range| found | is_within(range))
}

#[inline(always)]
fn halves(text: &str, at: i64) -> Option<(&[u8], &[u8])> {
    text.as_bytes().split_at_checked(usize::try_from(at).ok()?)
}

/// How many bytes of `set` there are from `at` on, or else before it, if from `least` to `most`.
#[inline(always)]
fn count(text: &str, at: i64, set: &[u8], least: i64, most: i64, is_back: bool) -> Option<i64> {
    let (before, after) = halves(text, at)?;
    let most = usize::try_from(most).unwrap_or(usize::MAX);
    let is_within = |byte: &&u8| is_in(set, **byte);
    // Where a run ends is hard to predict, so short text is tested all at once.
    let count = if most > 1 && text.len() <= 8 && set.iter().all(u8::is_ascii) {
        let (word, ranges) = (load(text.as_bytes()), set.as_chunks().0.iter());
        let others =
            ranges.fold(HIGH_BITS, |rest, &[first, last]| rest & !among(word, first, last));
        let (bits, room) = match is_back {
            true => (others.wrapping_shl(64 - 8 * at as u32).leading_zeros(), before.len()),
            false => (others.wrapping_shr(8 * at as u32).trailing_zeros(), after.len()),
        };
        (bits as usize / 8).min(room).min(most)
    } else if is_back {
        before.iter().rev().take(most).take_while(is_within).count()
    } else {
        after.iter().take(most).take_while(is_within).count()
    };
    Some(count as i64).filter(|&count| count >= least)
}

/// Passes `literal`.
#[inline(always)]
pub fn literal(text: &str, at: i64, literal: &str) -> i64 {
    let fits = halves(text, at).is_some_and(|(_, rest)| rest.starts_with(literal.as_bytes()));
    if fits { at + literal.len() as i64 } else { FAILED }
}

/// Passes `literal` backwards.
#[inline(always)]
pub fn literal_back(text: &str, at: i64, literal: &str) -> i64 {
    let fits = halves(text, at).is_some_and(|(rest, _)| rest.ends_with(literal.as_bytes()));
    if fits { at - literal.len() as i64 } else { FAILED }
}

/// Passes as many bytes of `set` as it can, from `least` to `most`, which is -1 for no limit.
#[inline(always)]
pub fn run(text: &str, at: i64, set: &[u8], least: i64, most: i64) -> i64 {
    count(text, at, set, least, most, false).map_or(FAILED, |count| at + count)
}

/// [`run`] backwards.
#[inline(always)]
pub fn run_back(text: &str, at: i64, set: &[u8], least: i64, most: i64) -> i64 {
    count(text, at, set, least, most, true).map_or(FAILED, |count| at - count)
}

/// The first byte of `set`.
#[inline(always)]
pub fn seek(text: &str, set: &[u8]) -> i64 {
    text.bytes().position(|byte| is_in(set, byte)).map_or(FAILED, |at| at as i64)
}

/// The text between two offsets.
#[inline(always)]
pub fn between(text: &str, start: i64, end: i64) -> &str {
    word::between(text, start as usize, end as usize)
}
