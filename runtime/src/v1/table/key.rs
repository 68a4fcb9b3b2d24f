//! Keys packed into words, which hash with a multiplication and compare with no loop.

use crate::__v1::Interval;
use crate::__v1::call::select;
use crate::__v1::order::normalize;
use crate::__v1::text::word::load;

/// The most words that a [`Key`] holds.
pub const KEY_WORDS: usize = 4;

/// The most loads that text takes with no branch on its length.
const LOADS: usize = 4;

/// The columns of a key, each in as few bits as the table's own keys need.
///
/// A key that fits has the words of a table's key, built by the same calls, only if their columns
/// are equal.
#[derive(Clone, Copy, Default)]
pub struct Key {
    words: [u64; KEY_WORDS],
    /// The bits used, with the ends of words that the next part did not fit in.
    bits: u32,
    is_outside: bool,
}

impl Key {
    /// A key with no column.
    #[inline(always)]
    pub const fn new() -> Self {
        Self { words: [0; KEY_WORDS], bits: 0, is_outside: false }
    }

    /// Whether each text has a length within its bounds. If not, no row has this key.
    #[inline(always)]
    pub const fn fits(&self) -> bool {
        !self.is_outside
    }

    /// How many bits it takes. Past [`KEY_WORDS`] words, it is of no use.
    pub const fn bits(&self) -> u32 {
        self.bits
    }

    /// The word at `index`.
    #[inline(always)]
    pub const fn word(&self, index: usize) -> u64 {
        self.words[index % KEY_WORDS]
    }

    #[inline(always)]
    const fn push(&mut self, part: u64, bits: u32) {
        if bits > 0 {
            if self.bits % 64 + bits > 64 {
                self.bits = self.bits.next_multiple_of(64);
            }
            // An index would keep the words in memory until too late in the optimiser.
            let (at, part) = (self.bits / 64, part << (self.bits % 64));
            self.words[0] |= if at == 0 { part } else { 0 };
            self.words[1] |= if at == 1 { part } else { 0 };
            self.words[2] |= if at == 2 { part } else { 0 };
            self.words[3] |= if at == 3 { part } else { 0 };
            self.bits += bits;
        }
    }

    /// Adds a whole word.
    #[inline(always)]
    pub const fn whole(mut self, word: u64) -> Self {
        self.push(word, 64);
        self
    }

    /// Adds an integer. All those that are not from `least` to `most` become one more value.
    #[inline(always)]
    pub fn int<T: Offset>(mut self, value: T, least: T, most: T) -> Self {
        let (offset, span) = (value.offset(least), most.offset(least));
        let outside = span.saturating_add(1);
        self.push(offset.min(outside), u64::BITS - outside.leading_zeros());
        self
    }

    /// Adds an integer of 128 bits.
    #[inline(always)]
    pub const fn huge(self, value: u128) -> Self {
        self.whole(value as u64).whole((value >> 64) as u64)
    }

    /// Adds a float.
    #[inline(always)]
    pub fn float(self, value: impl Into<f64>) -> Self {
        self.whole(float_bits(value))
    }

    /// Adds an interval.
    #[inline(always)]
    pub const fn interval(self, value: Interval) -> Self {
        let (months, days, micros) = normalize(value);
        self.whole(months as u64).whole((days << 40 | micros) as u64)
    }

    /// Adds text or a blob, which fits with `shortest` to `longest` bytes.
    #[inline(always)]
    pub fn text(mut self, text: &(impl AsRef<[u8]> + ?Sized), shortest: u8, longest: u8) -> Self {
        let (bytes, shortest, longest) = (text.as_ref(), shortest as usize, longest as usize);
        let is_outside = bytes.len() < shortest || bytes.len() > longest;
        self.is_outside |= is_outside;
        // The widest load that every key has room for. Loads overlap where the text is short.
        let width = if shortest >= 8 { 8 } else { 1 << (shortest | 1).ilog2() };
        let is_even = shortest > 0 && longest <= width * LOADS;
        let width = if is_even { width } else { 8 };
        let mut start = 0;
        while start < longest {
            let kept = if longest - start < width { longest - start } else { width };
            let part = if is_outside {
                0
            } else if is_even || bytes.len() >= 8 {
                let end = if start + width < bytes.len() { start + width } else { bytes.len() };
                load(&bytes[end - width..end]) >> (8 * (width - kept))
            } else if start == 0 {
                load(bytes)
            } else {
                0
            };
            self.push(part, 8 * kept as u32);
            start += width;
        }
        let spread = longest.saturating_sub(shortest) as u64;
        self.push(bytes.len().wrapping_sub(shortest) as u64, u64::BITS - spread.leading_zeros());
        self
    }

