//! LIKE and GLOB.

use super::search::find_from;
use crate::__v1::{Cause, Fault, Limit, Work};

/// The steps for each byte of a pattern that is tried again.
const RETRY_STEPS: u64 = 3;

/// Whether `text` is `prefix`, anything, and `suffix`.
#[inline(always)]
pub fn has_ends(text: &str, prefix: &str, suffix: &str) -> bool {
    text.len() >= prefix.len() + suffix.len() && text.starts_with(prefix) & text.ends_with(suffix)
}

/// `text LIKE pattern`, for a pattern without `%`.
#[inline(always)]
pub fn like_fixed(text: &str, pattern: &str) -> bool {
    if text.len() == pattern.len() {
        let fits = |byte: u8, wanted: u8| if wanted == b'_' { byte < 0x80 } else { byte == wanted };
        text.bytes().zip(pattern.bytes()).fold(true, |all, (a, b)| all & fits(a, b))
    } else {
        text.len() > pattern.len() && !text.is_ascii() && like_wide(text, pattern)
    }
}

fn like_wide(text: &str, pattern: &str) -> bool {
    let mut chars = text.chars();
    let mut fits = |wanted: char| chars.next().is_some_and(|c| wanted == '_' || c == wanted);
    pattern.chars().all(&mut fits) && chars.next().is_none()
}

/// Whether long text fits a pattern that has no sign but `star`, in linear time. `None` for other
/// patterns, and for text that is quicker to match than to search.
#[inline]
fn by_search(text: &str, pattern: &str, star: char, is_sign: impl Fn(u8) -> bool) -> Option<bool> {
    if text.len() <= 64 || pattern.bytes().any(is_sign) {
        return None;
    }
    let (first, rest) = pattern.split_once(star)?;
    let (middle, last) = rest.rsplit_once(star).unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    Some(inner.is_some_and(|inner| {
        let past = |at, part: &str| Some(find_from(inner, at, part)? + part.len());
        middle.split(star).try_fold(0, past).is_some()
    }))
}

/// One element of a pattern, applied at the start of a text.
enum Step {
    /// It stands for any text.
    Star,
    /// It takes this many bytes of the pattern and of the text.
    Takes(usize, usize),
    /// It has this many bytes, and does not fit.
    Fails(usize),
    Malformed,
}

/// Whether the text fits the pattern, or `None` if matching reaches a malformed element.
///
/// Only the last star is ever tried again, which is enough because it can take whatever an
/// earlier one would have.
#[inline(always)]
fn wildcards(
    work: Work<'_>,
    text: &str,
    pattern: &str,
    step: impl Fn(u8, &[u8], &[u8]) -> Step,
) -> Result<Option<bool>, Limit> {
    let (mut text, mut pattern) = (text.as_bytes(), pattern.as_bytes());
    let mut retry: Option<(&[u8], &[u8])> = None;
    let (allowed, mut steps) = (work.left(), 0);
    let fits = loop {
        let next = match pattern.split_first() {
            Some((&first, rest)) => step(first, rest, text),
            None if text.is_empty() => break Some(true),
            None => Step::Fails(1),
        };
        match (next, retry) {
            (Step::Malformed, _) => break None,
            (Step::Star, _) if pattern.len() == 1 => break Some(true),
            (Step::Star, _) => {
                pattern = pattern.get(1..).unwrap_or_default();
                retry = Some((text, pattern));
            }
            (Step::Takes(own, taken), _) => {
                pattern = pattern.get(own..).unwrap_or_default();
                text = text.get(taken..).unwrap_or_default();
            }
            (Step::Fails(own), Some(([_, later @ ..], again)))
                if !text.is_empty() && steps <= allowed =>
            {
                steps += (again.len() - pattern.len() + own) as u64 * RETRY_STEPS;
                (text, pattern) = (later, again);
                retry = Some((text, pattern));
            }
            (Step::Fails(_), _) => break Some(false),
        }
    };
    work.take(steps).map(|()| fits)
}

