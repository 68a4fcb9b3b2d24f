//! Checks a document and writes its tape. DuckDB also takes trailing commas, NaN and infinities.

use super::super::text::word::ONES;
use super::super::{Arena, Limit, List};
use super::Tape;
use super::node::{BITS, Kind, entry, escape};

/// The scanner and some other functions recurse as deep as a document is nested.
const MOST_DEPTH: usize = 256;

/// The tape of a document. It is empty if the text is not JSON.
pub fn parse<'a>(arena: &'a Arena, text: &str) -> Result<Tape<'a>, Limit> {
    if text.len() >> BITS != 0 {
        return Err(Limit::Bytes);
    }
    let mut room = (text.len() / 4 + 2).min(256);
    loop {
        let mut scanner = Scanner { text, tape: arena.filled(room, 0)?, limit: None };
        let end = scanner.value(Place::START, 0);
        match (end, scanner.limit) {
            (Some(Place { mut at, len }), _) => {
                next(text.as_bytes(), &mut at);
                return Ok(List::new(&scanner.tape[..if at == text.len() { len } else { 0 }]));
            }
            (None, None) => return Ok(List::new(&[])),
            (None, Some(Limit::Bytes)) => room = most_entries(text),
            (None, Some(limit)) => return Err(limit),
        }
    }
}

/// Each entry but the first comes after one of these bytes.
#[cold]
fn most_entries(text: &str) -> usize {
    1 + text.bytes().filter(|byte| matches!(byte, b',' | b':' | b'[' | b'{')).count()
}

#[inline(always)]
fn byte_at(bytes: &[u8], at: usize) -> u8 {
    bytes.get(at).copied().unwrap_or(0)
}

/// Moves past any white space, and gives the byte there.
#[inline(always)]
fn next(bytes: &[u8], at: &mut usize) -> u8 {
    loop {
        match bytes.get(*at) {
            Some(&byte) if byte > b' ' => return byte,
            Some(b' ' | b'\t' | b'\n' | b'\r') => *at += 1,
            _ => return 0,
        }
    }
}

/// Moves past any white space, and past `byte` if that is next.
#[inline(always)]
fn eat(bytes: &[u8], at: &mut usize, byte: u8) -> bool {
    if byte_at(bytes, *at) != byte && next(bytes, at) != byte {
        return false;
    }
    *at += 1;
    true
}

/// How far the text has been read, and the tape written. It is passed by value, to stay in registers.
#[derive(Clone, Copy)]
struct Place {
    at: usize,
    len: usize,
}

impl Place {
    const START: Self = Self { at: 0, len: 0 };

    #[inline(always)]
    fn checked(self) -> Option<Self> {
        (self.len > 0).then_some(self)
    }
}

/// Its methods give `None` where the text is not JSON, or a limit is reached.
struct Scanner<'a, 't> {
    text: &'t str,
    tape: &'a mut [u64],
    limit: Option<Limit>,
}

impl Scanner<'_, '_> {
    #[inline(always)]
    fn push(&mut self, entry: u64, Place { at, len }: Place) -> Option<Place> {
        let Some(slot) = self.tape.get_mut(len) else { return self.stop(Limit::Bytes) };
        *slot = entry;
        Some(Place { at, len: len + 1 })
    }

    #[inline(always)]
    fn stop(&mut self, limit: Limit) -> Option<Place> {
        core::hint::cold_path();
        self.limit = Some(limit);
        None
    }

    #[inline(always)]
    fn value(&mut self, Place { mut at, len }: Place, depth: usize) -> Option<Place> {
        let bytes = self.text.as_bytes();
        let value = match next(bytes, &mut at) {
            b'"' => {
                at += 1;
                string(bytes, &mut at)
            }
            ..=b'9' => number(self.text, &mut at),
            b'{' => return self.nested::<b'}'>(Place { at, len }, depth).checked(),
            b'[' => return self.nested::<b']'>(Place { at, len }, depth).checked(),
            _ => word(bytes, &mut at),
        };
        self.push(value?, Place { at, len })
    }

