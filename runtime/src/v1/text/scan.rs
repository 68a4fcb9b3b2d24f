//! The steps of a regular expression that never has to go back.
//!
//! Each takes a byte offset and gives the next, or -1 once a step has failed. A set is pairs of a
//! first and a last byte, and holds all the bytes past ASCII or none. With constant arguments, a step compiles to the loop one would write.

use super::search::find_from;
use super::word::{self, HIGH_BITS, among, first_marked, load};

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

/// The high bit of each byte of `word` that is in `set`, which has all that is not ASCII or none.
#[inline(always)]
fn members(set: &[u8], word: u64) -> u64 {
    set.as_chunks().0.iter().fold(0, |found, &[first, last]| {
        found | among(word, first, last) | if last.is_ascii() { 0 } else { word & HIGH_BITS }
    })
}

/// How many bytes of `set` there are from `at` on, or else before it, if from `least` to `most`.
#[inline(always)]
fn count(text: &str, at: i64, set: &[u8], least: i64, most: i64, is_back: bool) -> Option<i64> {
    let (before, after) = halves(text, at)?;
    let most = usize::try_from(most).unwrap_or(usize::MAX);
    let others = |word| members(set, word) ^ HIGH_BITS;
    let count = match (if is_back { before } else { after }, most) {
        (rest, 1) => {
            let next = if is_back { rest.last() } else { rest.first() };
            next.is_some_and(|&byte| is_in(set, byte)).into()
        }
        _ if !is_back => first_marked(text.as_bytes(), before.len(), others) - before.len(),
        _ if text.len() <= 8 => {
            let marked = others(load(text.as_bytes())).wrapping_shl(64 - 8 * at as u32);
            (marked.leading_zeros() as usize / 8).min(before.len())
        }
        _ => before.iter().rev().take(most).take_while(|&&byte| is_in(set, byte)).count(),
    };
    Some(count.min(most) as i64).filter(|&count| count >= least)
}

/// Passes all up to the end of the next `literal`.
#[inline(always)]
pub fn past(text: &str, at: i64, literal: &str) -> i64 {
    let found = usize::try_from(at).ok().and_then(|at| find_from(text, at, literal));
    found.map_or(FAILED, |at| (at + literal.len()) as i64)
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
    let at = first_marked(text.as_bytes(), 0, |word| members(set, word));
    if at < text.len() { at as i64 } else { FAILED }
}

/// The text between two offsets.
#[inline(always)]
pub fn between(text: &str, start: i64, end: i64) -> &str {
    word::between(text, start as usize, end as usize)
}
