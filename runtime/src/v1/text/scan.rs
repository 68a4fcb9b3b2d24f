//! The steps of a regular expression that never has to go back.
//!
//! Each takes a byte offset and gives the next, or -1 once a step has failed. A set is pairs of a
//! first and a last byte. With constant arguments, a step compiles to the loop one would write.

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

#[inline(always)]
fn count<'a>(
    bytes: impl Iterator<Item = &'a u8>,
    set: &[u8],
    least: i64,
    most: i64,
) -> Option<i64> {
    let count = bytes.take(usize::try_from(most).unwrap_or(usize::MAX));
    Some(count.take_while(|&&byte| is_in(set, byte)).count() as i64).filter(|&count| count >= least)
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
    let count = halves(text, at).and_then(|(_, rest)| count(rest.iter(), set, least, most));
    count.map_or(FAILED, |count| at + count)
}

/// [`run`] backwards.
#[inline(always)]
pub fn run_back(text: &str, at: i64, set: &[u8], least: i64, most: i64) -> i64 {
    let count = halves(text, at).and_then(|(rest, _)| count(rest.iter().rev(), set, least, most));
    count.map_or(FAILED, |count| at - count)
}

/// The first byte of `set`.
#[inline(always)]
pub fn seek(text: &str, set: &[u8]) -> i64 {
    text.bytes().position(|byte| is_in(set, byte)).map_or(FAILED, |at| at as i64)
}

/// The text between two offsets.
#[inline(always)]
pub fn between(text: &str, start: i64, end: i64) -> &str {
    text.get(start as usize..end as usize).unwrap_or_default()
}
