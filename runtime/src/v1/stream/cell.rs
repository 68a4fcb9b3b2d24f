//! A value as one or two words.

use core::cmp::Ordering;

use super::texts::{Texts, Words};
use crate::__v1::order::{SqlOrd, normalize};
use crate::__v1::{Arena, Full, Interval};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Only whether it is NULL.
    Flag,
    Integer,
    Float,
    Wide,
    Unsigned,
    Interval,
    Text,
}

impl Kind {
    #[inline(always)]
    pub const fn width(self) -> usize {
        match self {
            Self::Flag => 0,
            Self::Integer | Self::Float => 1,
            _ => 2,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn compare(self, a: Words, b: Words, texts: &Texts) -> Ordering {
        match self {
            Self::Flag | Self::Integer => (a[0] as i64).cmp(&(b[0] as i64)),
            Self::Float => f64::from_bits(a[0]).sql_cmp(&f64::from_bits(b[0])),
            Self::Wide => (joined(a) as i128).cmp(&(joined(b) as i128)),
            Self::Unsigned => joined(a).cmp(&joined(b)),
            Self::Interval => interval(a).sql_cmp(&interval(b)),
            Self::Text => texts.read(a, |a| texts.read(b, |b| a.cmp(b))),
        }
    }

    /// The same words for values that are equal in SQL.
    #[inline(always)]
    pub fn canonical(self, words: Words) -> Words {
        match self {
            Self::Float => [f64::from_bits(words[0]).sql_code().0, 0],
            Self::Interval => {
                let (months, days, micros) = normalize(interval(words));
                [months as u64, (days << 40 | micros) as u64]
            }
            _ => words,
        }
    }
}

#[inline(always)]
pub fn joined(words: Words) -> u128 {
    u128::from(words[1]) << 64 | u128::from(words[0])
}

#[inline(always)]
pub fn split(value: u128) -> Words {
    [value as u64, (value >> 64) as u64]
}

#[inline(always)]
pub fn interval([first, micros]: Words) -> Interval {
    Interval::new((first >> 32) as i32, first as i32, micros as i64)
}

#[inline(always)]
pub fn interval_words(Interval { months, days, micros }: Interval) -> Words {
    [u64::from(months as u32) << 32 | u64::from(days as u32), micros as u64]
}

/// A type that a state can keep. Narrower numbers are converted to one of these.
pub trait Cell<'a>: Sized {
    /// Its words, which the caller holds if they stand for a long text.
    fn words(self, texts: &mut Texts) -> Words;

    /// A copy that does not depend on the state.
    fn from_words(words: Words, texts: &Texts, arena: &'a Arena) -> Result<Self, Full>;
}

macro_rules! plain {
    ($($ty:ty: $to:expr, $from:expr;)+) => {
        $(impl Cell<'_> for $ty {
            #[inline(always)]
            fn words(self, _: &mut Texts) -> Words {
                $to(self)
            }

            #[inline(always)]
            fn from_words(words: Words, _: &Texts, _: &Arena) -> Result<Self, Full> {
                Ok($from(words))
            }
        })+
    };
}

plain! {
    i64: |value| [value as u64, 0], |words: Words| words[0] as i64;
    f64: |value: f64| [value.to_bits(), 0], |words: Words| f64::from_bits(words[0]);
    i128: |value| split(value as u128), |words| joined(words) as i128;
    u128: split, joined;
    Interval: interval_words, interval;
}

impl<'a> Cell<'a> for &'a [u8] {
    #[inline]
    fn words(self, texts: &mut Texts) -> Words {
        texts.hold_new(self)
    }

    #[inline]
    fn from_words(words: Words, texts: &Texts, arena: &'a Arena) -> Result<Self, Full> {
        texts.read(words, |bytes| {
            let copy = arena.filled(bytes.len(), 0)?;
            copy.copy_from_slice(bytes);
            Ok(&*copy)
        })
    }
}

impl<'a> Cell<'a> for &'a str {
    #[inline]
    fn words(self, texts: &mut Texts) -> Words {
        texts.hold_new(self.as_bytes())
    }

    /// Only a forged save can hold anything else than UTF-8 here.
    #[inline]
    fn from_words(words: Words, texts: &Texts, arena: &'a Arena) -> Result<Self, Full> {
        <&[u8]>::from_words(words, texts, arena)
            .map(|bytes| str::from_utf8(bytes).unwrap_or_default())
    }
}