    /// Adds a digest of text of any length. Different texts can then have the same words.
    #[inline]
    pub fn digest(self, text: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        self.whole(digest(text.as_ref(), 0))
    }

    /// Makes room for more columns, at the same price as [`Key::digest`].
    #[inline(always)]
    pub const fn folded(self) -> Self {
        Self { is_outside: self.is_outside, ..Self::new().whole(self.hash(GOLDEN)) }
    }

    /// A hash whose top bits tell the keys of a table apart, for a lucky odd `multiplier`.
    #[inline(always)]
    pub const fn quick_hash(&self, words: usize, multiplier: u64) -> u64 {
        let (mut hash, mut at) = (self.words[0].wrapping_mul(multiplier), 1);
        while at < words {
            hash = (hash.rotate_left(26) ^ self.word(at)).wrapping_mul(multiplier);
            at += 1;
        }
        hash
    }

    /// A hash whose bits all look random.
    #[inline(always)]
    pub const fn hash(&self, seed: u64) -> u64 {
        let mut hash = fold(self.words[0] ^ seed, self.words[1] ^ SALTS[0]);
        if self.bits > 128 {
            hash ^= fold(self.words[2] ^ SALTS[1], self.words[3] ^ seed);
        }
        hash.wrapping_mul(GOLDEN)
    }
}

pub(crate) const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
/// Digits of pi.
const SALTS: [u64; 2] = [0x243f_6a88_85a3_08d3, 0xa409_3822_299f_31d1];

#[inline(always)]
pub(crate) const fn fold(a: u64, b: u64) -> u64 {
    let product = a as u128 * b as u128;
    product as u64 ^ (product >> 64) as u64
}

/// A hash of text of any length.
#[inline(always)]
pub(crate) fn digest(mut rest: &[u8], seed: u64) -> u64 {
    let last = rest.last_chunk::<16>();
    let mut state = (rest.len() as u64).wrapping_mul(GOLDEN) ^ seed;
    let mut absorb = |a: u64, b: u64| state = fold(a ^ SALTS[0], b ^ state ^ SALTS[1]);
    while rest.len() > 16 {
        absorb(load(&rest[..8]), load(&rest[8..16]));
        rest = &rest[16..];
    }
    let rest = last.map_or(rest, |last| last);
    match rest.len().checked_sub(8) {
        Some(tail) => absorb(load(&rest[..8]), load(&rest[tail..])),
        None => absorb(load(rest), 0),
    }
    state
}

/// `a == b`, with no call for text of up to 32 bytes.
#[inline(always)]
pub fn same_text(a: &str, b: &str) -> bool {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    a.len() == b.len()
        && match a.len() {
            0..8 => load(a) == load(b),
            len @ 8..=32 => {
                let apart = |at: usize| {
                    let at = at.min(len - 8);
                    load(&a[at..at + 8]) ^ load(&b[at..at + 8])
                };
                apart(0) | apart(8) | apart(16) | apart(24) == 0
            }
            _ => a == b,
        }
}

/// Bits that are equal where SQL's `=` says that two floats are.
#[inline(always)]
pub fn float_bits(value: impl Into<f64>) -> u64 {
    let value = value.into();
    select(value.is_nan(), u64::MAX, (value + 0.0).to_bits())
}

/// An integer whose distance from another can be taken.
pub trait Offset: Copy {
    /// `self - least` if that is a `u64`. Otherwise it is more than the offset of any such value
    /// of this type, or `u64::MAX`.
    fn offset(self, least: Self) -> u64;
}

macro_rules! offsets {
    ($($ty:ty),+ => |$value:ident, $least:ident| $body:expr) => {
        $(impl Offset for $ty {
            #[inline(always)]
            fn offset(self, $least: Self) -> u64 {
                let $value = self;
                $body
            }
        })+
    };
}

offsets!(bool, i8, i16, i32, i64, u8, u16, u32, u64 => |value, least| {
    (value as u64).wrapping_sub(least as u64)
});
offsets!(i128, u128 => |value, least| {
    u64::try_from(value.wrapping_sub(least)).unwrap_or(u64::MAX)
});

#[test]
fn text_differs_at_any_byte() {
    for len in 0..40 {
        let text = "a".repeat(len);
        assert!(same_text(&text, &text.clone()) && !same_text(&text, &"a".repeat(len + 1)));
        for at in 0..len {
            assert!(!same_text(&text, &format!("{}b{}", &text[..at], &text[at + 1..])));
        }
    }
}
