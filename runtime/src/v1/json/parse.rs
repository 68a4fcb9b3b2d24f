//! Checks a document and writes its tape. DuckDB also takes trailing commas, NaN and infinities.

use super::super::{Arena, Buffer, Full, Limit, List};
use super::Tape;
use super::node::{BITS, Kind, entry, escape};

/// Some functions recurse as deep as a document is nested.
pub(super) const MOST_DEPTH: usize = 1024;

enum Stop {
    Malformed,
    Limit(Limit),
}

impl From<Full> for Stop {
    fn from(_: Full) -> Self {
        Self::Limit(Limit::Bytes)
    }
}

/// The tape of a document. It is empty if the text is not JSON.
pub fn parse<'a>(arena: &'a Arena, text: &str) -> Result<Tape<'a>, Limit> {
    if text.len() >> BITS != 0 {
        return Err(Limit::Bytes);
    }
    let mut tape = arena.buffer_for((text.len() / 4 + 2).min(256))?;
    match scan(text, &mut tape) {
        Ok(()) => Ok(List::new(tape.finish()?)),
        Err(Stop::Malformed) => Ok(List::new(&[])),
        Err(Stop::Limit(limit)) => Err(limit),
    }
}

#[inline(always)]
fn byte_at(bytes: &[u8], at: usize) -> u8 {
    bytes.get(at).copied().unwrap_or(0)
}

/// Moves past any white space, and gives the byte there.
#[inline(always)]
fn next(bytes: &[u8], at: &mut usize) -> u8 {
    loop {
        let byte = byte_at(bytes, *at);
        if byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\n' | b'\r') {
            return byte;
        }
        *at += 1;
    }
}

/// While an array or an object is open, its entry links to the one around it in place of its end.
#[inline(always)]
fn scan(text: &str, tape: &mut Buffer<'_, u64>) -> Result<(), Stop> {
    const LINK: u32 = 4 + BITS;
    let (bytes, mut at) = (text.as_bytes(), 0);
    let (mut open, mut depth, mut closer) = (0, 0, 0);
    loop {
        let mut byte = next(bytes, &mut at);
        if byte != closer || depth == 0 {
            if closer == b'}' {
                let key = (byte == b'"').then(|| string(bytes, &mut at)).flatten();
                tape.try_push(
                    key.filter(|_| next(bytes, &mut at) == b':').ok_or(Stop::Malformed)?,
                )?;
                at += 1;
                byte = next(bytes, &mut at);
            }
            let value = match byte {
                b'"' => string(bytes, &mut at),
                b'[' | b'{' if depth == MOST_DEPTH => return Err(Stop::Limit(Limit::Depth)),
                b'[' | b'{' => {
                    tape.try_push(entry(
                        if byte == b'[' { Kind::Array } else { Kind::Object },
                        at,
                        open,
                    ))?;
                    (open, depth, closer, at) = (tape.len() - 1, depth + 1, byte + 2, at + 1);
                    continue;
                }
                b'0'..=b'9' | b'-' => number(text, &mut at),
                _ => word(bytes, &mut at),
            };
            tape.try_push(value.ok_or(Stop::Malformed)?)?;
            byte = next(bytes, &mut at);
        }
        while byte == closer && depth > 0 {
            let entries = tape.as_mut_slice();
            let own = entries[open];
            entries[open] = own & ((1 << LINK) - 1) | (entries.len() as u64) << LINK;
            (open, depth, at) = ((own >> LINK) as usize, depth - 1, at + 1);
            closer = if entries[open] & 15 == Kind::Array as u64 { b']' } else { b'}' };
            byte = next(bytes, &mut at);
        }
        match byte {
            _ if depth == 0 && at == bytes.len() => return Ok(()),
            b',' if depth > 0 => at += 1,
            _ => return Err(Stop::Malformed),
        }
    }
}

/// The position of the first quote, backslash or control character from `at` on, or the end.
#[inline(always)]
pub(super) fn plain_end(bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*chunk);
        // Flipping this bit puts the quote just above the control characters.
        let low = (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21);
        let slashes = (word ^ (ONES * u64::from(b'\\'))).wrapping_sub(ONES);
        let found = (low | slashes) & !word & (ONES << 7);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while !matches!(byte_at(bytes, at), b'"' | b'\\' | ..0x20) {
        at += 1;
    }
    at
}

#[inline(always)]
fn string(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let (start, mut kind) = (*at + 1, Kind::Plain);
    let mut end = plain_end(bytes, start);
    while byte_at(bytes, end) != b'"' {
        let rest = bytes.get(end..).filter(|rest| rest.starts_with(b"\\"))?;
        (kind, end) = (Kind::Escaped, plain_end(bytes, end + escape(rest)?.1));
    }
    *at = end + 1;
    Some(entry(kind, start, end))
}

#[inline(always)]
fn number(text: &str, at: &mut usize) -> Option<u64> {
    let (bytes, start) = (text.as_bytes(), *at);
    let digits = |mut end: usize| {
        let first = end;
        while byte_at(bytes, end).is_ascii_digit() {
            end += 1;
        }
        (end > first).then_some(end)
    };
    let first = start + usize::from(byte_at(bytes, start) == b'-');
    let Some(mut end) = digits(first) else { return word(bytes, at) };
    if byte_at(bytes, first) == b'0' && end > first + 1 {
        return None;
    }
    let mut kind = if first == start { Kind::Unsigned } else { Kind::Signed };
    let mut may_overflow = end - first > 18;
    if byte_at(bytes, end) == b'.' {
        (kind, end) = (Kind::Real, digits(end + 1)?);
    }
    if byte_at(bytes, end) | 0x20 == b'e' {
        let sign = usize::from(matches!(byte_at(bytes, end + 1), b'+' | b'-'));
        (kind, end, may_overflow) = (Kind::Real, digits(end + 1 + sign)?, true);
    }
    if may_overflow && !fits(text.get(start..end)?, kind) {
        kind = Kind::Raw;
    }
    *at = end;
    Some(entry(kind, start, end))
}

#[cold]
fn fits(number: &str, kind: Kind) -> bool {
    match kind {
        Kind::Unsigned => number.parse::<u64>().is_ok(),
        Kind::Signed => number.parse::<i64>().is_ok(),
        _ => number.parse().is_ok_and(f64::is_finite),
    }
}

#[inline(always)]
fn word(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let (start, rest) = (*at, bytes.get(*at..)?);
    let (kind, length) = match rest {
        [b't', b'r', b'u', b'e', ..] => (Kind::Boolean, 4),
        [b'f', b'a', b'l', b's', b'e', ..] => (Kind::Boolean, 5),
        [b'n', b'u', b'l', b'l', ..] => (Kind::Null, 4),
        _ => (Kind::Raw, not_finite(rest)?),
    };
    *at += length;
    Some(entry(kind, start, *at))
}

/// The length of the NaN or the infinity that starts the bytes.
#[cold]
fn not_finite(bytes: &[u8]) -> Option<usize> {
    let sign = usize::from(bytes.starts_with(b"-"));
    let is_there = |name: &&str| {
        bytes
            .get(sign..sign + name.len())
            .is_some_and(|it| it.eq_ignore_ascii_case(name.as_bytes()))
    };
    ["infinity", "inf", "nan"].into_iter().find(is_there).map(|name| sign + name.len())
}