    /// The end of the array or the object that opens here, or else [`Place::START`]: an `Option`
    /// would come back through memory.
    #[inline(never)]
    fn nested<const CLOSER: u8>(&mut self, start: Place, depth: usize) -> Place {
        self.items::<CLOSER>(start, depth).unwrap_or(Place::START)
    }

    #[inline(always)]
    fn items<const CLOSER: u8>(&mut self, start: Place, depth: usize) -> Option<Place> {
        if depth == MOST_DEPTH {
            return self.stop(Limit::Depth);
        }
        let bytes = self.text.as_bytes();
        let mut place = self.push(0, Place { at: start.at + 1, ..start })?;
        loop {
            if CLOSER == b'}' {
                if !eat(bytes, &mut place.at, b'"') {
                    break;
                }
                let key = key(bytes, &mut place.at)?;
                place = self.push(key, place)?;
            } else if next(bytes, &mut place.at) == CLOSER {
                break;
            }
            place = self.value(place, depth + 1)?;
            if !eat(bytes, &mut place.at, b',') {
                break;
            }
        }
        let kind = if CLOSER == b'}' { Kind::Object } else { Kind::Array };
        *self.tape.get_mut(start.len)? = entry(kind, start.at, place.len);
        eat(bytes, &mut place.at, CLOSER).then_some(place)
    }
}

/// The key whose opening quote has been read, and its colon.
///
/// Documents repeat their keys, so a branch for each byte is predicted, and what follows need not
/// wait for the key's length to be worked out.
#[inline(always)]
fn key(bytes: &[u8], at: &mut usize) -> Option<u64> {
    static ENDS_PLAIN: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 256 {
            table[byte] = matches!(byte as u8, b'"' | b'\\' | ..0x20);
            byte += 1;
        }
        table
    };
    if let Some(front) = bytes.get(*at..).and_then(<[u8]>::first_chunk::<17>)
        && let Some(length) = front[..16].iter().position(|&byte| ENDS_PLAIN[usize::from(byte)])
        && front[length..].starts_with(b"\":")
    {
        let start = core::mem::replace(at, *at + length + 2);
        return Some(entry(Kind::Plain, start, length));
    }
    string(bytes, at).filter(|_| eat(bytes, at, b':'))
}

/// The position of the first quote, backslash or control character from `at` on, or the end.
#[inline(always)]
pub(super) fn plain_end(bytes: &[u8], mut at: usize) -> usize {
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

/// The string whose opening quote has been read.
#[inline(always)]
fn string(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let (start, mut kind) = (*at, Kind::Plain);
    let mut end = plain_end(bytes, start);
    while byte_at(bytes, end) != b'"' {
        let rest = bytes.get(end..).filter(|rest| rest.starts_with(b"\\"))?;
        (kind, end) = (Kind::Escaped, plain_end(bytes, end + escape(rest)?.1));
    }
    *at = end + 1;
    Some(entry(kind, start, end - start))
}

#[inline(always)]
fn number(text: &str, at: &mut usize) -> Option<u64> {
    let (bytes, start) = (text.as_bytes(), *at);
    let digits = |mut end: usize| {
        let first = end;
        // How many digits there are is data, which a branch for each would mispredict.
        if let Some(&chunk) = bytes.get(end..).and_then(<[u8]>::first_chunk) {
            let word = u64::from_le_bytes(chunk) ^ (ONES * u64::from(b'0'));
            let others = (word.wrapping_add(ONES * 0x76) | word) & (ONES << 7);
            end += others.trailing_zeros() as usize / 8;
            if others != 0 {
                return (end > first).then_some(end);
            }
        }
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
    Some(entry(kind, start, end - start))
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
    Some(entry(kind, start, length))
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
