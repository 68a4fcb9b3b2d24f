//! The functions that build new text from old.

use super::pieces::concat;
use super::search::{find, find_from, parts};
use super::slice::{after, before, length, offset, to_count};
use super::word::between;
use crate::__v1::{Arena, Cause, Fault, Full, Limit, List, Str, Work};

/// The steps for each byte by which a result may outgrow its arguments.
pub(super) const BYTE_STEPS: usize = 4;

/// The size of a result, if DuckDB can hold it.
fn checked_size(bytes: Option<usize>) -> Result<usize, Cause> {
    const TOO_LONG: Cause = &Fault::out_of_range("the result is longer than a string can be");
    bytes.filter(|&bytes| u32::try_from(bytes).is_ok()).ok_or(TOO_LONG)
}

/// `replace(text, from, to)`.
#[inline(always)]
pub fn replace<'a>(work: Work<'a>, text: &'a str, from: &str, to: &str) -> Result<&'a str, Limit> {
    let mut found = find(text, from);
    if found.is_none() || from.is_empty() {
        return Ok(text);
    }
    let (mut out, mut start) = (work.0.text(text.len() + to.len())?, 0);
    while let Some(at) = found {
        if to.len() > from.len() {
            work.spend(to.len() - from.len(), BYTE_STEPS)?;
        }
        out.reserve(at - start + to.len())?;
        out.push_str(between(text, start, at));
        out.push_str(to);
        start = at + from.len();
        found = find_from(text, start, from);
    }
    out.push_str(between(text, start, text.len()));
    Ok(out.finish()?)
}

/// `overlay(text, with, start, count)`. A negative count stands for the length of `with`.
pub fn overlay<'a>(
    arena: &'a Arena,
    text: &str,
    with: &str,
    start: i64,
    count: i64,
) -> Result<&'a str, Full> {
    let end = start.saturating_add(if count < 0 { length(with) } else { count });
    let [start, end] = [start, end].map(|position| offset(text, position.saturating_sub(1)));
    concat(arena, (before(text, start), with, after(text, end)))
}

#[inline(always)]
fn pad<'a>(
    work: Work<'a>,
    text: &'a str,
    width: i32,
    filler: &str,
    is_left: bool,
) -> Result<&'a str, Cause> {
    let missing = to_count(i64::from(width) - length(text));
    if missing == 0 {
        return Ok(before(text, offset(text, width.into())));
    }
    let period = length(filler) as usize;
    let whole = missing
        .checked_div(period)
        .ok_or(&const { Fault::invalid_input("the padding is empty") })?;
    let last = before(filler, offset(filler, (missing % period) as i64));
    let size = whole.checked_mul(filler.len()).and_then(|n| n.checked_add(last.len() + text.len()));
    let size = checked_size(size)?;
    work.make(size, BYTE_STEPS)?;
    let mut out = work.0.text(size)?;
    out.push_str(if is_left { "" } else { text });
    out.push_repeated(filler, whole);
    out.push_str(last);
    out.push_str(if is_left { text } else { "" });
    Ok(out.finish()?)
}

/// `lpad(text, width, filler)`.
#[inline]
pub fn lpad<'a>(work: Work<'a>, text: &'a str, width: i32, filler: &str) -> Result<&'a str, Cause> {
    pad(work, text, width, filler, true)
}

/// `rpad(text, width, filler)`.
#[inline]
pub fn rpad<'a>(work: Work<'a>, text: &'a str, width: i32, filler: &str) -> Result<&'a str, Cause> {
    pad(work, text, width, filler, false)
}

/// `repeat(text, count)`.
#[inline]
pub fn repeat<'a>(work: Work<'a>, text: &str, count: i64) -> Result<&'a str, Cause> {
    let size = checked_size(text.len().checked_mul(to_count(count)))?;
    work.make(size, BYTE_STEPS)?;
    let mut out = work.0.text(size)?;
    out.push_repeated(text, to_count(count));
    Ok(out.finish()?)
}

/// `repeat(blob, count)`.
pub fn repeat_blob<'a>(work: Work<'a>, blob: &[u8], count: i64) -> Result<&'a [u8], Cause> {
    let size = checked_size(blob.len().checked_mul(to_count(count)))?;
    work.make(size, BYTE_STEPS)?;
    let out = work.0.filled(size, 0)?;
    out.chunks_exact_mut(blob.len().max(1)).for_each(|copy| copy.copy_from_slice(blob));
    Ok(out)
}

/// `chr(code)`.
#[inline]
pub fn chr(arena: &Arena, code: i32) -> Result<&str, Cause> {
    const INVALID: Cause = &Fault::invalid_input("the number is not a code point");
    let c = char::from_u32(code as u32).ok_or(INVALID)?;
    Ok(c.encode_utf8(arena.filled(4, 0)?))
}

#[inline(always)]
pub(super) fn collect<'a>(
    arena: &'a Arena,
    parts: impl Iterator<Item = &'a str>,
) -> Result<List<'a, Str<'a>>, Full> {
    let mut list = arena.buffer();
    list.reserve(8)?;
    for part in parts {
        list.try_push(Str::new(part))?;
    }
    list.finish().map(List::new)
}

/// `string_split(text, separator)`.
#[inline(always)]
pub fn split<'a>(
    arena: &'a Arena,
    text: &'a str,
    separator: &str,
) -> Result<List<'a, Str<'a>>, Full> {
    collect(arena, parts(text, separator))
}

/// `regexp_escape(text)`.
pub fn regexp_escape<'a>(arena: &'a Arena, text: &str) -> Result<&'a str, Full> {
    let mut out = arena.text(2 * text.len())?;
    for c in text.chars() {
        if c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_' {
            out.push('\\');
        }
        if c == '\0' { out.push_str("x00") } else { out.push(c) }
    }
    out.finish()
}
