//! Finding text in text, and LIKE and GLOB.

use super::slice::{before, length};
use super::word::{between, equal, first_marked};
use crate::__v1::{Cause, Fault};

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
        text.len() > pattern.len() && !text.is_ascii() && like(text, pattern)
    }
}

/// One element of a pattern, applied at the start of a text.
enum Step {
    /// It stands for any text.
    Star,
    /// It takes this many bytes of the pattern and of the text.
    Takes(usize, usize),
    Fails,
    Malformed,
}

/// Whether the text fits the pattern, or `None` if matching reaches a malformed element.
///
/// Only the last star is ever tried again, which is enough because it can take whatever an
/// earlier one would have.
#[inline(always)]
fn wildcards(
    mut text: &[u8],
    mut pattern: &[u8],
    step: impl Fn(u8, &[u8], &[u8]) -> Step,
) -> Option<bool> {
    let mut retry: Option<(&[u8], &[u8])> = None;
    loop {
        let next = match pattern.split_first() {
            Some((&first, rest)) => step(first, rest, text),
            None if text.is_empty() => return Some(true),
            None => Step::Fails,
        };
        match (next, retry) {
            (Step::Malformed, _) => return None,
            (Step::Star, _) if pattern.len() == 1 => return Some(true),
            (Step::Star, _) => {
                pattern = pattern.get(1..)?;
                retry = Some((text, pattern));
            }
            (Step::Takes(own, taken), _) => {
                (pattern, text) = (pattern.get(own..)?, text.get(taken..)?);
            }
            (Step::Fails, Some(([_, later @ ..], again))) if !text.is_empty() => {
                (text, pattern) = (later, again);
                retry = Some((text, pattern));
            }
            (Step::Fails, _) => return Some(false),
        }
    }
}

/// An element of `own` bytes that takes one byte for which `fits` holds.
#[inline(always)]
fn one_byte(own: usize, text: &[u8], fits: impl FnOnce(u8) -> bool) -> Step {
    if text.first().copied().is_some_and(fits) { Step::Takes(own, 1) } else { Step::Fails }
}

#[inline(always)]
fn escaped(rest: &[u8], text: &[u8]) -> Step {
    rest.first().map_or(Step::Malformed, |&wanted| one_byte(2, text, |byte| byte == wanted))
}

#[inline(always)]
fn like_with(text: &str, pattern: &str, escape: Option<u8>) -> Option<bool> {
    wildcards(text.as_bytes(), pattern.as_bytes(), |first, rest, text| match (first, text) {
        _ if Some(first) == escape => escaped(rest, text),
        (b'%', _) => Step::Star,
        (b'_', [_, tail @ ..]) => {
            Step::Takes(1, 1 + tail.iter().take_while(|&&byte| byte & 0xc0 == 0x80).count())
        }
        _ => one_byte(1, text, |byte| byte == first),
    })
}

/// `text LIKE pattern`.
pub fn like(text: &str, pattern: &str) -> bool {
    like_with(text, pattern, None) == Some(true)
}

/// `text LIKE pattern ESCAPE escape`.
pub fn like_escape(text: &str, pattern: &str, escape: &str) -> Result<bool, Cause> {
    const DANGLING: Cause = &Fault::invalid_input("the pattern ends with its escape character");
    if escape.len() > 1 {
        return Err(&const { Fault::invalid_input("the escape is longer than one byte") });
    }
    like_with(text, pattern, escape.bytes().next()).ok_or(DANGLING)
}

/// `text ILIKE pattern ESCAPE escape`, where `text` and `pattern` are already in lower case.
pub fn ilike_escape(text: &str, pattern: &str, escape: &str) -> Result<bool, Cause> {
    match *escape.as_bytes() {
        [byte] => {
            like_escape(text, pattern, char::from(byte.to_ascii_lowercase()).encode_utf8(&mut [0]))
        }
        _ => like_escape(text, pattern, escape),
    }
}

/// `text GLOB pattern`. It works on bytes, and a malformed pattern matches nothing.
pub fn glob(text: &str, pattern: &str) -> bool {
    let fits = wildcards(text.as_bytes(), pattern.as_bytes(), |first, rest, text| match first {
        b'*' => Step::Star,
        b'?' => one_byte(1, text, |_| true),
        b'\\' => escaped(rest, text),
        b'[' => bracket(rest, text),
        _ => one_byte(1, text, |byte| byte == first),
    });
    fits == Some(true)
}

/// A set such as `[!a-z_]`, after its opening bracket.
fn bracket(set: &[u8], text: &[u8]) -> Step {
    let Some(&byte) = text.first() else { return Step::Fails };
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
