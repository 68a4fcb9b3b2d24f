//! A value on a tape.

use core::cmp::Ordering;

use super::Tape;

/// An entry has four bits for its kind, and then two numbers of this many: where the value's text
/// starts, and its length. An array or an object has its end on the tape for the second.
pub(super) const BITS: u32 = 30;

/// The kinds of value that DuckDB tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// `null`.
    Null,
    /// `true` or `false`.
    Boolean,
    /// An integer of 64 bits with no sign.
    Unsigned,
    /// One with a minus.
    Signed,
    /// A finite number with a point or an exponent.
    Real,
    /// A number that is kept as it was written: a huge one, NaN or an infinity.
    Raw,
    /// A string with no escape.
    Plain,
    /// Any other string.
    Escaped,
    /// An array.
    Array,
    /// An object.
    Object,
}

#[inline(always)]
pub(super) const fn entry(kind: Kind, start: usize, length: usize) -> u64 {
    kind as u64 | (start as u64) << 4 | (length as u64) << (4 + BITS)
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'a, 't> {
    text: &'a str,
    tape: &'t [u64],
    pub at: usize,
    entry: u64,
}

impl<'a, 't> Node<'a, 't> {
    #[inline(always)]
    pub fn new(text: &'a str, tape: Tape<'t>, at: i64) -> Option<Self> {
        let tape = tape.parts().0;
        Some(Self { text, tape, at: at as usize, entry: *tape.get(usize::try_from(at).ok()?)? })
    }

    /// Another value of the document.
    #[inline(always)]
    pub fn moved(self, at: usize) -> Self {
        Self { at, entry: self.tape.get(at).copied().unwrap_or(0), ..self }
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        match self.entry & 15 {
            1 => Kind::Boolean,
            2 => Kind::Unsigned,
            3 => Kind::Signed,
            4 => Kind::Real,
            5 => Kind::Raw,
            6 => Kind::Plain,
            7 => Kind::Escaped,
            8 => Kind::Array,
            9 => Kind::Object,
            _ => Kind::Null,
        }
    }

    #[inline(always)]
    pub fn is(self, kind: Kind) -> bool {
        self.entry & 15 == kind as u64
    }

    #[inline(always)]
    pub fn is_nested(self) -> bool {
        self.entry & 8 != 0
    }

    #[inline(always)]
    fn extent(self) -> (usize, usize) {
        ((self.entry >> 4) as usize & ((1 << BITS) - 1), (self.entry >> (4 + BITS)) as usize)
    }

    /// The position after all that it holds.
    #[inline(always)]
    pub fn end(self) -> usize {
        if self.is_nested() { self.extent().1.max(self.at + 1) } else { self.at + 1 }
    }

    /// The text of a value that is not nested, without a string's quotes.
    #[inline(always)]
    pub fn bare(self) -> &'a str {
        let (start, length) = self.extent();
        self.text.get(start..start + length).unwrap_or_default()
    }

    /// A string's characters.
    pub fn chars(self) -> Unescaped<'a> {
        Unescaped(self.bare())
    }

    /// Whether a string is this text.
    #[inline(always)]
    pub fn spells(self, text: &str) -> bool {
        const START: u64 = ((1 << BITS) - 1) << 4;
        let start = self.extent().0;
        if self.entry & !START == entry(Kind::Plain, 0, text.len()) {
            return self.text.as_bytes().get(start..start + text.len()) == Some(text.as_bytes());
        }
        self.is(Kind::Escaped) && unescapes_to(self.bare(), text)
    }

    /// The order of two strings.
    pub fn compare(self, other: Node<'_, '_>) -> Ordering {
        match self.is(Kind::Plain) && other.is(Kind::Plain) {
            true => self.bare().cmp(other.bare()),
            false => self.chars().cmp(other.chars()),
        }
    }

    /// Each child, where `KEYS` entries come before each.
    #[inline(always)]
    fn inner<const KEYS: usize>(self, kind: Kind) -> impl Iterator<Item = Self> + Clone {
        let (mut at, end) = (self.at + 1, if self.is(kind) { self.end() } else { 0 });
        core::iter::from_fn(move || {
            let child = (at < end).then(|| self.moved(at + KEYS))?;
            at = child.end();
            Some(child)
        })
    }

    /// None unless it is an array.
    #[inline(always)]
    pub fn elements(self) -> impl Iterator<Item = Self> + Clone {
        self.inner::<0>(Kind::Array)
    }

    /// The values of an object, and none of anything else.
    #[inline(always)]
    pub fn members(self) -> impl Iterator<Item = Self> + Clone {
        self.inner::<1>(Kind::Object)
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        self.elements().chain(self.members())
    }

    /// The key of a member.
    #[inline(always)]
    pub fn key(self) -> Self {
        self.moved(self.at.wrapping_sub(1))
    }

    /// The first member that has the key of another's member.
    pub fn counterpart(self, member: Node<'_, '_>) -> Option<Self> {
        self.members().find(|own| own.key().compare(member.key()).is_eq())
    }

    /// A bound on the steps of one search among its children.
    pub fn size(self) -> usize {
        let last = self.moved(self.end() - 1);
        (self.end() - self.at) * 4 + last.extent().0.saturating_sub(self.extent().0) / 2
    }
}

#[cold]
fn unescapes_to(escaped: &str, text: &str) -> bool {
    Unescaped(escaped).eq(text.chars())
}

/// The characters of a string that has been checked.
#[derive(Clone)]
pub(crate) struct Unescaped<'a>(&'a str);

impl Iterator for Unescaped<'_> {
    type Item = char;

    #[inline]
    fn next(&mut self) -> Option<char> {
        let (c, length) = match self.0.chars().next()? {
            '\\' => escape(self.0.as_bytes())?,
            c => (c, c.len_utf8()),
        };
        self.0 = self.0.get(length..)?;
        Some(c)
    }
}

/// The character for the escape that starts the bytes, and the escape's length.
pub(super) fn escape(bytes: &[u8]) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))
    };
    let c = match *bytes.get(1)? {
        c @ (b'"' | b'\\' | b'/') => c,
        b'b' => 8,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        _ => {
            return match unit(0)? {
                high @ 0xd800..0xdc00 => {
                    let low = unit(6).filter(|low| (0xdc00..0xe000).contains(low))?;
                    Some((char::from_u32(0x10000 + ((high - 0xd800) << 10) + low - 0xdc00)?, 12))
                }
                code => Some((char::from_u32(code)?, 6)),
            };
        }
    };
    Some((c.into(), 2))
}