/// An element of `own` bytes that takes one byte for which `fits` holds.
#[inline(always)]
fn one_byte(own: usize, text: &[u8], fits: impl FnOnce(u8) -> bool) -> Step {
    if text.first().copied().is_some_and(fits) { Step::Takes(own, 1) } else { Step::Fails(own) }
}

#[inline(always)]
fn escaped(rest: &[u8], text: &[u8]) -> Step {
    rest.first().map_or(Step::Malformed, |&wanted| one_byte(2, text, |byte| byte == wanted))
}

#[inline(always)]
fn like_with(
    work: Work<'_>,
    text: &str,
    pattern: &str,
    escape: Option<u8>,
) -> Result<Option<bool>, Limit> {
    if let Some(fits) = by_search(text, pattern, '%', |byte| byte == b'_' || Some(byte) == escape) {
        return Ok(Some(fits));
    }
    wildcards(work, text, pattern, |first, rest, text| match (first, text) {
        _ if Some(first) == escape => escaped(rest, text),
        (b'%', _) => Step::Star,
        (b'_', [_, tail @ ..]) => {
            Step::Takes(1, 1 + tail.iter().take_while(|&&byte| byte & 0xc0 == 0x80).count())
        }
        _ => one_byte(1, text, |byte| byte == first),
    })
}

/// `text LIKE pattern`.
pub fn like(work: Work<'_>, text: &str, pattern: &str) -> Result<bool, Limit> {
    Ok(like_with(work, text, pattern, None)? == Some(true))
}

/// `text LIKE pattern ESCAPE escape`.
pub fn like_escape(work: Work<'_>, text: &str, pattern: &str, escape: &str) -> Result<bool, Cause> {
    const DANGLING: Cause = &Fault::invalid_input("the pattern ends with its escape character");
    if escape.len() > 1 {
        return Err(&const { Fault::invalid_input("the escape is longer than one byte") });
    }
    like_with(work, text, pattern, escape.bytes().next())?.ok_or(DANGLING)
}

/// `text ILIKE pattern ESCAPE escape`, where `text` and `pattern` are already in lower case.
pub fn ilike_escape(
    work: Work<'_>,
    text: &str,
    pattern: &str,
    escape: &str,
) -> Result<bool, Cause> {
    match *escape.as_bytes() {
        [byte] => like_escape(
            work,
            text,
            pattern,
            char::from(byte.to_ascii_lowercase()).encode_utf8(&mut [0]),
        ),
        _ => like_escape(work, text, pattern, escape),
    }
}

/// `text GLOB pattern`. It works on bytes, and a malformed pattern matches nothing.
pub fn glob(work: Work<'_>, text: &str, pattern: &str) -> Result<bool, Limit> {
    if let Some(fits) = by_search(text, pattern, '*', |byte| b"?\\[".contains(&byte)) {
        return Ok(fits);
    }
    let fits = wildcards(work, text, pattern, |first, rest, text| match first {
        b'*' => Step::Star,
        b'?' => one_byte(1, text, |_| true),
        b'\\' => escaped(rest, text),
        b'[' => bracket(rest, text),
        _ => one_byte(1, text, |byte| byte == first),
    })?;
    Ok(fits == Some(true))
}

/// A set such as `[!a-z_]`, after its opening bracket.
fn bracket(set: &[u8], text: &[u8]) -> Step {
    let Some(&byte) = text.first() else { return Step::Fails(1) };
    let members = set.strip_prefix(b"!").unwrap_or(set);
    let (mut rest, mut found) = (members, false);
    loop {
        rest = match rest {
            [] => return Step::Malformed,
            [b']', tail @ ..] if rest.len() < members.len() => {
                let is_negated = members.len() < set.len();
                return one_byte(1 + set.len() - tail.len(), text, |_| found != is_negated);
            }
            [low, b'-', high, tail @ ..] if *high != b']' => {
                // DuckDB compares them as the platform's `char`.
                let signed = |byte: u8| byte as core::ffi::c_char;
                found |= (signed(*low)..=signed(*high)).contains(&signed(byte));
                tail
            }
            [member, tail @ ..] => {
                found |= *member == byte;
                tail
            }
        };
    }
}
