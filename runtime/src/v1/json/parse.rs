//! Checks a document and writes its tape. DuckDB also takes trailing commas, NaN and infinities.

use super::super::{Arena, Buffer, Full, Limit, List};
use super::Tape;
use super::node::{BITS, Kind, entry, escape};

/// Some functions recurse as deep as a document is nested.
const MOST_DEPTH: usize = 256;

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
    let tape = arena.buffer_for((text.len() / 4 + 2).min(256))?;
    let mut scanner = Scanner { text, at: 0, tape, open: 0, depth: 0 };
    match scanner.document() {
        Ok(()) => Ok(List::new(scanner.tape.finish()?)),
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
        match bytes.get(*at) {
            Some(&byte) if byte > b' ' => return byte,
            Some(b' ' | b'\t' | b'\n' | b'\r') => *at += 1,
            _ => return 0,
        }
    }
}

struct Scanner<'a, 't> {
    text: &'t str,
    at: usize,
    tape: Buffer<'a, u64>,
    /// The position of the innermost array or object that is open. Until it is closed, its entry
    /// links to the one around it.
    open: usize,
    depth: usize,
}

/// What is being read.
enum Within {
    Array,
    Object,
    Nothing,
}

impl Scanner<'_, '_> {
    /// An array and an object have a loop each, so that a branch is predicted by where it stands.
    #[inline(always)]
    fn document(&mut self) -> Result<(), Stop> {
        let mut within = self.value()?.unwrap_or(Within::Nothing);
        loop {
            within = match within {
                Within::Array => self.items::<b']'>()?,
                Within::Object => self.items::<b'}'>()?,
                Within::Nothing => {
                    self.peek();
                    return if self.at == self.text.len() { Ok(()) } else { Err(Stop::Malformed) };
                }
            };
        }
    }

    #[inline(always)]
    fn peek(&mut self) -> u8 {
        next(self.text.as_bytes(), &mut self.at)
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let is_there = byte_at(self.text.as_bytes(), self.at) == byte || self.peek() == byte;
        self.at += usize::from(is_there);
        is_there
    }

    /// Reads items until one opens an array or an object, or this one is closed.
    #[inline(always)]
    fn items<const CLOSER: u8>(&mut self) -> Result<Within, Stop> {
        let mut has_item = self.tape.len() > self.open + 1;
        while !core::mem::replace(&mut has_item, true) || self.eat(b',') {
            if CLOSER == b'}' {
                if !self.eat(b'"') {
                    break;
                }
                let key = string(self.text.as_bytes(), &mut self.at).filter(|_| self.eat(b':'));
                self.tape.try_push(key.ok_or(Stop::Malformed)?)?;
            } else if self.peek() == CLOSER {
                break;
            }
            if let Some(inner) = self.value()? {
                return Ok(inner);
            }
        }
        if !self.eat(CLOSER) {
            return Err(Stop::Malformed);
        }
        const LINK: u32 = 4 + BITS;
        let entries = self.tape.as_mut_slice();
        let own = entries[self.open];
        entries[self.open] = own & ((1 << LINK) - 1) | (entries.len() as u64) << LINK;
        (self.open, self.depth) = ((own >> LINK) as usize, self.depth - 1);
        Ok(match entries[self.open] & 15 {
            _ if self.depth == 0 => Within::Nothing,
            kind if kind == Kind::Array as u64 => Within::Array,
            _ => Within::Object,
        })
    }

    /// Reads a value, or only the bracket that opens it.
    #[inline(always)]
    fn value(&mut self) -> Result<Option<Within>, Stop> {
        let (byte, bytes) = (self.peek(), self.text.as_bytes());
        let value = if byte == b'"' {
            self.at += 1;
            string(bytes, &mut self.at)
        } else if byte <= b'9' {
            number(self.text, &mut self.at)
        } else if byte | 0x20 != b'{' {
            word(bytes, &mut self.at)
        } else if self.depth < MOST_DEPTH {
            let (kind, inner) = if byte == b'[' {
                (Kind::Array, Within::Array)
            } else {
                (Kind::Object, Within::Object)
            };
            self.tape.try_push(entry(kind, self.at, self.open))?;
            (self.open, self.depth, self.at) = (self.tape.len() - 1, self.depth + 1, self.at + 1);
            return Ok(Some(inner));
        } else {
            return Err(Stop::Limit(Limit::Depth));
        };
        self.tape.try_push(value.ok_or(Stop::Malformed)?)?;
        Ok(None)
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
