//! Runs regular expressions. A search takes one pass over the text.

mod matcher;
mod program;

use self::matcher::Matcher;
use self::program::{Program, word};
use super::edit::{BYTE_STEPS, collect};
use super::search::split_by;
use super::slice::{after, before};
use crate::__v1::{Limit, List, Str, Work};

/// Whether a program that keeps no group matches.
#[inline]
pub fn is_match(work: Work<'_>, text: &str, bytes: &[u8]) -> Result<bool, Limit> {
    let program = Program::new(bytes);
    if program.cells_per_thread != 0 {
        return Ok(Matcher::new(work, text, bytes)?.find(0)?.is_some());
    }
    // Such a DFA's only move is the match.
    let (mut cell, mut at) = (program.first_row(text, 0), 0);
    while (1..=0xffff).contains(&cell) && at <= text.len() {
        (cell, at) = program.coast(text, cell, at);
        let (class, size) = program.class_at(text, at);
        (cell, at) = (word(program.cells, cell + class), at + size);
    }
    Ok(cell > 0xffff)
}

/// The program's one group in the first match, which is empty if it took no part.
#[inline]
pub fn extract<'a>(
    work: Work<'a>,
    text: &'a str,
    program: &[u8],
) -> Result<Option<&'a str>, Limit> {
    let span = Matcher::new(work, text, program)?.find(0)?;
    Ok(span.map(|[start, end]| text.get(start..end).unwrap_or_default()))
}

/// A group of each match, which is NULL where it took no part.
pub fn extract_all<'a>(
    work: Work<'a>,
    text: &'a str,
    program: &[u8],
    group: i32,
) -> Result<List<'a, Str<'a>>, Limit> {
    let mut matcher = Matcher::new(work, text, program)?;
    let (mut values, mut validity, mut from) = (work.0.buffer(), work.0.buffer(), 0);
    while let Some(whole) = matcher.find(from)?.filter(|_| group >= 0) {
        let value = matcher.group(whole, group as u32)?;
        values.try_push(Str::new(value.unwrap_or_default()))?;
        validity.try_push(value.is_some())?;
        from = matcher.resume(whole);
    }
    Ok(List::from_parts(values.finish()?, Some(validity.finish()?)))
}

/// `string_split_regex(text, pattern)`.
pub fn split<'a>(
    work: Work<'a>,
    text: &'a str,
    program: &[u8],
) -> Result<List<'a, Str<'a>>, Limit> {
    let mut matcher = Matcher::new(work, text, program)?;
    let mut searched = Ok(());
    let next = |from| matcher.find(from).map_err(|limit| searched = Err(limit)).ok().flatten();
    let parts = collect(work.0, split_by(text, next))?;
    searched.map(|()| parts)
}

/// The highest group that a replacement names, or `i32::MAX` if it has an unknown escape.
pub fn highest_group(replacement: &str) -> i32 {
    let (mut bytes, mut highest) = (replacement.bytes(), 0);
    while bytes.any(|byte| byte == b'\\') {
        match bytes.next() {
            Some(b'\\') => {}
            Some(digit @ b'0'..=b'9') => highest = highest.max(i32::from(digit - b'0')),
            _ => return i32::MAX,
        }
    }
    highest
}

/// `regexp_replace(text, pattern, replacement)`, for the first match or for all.
pub fn replace<'a>(
    work: Work<'a>,
    text: &'a str,
    program: &[u8],
    replacement: &str,
    is_global: bool,
) -> Result<&'a str, Limit> {
    let mut matcher = Matcher::new(work, text, program)?;
    let mut found = matcher.find(0)?;
    if found.is_none() {
        return Ok(text);
    }
    let (mut out, mut copied) = (work.0.text(text.len() + replacement.len())?, None);
    while let Some(whole @ [start, end]) = found {
        // An empty match that touches the last one does not count.
        if copied != Some(end) {
            work.spend(replacement.len(), BYTE_STEPS)?;
            out.reserve(replacement.len())?;
            out.push_str(text.get(copied.unwrap_or(0)..start).unwrap_or_default());
            let mut rest = replacement;
            while let Some(at) = rest.bytes().position(|byte| byte == b'\\') {
                out.push_str(before(rest, at));
                let part = match rest.as_bytes().get(at + 1) {
                    Some(digit @ b'0'..=b'9') => matcher.group(whole, (digit - b'0').into())?,
                    _ => Some("\\"),
                };
                let part = part.unwrap_or_default();
                work.spend(part.len() + 4, BYTE_STEPS)?;
                out.push_str(part);
                rest = after(rest, at + 2);
            }
            out.push_str(rest);
            copied = Some(end);
        }
        found = if is_global { matcher.find(matcher.resume(whole))? } else { None };
    }
    out.push_str(after(text, copied.unwrap_or(0)));
    Ok(out.finish()?)
}
